"""The figures of a repair that come from every row, and never from a sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairctl.base.arrays import Floats, pick
from fairctl.repairs.repair import Repaired


class Ends(NamedTuple):
    lowest: float
    highest: float

    @classmethod
    def of(cls, values: Floats) -> "Ends":
        return cls(float(values.min(initial=np.inf)), float(values.max(initial=-np.inf)))

    def spanning(self, other: "Ends") -> "Ends":
        return Ends(min(self.lowest, other.lowest), max(self.highest, other.highest))


@dataclass
class Totals:
    people: int
    weight: float
    before: float
    after: float
    lowest_score: float
    differences: Ends
    ratios: Ends
    """They mean something only if every score is above 0."""

    @classmethod
    def of(cls, rows: Repaired, weights: Floats | None, counts: Floats | None = None) -> "Totals":
        scores, values = rows.scores, rows.values
        if weights is None:
            weight, before, after = len(scores), scores.sum(), values.sum()
        else:
            weight, before, after = weights.sum(), weights @ scores, weights @ values
            if not (present := weights > 0).all():
                scores, values, counts = scores[present], values[present], pick(counts, present)
        people = len(scores) if counts is None else round(counts.sum())
        with np.errstate(all="ignore"):
            moves = Ends.of(values - scores), Ends.of(values / scores)
        return cls(people, float(weight), float(before), float(after), float(rows.scores.min()), *moves)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.people + other.people,
            self.weight + other.weight,
            self.before + other.before,
            self.after + other.after,
            min(self.lowest_score, other.lowest_score),
            self.differences.spanning(other.differences),
            self.ratios.spanning(other.ratios),
        )
