"""Distances from one group's scores to all scores."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.stats.distribution import CHUNK, Distribution
from fairctl.stats.membership import Members, Membership

DISTANCES = ("w1", "ks", "quantile_gap")


class Subset:
    """Some of the rows behind a distribution, held as places in it so that no distance needs a search."""

    def __init__(self, whole: Distribution, places: Ints, weights: Floats | None) -> None:
        self._whole = whole
        self._placed: Any = Distribution.of(places, weights)  # type: ignore[arg-type]

    @cached_property
    def distribution(self) -> Distribution:
        placed = self._placed
        values = self._whole.values.take(placed.values)
        return Distribution(values, placed.ranks, placed.weight, placed.rows, placed.copies)

    def w1(self) -> float:
        """∫|F_group - F_whole|, exactly. Between two of the group's scores, F_whole crosses F_group at most once."""
        whole = self._whole
        stops = np.concatenate([[0], self._placed.values, [len(whole.values) - 1]], dtype=self._placed.values.dtype)
        total = 0.0
        for block in blocks(len(stops) - 1, CHUNK):
            ends, level = stops[block.start : block.stop + 1].astype(np.intp), self._placed.ranks[block]
            area, values = whole.area.take(ends), whole.values.take(ends)
            areas = area[1:] - area[:-1] - level * (values[1:] - values[:-1])
            crossed = ((whole.ranks[1:].take(ends[:-1]) < level) & (level < whole.ranks.take(ends[1:]))).nonzero()[0]
            start, crossing = ends[crossed], whole.step_at(level[crossed])
            rise = whole.values[crossing] - whole.values[start]
            areas[crossed] += 2 * (level[crossed] * rise - (whole.area[crossing] - whole.area[start]))
            total += float(np.abs(areas).sum())
        return total if total > 1e-12 * whole.deviation else 0.0

    def ks(self) -> float:
        ranks, largest = self._whole.ranks, 0.0
        for places, lower, upper in self._placed.chunks():
            places = places.astype(np.intp)
            largest = max(largest, (upper - ranks[1:].take(places)).max(), (ranks.take(places) - lower).max())
        return float(largest)

    def quantile_gap(self) -> float:
        return float(np.abs(self.distribution.percentiles - self._whole.percentiles).max())


def largest_w1(scores: Floats, weights: Floats | None, attributes: Sequence[Membership]) -> list[float]:
    """Each attribute's `w1`, as an audit has it: the largest over its known groups."""
    whole = Distribution.of(scores, weights)
    places = whole.places_of(scores)

    def own(group: Members) -> float:
        return Subset(whole, places[group.rows], group.weights).w1() if group.present else 0.0

    return [max(map(own, attribute.groups), default=0.0) for attribute in attributes]
