"""Distances from one group's scores to all scores, and the level that chance alone gives them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.stats.distribution import CHUNK, Distribution
from fairctl.stats.membership import Membership

DISTANCES = ("w1", "ks", "quantile_gap")
LEVELS = np.linspace(0.01, 0.99, 100)
_GRID = 256
_DRAWS = 1000


class Subset:
    """Some of the rows behind a distribution, held as places in it so that no distance needs a search."""

    def __init__(self, whole: Distribution, places: Ints, weights: Floats | None) -> None:
        self._whole = whole
        self._placed: Any = Distribution.of(places, weights)  # type: ignore[arg-type]

    @cached_property
    def distribution(self) -> Distribution:
        return replace(self._placed, values=self._whole.values[self._placed.values])

    def w1(self) -> float:
        """∫|F_group - F_whole|, exactly. Between two of the group's scores, F_whole crosses F_group at most once."""
        whole = self._whole
        stops = np.concatenate([[0], self._placed.values, [len(whole.values) - 1]], dtype=self._placed.values.dtype)
        total = 0.0
        for block in blocks(len(stops) - 1, CHUNK):
            ends, level = stops[block.start : block.stop + 1].astype(np.intp), self._placed.ranks[block]
            areas = np.diff(whole.area[ends]) - level * np.diff(whole.values[ends])
            crossed = np.flatnonzero((whole.ranks[ends[:-1] + 1] < level) & (level < whole.ranks[ends[1:]]))
            start, crossing = ends[crossed], whole.step_at(level[crossed])
            rise = whole.values[crossing] - whole.values[start]
            areas[crossed] += 2 * (level[crossed] * rise - (whole.area[crossing] - whole.area[start]))
            total += float(np.abs(areas).sum())
        return total if total > 1e-12 * whole.deviation else 0.0

    def ks(self) -> float:
        ranks = self._whole.ranks
        return max(
            float(max((upper - ranks[places + 1]).max(), (ranks[places] - lower).max(), 0))
            for places, lower, upper in self._placed.chunks()
        )

    def quantile_gap(self) -> float:
        own, everyone = (scores.interpolated_quantile(LEVELS) for scores in (self.distribution, self._whole))
        return float(np.abs(own - everyone).max())


def largest_w1(scores: Floats, weights: Floats | None, attributes: Sequence[Membership | Ints]) -> list[float]:
    """Each attribute's `w1`, as an audit has it: the largest over its known groups."""
    whole = Distribution.of(scores, weights)
    places = whole.places_of(scores)
    memberships = [
        a if isinstance(a, Membership) else Membership.of_codes(a, int(a.max()) + 1, weights) for a in attributes
    ]
    return [
        max(
            (Subset(whole, places[group.rows], group.weights).w1() for group in each.groups if group.present),
            default=0.0,
        )
        for each in memberships
    ]


@cache
def _bridges() -> Floats:
    """Brownian bridges on a grid from 0 to 1, one per column."""
    steps = np.random.default_rng(0).standard_normal((_GRID, _DRAWS), dtype=np.float32) / _GRID**0.5
    return np.vstack([np.zeros(_DRAWS, np.float32), np.cumsum(steps - steps.mean(axis=0), axis=0)])


def _bridges_at(ranks: Floats) -> Floats:
    """The nearest inner grid point, rescaled to the exact variance of each rank."""
    nearest = np.clip(np.rint(ranks * _GRID), 1, _GRID - 1)
    scale = np.sqrt(np.maximum(ranks * (1 - ranks), 0) / (nearest / _GRID * (1 - nearest / _GRID)))
    return _bridges()[nearest.astype(int)] * scale[:, None].astype(np.float32)


class Chance:
    """If groups are alike, F_group - F_whole is about s·B(F), with B a Brownian bridge and s² = 1/n_group - 1/n."""

    def __init__(self, whole: Distribution) -> None:
        self._whole = whole

    def draws(self, distance: str, scale: float) -> Floats:
        """Sorted draws of a distance per unit of s. `scale` is the s near which they are needed."""
        if distance != "quantile_gap":
            return self._linear[distance]
        shifted = LEVELS[:, None] + scale * _bridges_at(LEVELS)
        fine = np.clip(np.rint(shifted * (len(self._quantiles) - 1)), 0, len(self._quantiles) - 1).astype(int)
        centre = self._quantiles[np.rint(LEVELS * (len(self._quantiles) - 1)).astype(int)]
        return np.sort(np.abs(self._quantiles[fine] - centre[:, None]).max(axis=0)) / scale

    @staticmethod
    def level(draws: Floats, scales: Floats) -> float:
        """What the largest of the groups' distances stays under 95% of the time."""
        # Two groups mirror each other, so the smaller one decides.
        scales = scales[[scales.argmax()]] if len(scales) == 2 else scales
        candidates = scales.max() * draws[len(draws) * 9 // 10 :]
        under = np.searchsorted(draws, candidates[:, None] / scales * (1 + 1e-6), side="right") / len(draws)
        return float(candidates[(under.prod(axis=1) >= 0.95).argmax()])

    @cached_property
    def _quantiles(self) -> Floats:
        return self._whole.quantile(np.linspace(0, 1, 65_537))

    @cached_property
    def _linear(self) -> dict[str, Floats]:
        whole = self._whole
        tail = 2.0 ** -np.arange(8, 30)
        edges = np.unique(whole.quantile(np.concatenate([np.linspace(0, 1, _GRID), tail, 1 - tail])))
        ranks = whole.share_at_most(edges)
        middles = (ranks[:-1] + whole.share_below(edges[1:])) / 2
        # A grid misses the peak between its points, by about 0.58 of a step's spread, unless scores are tied.
        missed = 0.5826 / _GRID**0.5 * (len(whole.values) > _GRID)
        return {
            "w1": np.sort(np.diff(edges) @ np.abs(_bridges_at(middles))),
            "ks": np.sort(np.abs(_bridges_at(ranks)).max(axis=0)) + missed,
        }
