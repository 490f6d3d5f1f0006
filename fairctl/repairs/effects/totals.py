"""The figures of a repair that come from every row, and never from a sample."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.repairs.repair import Repaired


@dataclass
class Totals:
    rows: int
    weight: float
    before: float
    after: float
    lowest_score: float
    differences: tuple[float, float]
    """The largest fall and rise."""
    ratios: tuple[float, float]
    """The same as factors, if every score is above 0."""

    @classmethod
    def of(cls, rows: Repaired, weights: Floats | None) -> "Totals":
        scores, values = rows.scores, rows.values
        sums = [
            float(own.sum() if weights is None else weights @ own) for own in (np.ones(len(scores)), scores, values)
        ]
        lowest = float(scores.min())
        with np.errstate(over="ignore"):
            ratios = _ends(values / scores) if lowest > 0 else (1.0, 1.0)
        return cls(len(scores), sums[0], sums[1], sums[2], lowest, _ends(values - scores), ratios)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.rows + other.rows,
            self.weight + other.weight,
            self.before + other.before,
            self.after + other.after,
            min(self.lowest_score, other.lowest_score),
            _ends(np.array([self.differences, other.differences])),
            _ends(np.array([self.ratios, other.ratios])),
        )


def _ends(values: Floats) -> tuple[float, float]:
    return float(values.min()), float(values.max())
