"""A rising piecewise-linear function that goes on at slope 1 past its ends."""

from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats, Ints

BUCKETS = 1 << 14


class Polyline:
    def __init__(self, knots: Floats, heights: Floats) -> None:
        self.knots = knots
        # Segment k lies before knot k, so segment 0 is the run-in and the last is the run-out.
        self.starts, self.bases = np.append(knots[0], knots), np.append(heights[0], heights)
        with np.errstate(over="ignore"):
            self.slopes = np.concatenate([[1.0], np.minimum(np.diff(heights) / np.diff(knots), 1e300), [1.0]])
        self._ceilings = np.append(heights, np.inf)

    def __call__(self, scores: Floats) -> Floats:
        segments = self._segments(scores)
        values = scores - self.starts[segments]
        values *= self.slopes[segments]
        values += self.bases[segments]
        # Rounding must not lift a score above the next knot's result.
        return np.minimum(values, self._ceilings[segments], out=values)

    def _segments(self, scores: Floats) -> Ints:
        """A binary search costs more than all the rest, so a table answers wherever a bucket holds no knot."""
        if len(scores) < BUCKETS // 4 or not self.knots[-1] - self.knots[0] > 1e-200:
            return np.searchsorted(self.knots, scores, side="right")
        segments = self._table[self._buckets(scores)]
        unsure = np.flatnonzero(segments < 0)
        segments[unsure] = np.searchsorted(self.knots, scores[unsure], side="right")
        return segments

    def _buckets(self, scores: Floats) -> Ints:
        first, last = self.knots[0], self.knots[-1]
        return ((np.clip(scores, first, last) - first) * (BUCKETS / (last - first))).astype(np.intp)

    @cached_property
    def _table(self) -> Ints:
        counts = np.bincount(self._buckets(self.knots))
        return np.where(counts > 0, -1, np.cumsum(counts))
