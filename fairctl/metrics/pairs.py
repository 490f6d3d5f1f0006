"""Pairs of rows, and the figures that are taken over pairs one by one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.similarity.graph import EXACT_POINTS
from fairctl.similarity.points import Points
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Rate, critical_value

ALL_PAIRS_ROWS = 2000
SAMPLED_PAIRS = 200_000
_PERCENTILES = {"lipschitz_p99": 0.99, "lipschitz_p95": 0.95}


@dataclass
class Pairs:
    """Pairs of rows, by position."""

    first: Ints
    second: Ints
    distances: Floats
    sampled: bool

    @classmethod
    def some(cls, points: Points, rng: np.random.Generator, *, exact: bool) -> "Pairs":
        """Every pair of unlike rows in a small table, and pairs drawn independently in a large one."""
        rows = len(points.of_row)
        sampled = rows > (EXACT_POINTS if exact else ALL_PAIRS_ROWS)
        if sampled:
            first, second = rng.integers(rows, size=(2, SAMPLED_PAIRS))
            distances = points.distances_of_rows(first, second)
        else:
            first, second = np.triu_indices(rows, 1)
            between_points = points.kernel(0.0, np.float64).distances(slice(0, len(points)))
            distances = between_points[points.of_row[first], points.of_row[second]]
        unlike = (distances > 0) & np.isfinite(distances)
        return cls(first[unlike], second[unlike], distances[unlike], sampled)

    def gaps(self, scores: Floats) -> Floats:
        return np.abs(scores[self.first] - scores[self.second])


def slope_figures(slopes: Floats, tau: float, *, sampled: bool) -> dict[str, Estimate]:
    """From some pairs' score gaps per unit of distance. Only a sample of the pairs leaves room for an interval."""
    count = len(slopes)
    if not count:
        return {name: undefined("no pair") for name in (*_PERCENTILES, "lipschitz_violations")}
    estimates = {"lipschitz_violations": Rate(int((slopes > tau).sum()), count, count, count).estimate()}
    for name, level in _PERCENTILES.items():
        reach = critical_value() * math.sqrt(level * (1 - level) / count)
        value, low, high = np.quantile(slopes, np.clip([level, level - reach, level + reach], 0, 1)).tolist()
        estimates[name] = Estimate(value=value, low=low, high=high)
    return {
        name: replace(one, sampled=True) if sampled else Estimate(value=one.value) for name, one in estimates.items()
    }


def identical_conflicts(points: Points, features: Sequence[Floats | Ints], scores: Floats) -> int:
    """Pairs of identical rows, less those that also share a score.

    Rows that share a point can still differ in their `features`, in a tail or a rare level.
    """
    sharing = np.flatnonzero(np.bincount(points.of_row)[points.of_row] > 1)
    keys = [np.nan_to_num(column[sharing], nan=np.inf) for column in (scores, *features, points.of_row)]
    order = np.lexsort(keys)
    other_score, *other_features = (key[order[1:]] != key[order[:-1]] for key in keys)
    other_row = np.any(other_features, axis=0)
    return _pairs_between(other_row) - _pairs_between(other_row | other_score)


def _pairs_between(breaks: Bools) -> int:
    """The pairs of rows in a line that no break parts."""
    lengths = np.diff(np.flatnonzero(np.concatenate([[True], breaks, [True]])))
    return int(lengths @ (lengths - 1)) // 2
