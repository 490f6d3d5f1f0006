"""The level that chance alone gives a distance between a group's scores and all scores."""

from functools import cache, cached_property

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.distances import LEVELS
from fairctl.stats.distribution import Distribution

_GRID = 256
_DRAWS = 1000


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
