"""The level that chance alone gives a distance between a group's scores and all scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.stats.distribution import PERCENTILES, Distribution

_GRID = 256
_DRAWS = 1000
_KEPT = 51
"""Only so many of the largest draws bear on a level of 95% or more."""
_TAIL = 2.0 ** -np.arange(8, 30)
_EDGE_RANKS = np.sort(np.concatenate([np.linspace(0, 1, _GRID), _TAIL, 1 - _TAIL]))


@cache
def _bridges() -> Floats:
    """Brownian bridges on a grid from 0 to 1, one per column."""
    steps = np.random.default_rng(0).standard_normal((_GRID, _DRAWS), dtype=np.float32) / _GRID**0.5
    return np.vstack([np.zeros(_DRAWS, np.float32), np.cumsum(steps - steps.mean(axis=0), axis=0)])


@cache
def _bridge_sizes() -> Floats:
    return np.abs(_bridges())


@dataclass(frozen=True)
class _Extremes:
    """The bridges that stray furthest at each point. A maximum over the points is among the largest only by these."""

    heights: Floats
    """Points by bridges."""
    bridges: Ints

    @classmethod
    def of(cls, heights: Floats, places: Ints) -> "_Extremes":
        """`places` are in each point's rising order."""
        bridges = heights.argsort(axis=1)[:, places]
        return cls(np.take_along_axis(heights, bridges, axis=1), bridges.ravel())

    def maxima(self, sizes: Floats) -> Floats:
        """From a size for each of `heights`, each bridge's greatest. It is exact for those that are kept."""
        found = np.zeros(_DRAWS, sizes.dtype)
        np.maximum.at(found, self.bridges, sizes.ravel())
        return found


@cache
def _largest_sizes() -> _Extremes:
    return _Extremes.of(_bridge_sizes(), np.arange(-_KEPT, 0))


@cache
def _extremes_at_percentiles() -> _Extremes:
    nearest, scales = _on_grid(PERCENTILES)
    return _Extremes.of(_bridges()[nearest] * scales[:, None], np.arange(-_KEPT, _KEPT))


@cache
def _even_ranks(count: int) -> Floats:
    return np.linspace(0, 1, count)


def _on_grid(ranks: Floats) -> tuple[Ints, Floats]:
    """The nearest inner grid points, and what rescales each to the exact variance of its rank."""
    nearest = np.rint(ranks * _GRID).clip(1, _GRID - 1)
    scales = np.sqrt(np.maximum(ranks * (1 - ranks), 0) / (nearest / _GRID * (1 - nearest / _GRID)))
    return nearest.astype(int), scales.astype(np.float32)


class Draws:
    """The largest simulated values of a distance, per unit of s."""

    def __init__(self, values: Floats) -> None:
        self._largest = np.sort(values)[-_KEPT:]

    def common_level(self, groups: int) -> float:
        """`level`, for so many groups with an s of 1."""
        share = 0.95 ** (1 / groups if groups > 2 else 1)
        return float(self._largest[math.ceil(round(share * _DRAWS, 9)) - 1 - _DRAWS])

    def level(self, scales: Sequence[float]) -> float:
        """What the largest of the groups' distances stays under 95% of the time."""
        # Two groups mirror each other, so the smaller one decides.
        if len(scales) <= 2:
            return max(scales) * self.common_level(1)
        candidates = np.float64(max(scales)) * self._largest
        in_own_units = candidates / np.array(scales)[:, None] * (1 + 1e-6)
        under = (_DRAWS - _KEPT + self._largest.searchsorted(in_own_units, side="right")) / _DRAWS
        return float(candidates[(under.prod(axis=0) >= 0.95).argmax()])


class Chance:
    """If groups are alike, F_group - F_whole is about s·B(F), with B a Brownian bridge and s² = 1/n_group - 1/n."""

    def __init__(self, whole: Distribution) -> None:
        self._whole = whole

    def draws(self, distance: str, scale: float) -> Draws:
        """`scale` is the s near which they are needed."""
        if distance != "quantile_gap":
            return self._linear[distance]
        quantiles, last, extremes = self._quantiles, len(self._quantiles) - 1, _extremes_at_percentiles()
        centres = (PERCENTILES[:, None] * last + 0.5).astype(np.float32)
        shifted = centres + np.float32(scale * last) * extremes.heights
        gaps = quantiles.take(shifted.astype(np.intp), mode="clip") - quantiles[centres.astype(np.intp)]
        return Draws(extremes.maxima(np.abs(gaps)) / scale)

    @cached_property
    def _quantiles(self) -> Floats:
        return self._whole.quantile(_even_ranks(65_537 if self._whole.people > 20_000 else 8193))

    @cached_property
    def _linear(self) -> dict[str, Draws]:
        whole = self._whole
        steps = whole.step_at(_EDGE_RANKS)
        steps = steps[np.append(True, steps[1:] > steps[:-1])]
        edges, ranks = whole.values[steps], whole.ranks[steps + 1]
        middles = (ranks[:-1] + whole.ranks[steps[1:]]) / 2
        # A grid misses the peak between its points, by about 0.58 of a step's spread, unless scores are tied.
        missed = 0.5826 / _GRID**0.5 * (len(whole.values) > _GRID)
        nearest, scales = _on_grid(middles)
        widths = np.bincount(nearest, np.diff(edges) * scales, _GRID + 1)
        nearest, scales = _on_grid(ranks)
        peaks = np.zeros(_GRID + 1, np.float32)
        np.maximum.at(peaks, nearest, scales)
        widest, largest = widths.max() or 1.0, _largest_sizes()
        return {
            "w1": Draws((widths / widest).astype(np.float32) @ _bridge_sizes() * np.float64(widest)),
            "ks": Draws(largest.maxima(peaks[:, None] * largest.heights) + missed),
        }
