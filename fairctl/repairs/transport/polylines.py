"""Rising piecewise-linear functions that go on at slope 1 past their ends. Each row is put through its own."""

from collections.abc import Sequence

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats, Ints, blocks

BUCKETS_PER_KNOT = 4
CACHED_ROWS = 1 << 16


class Polylines:
    def __init__(self, lines: Sequence[tuple[Floats, Floats]]) -> None:
        """Each line is its knots and its heights there. One with no knots gives NaN."""
        segments = [_segments(knots, heights) for knots, heights in lines]
        self._starts, self._ends, self._bases, self._ceilings, self._slopes = map(
            np.concatenate, zip(*segments, strict=True)
        )
        # A binary search costs more than all the rest. So the scale is cut into buckets that seldom hold a knot.
        knots = np.sort(np.concatenate([knots for knots, _ in lines]))
        middle = knots[[len(knots) // 100, -1 - len(knots) // 100]] if len(knots) else np.zeros(2)
        self._low, self._high = np.clip(middle, -limits.LARGEST_NUMBER, limits.LARGEST_NUMBER).tolist()
        self._buckets = BUCKETS_PER_KNOT * len(knots) // len(lines) + 1
        self._scale = (self._buckets - 1) / max(self._high - self._low, 1e-200)
        places = [number * self._buckets + self._bucket(own) for number, (own, _) in enumerate(lines)]
        counts = np.bincount(np.concatenate(places), minlength=len(lines) * self._buckets)
        counts[self._buckets - 1 :: self._buckets] += 1
        self._first_segment = np.append(0, np.cumsum(counts))
        """By line and bucket. Each line has one segment more than it has knots."""

    def __call__(self, scores: Floats, lines: Ints) -> Floats:
        values = np.empty(len(scores))
        for block in blocks(len(scores), CACHED_ROWS):
            segments = self._segment(scores[block], lines[block])
            own = scores[block] - self._starts.take(segments)
            own *= self._slopes.take(segments)
            own += self._bases.take(segments)
            # Rounding must not lift a score above the next knot's result.
            np.minimum(own, self._ceilings.take(segments), out=values[block])
        return values

    def _bucket(self, scores: Floats) -> Ints:
        places = np.clip(scores, self._low, self._high)
        places -= self._low
        places *= self._scale
        return places.astype(np.intp)

    def _segment(self, scores: Floats, lines: Ints) -> Ints:
        """The first segment of each row's line that ends above its score."""
        places = self._bucket(scores)
        places += np.multiply(lines, self._buckets, dtype=np.intp)
        segments = self._first_segment.take(places)
        rows = np.flatnonzero(self._ends.take(segments) <= scores)
        low = segments[rows] + 1
        high = self._first_segment.take(places[rows] + 1)
        while len(rows):
            segments[rows] = low
            unsure = np.flatnonzero(low < high)
            rows, low, high = rows[unsure], low[unsure], high[unsure]
            middle = (low + high) // 2
            passed = self._ends.take(middle) <= scores[rows]
            low, high = np.where(passed, middle + 1, low), np.where(passed, high, middle)
        return segments


def _segments(knots: Floats, heights: Floats) -> tuple[Floats, ...]:
    """Starts, ends, bases, ceilings and slopes. Segment k lies before knot k, and the last is the run-out."""
    if not len(knots):
        return tuple(np.array([value]) for value in (0.0, np.inf, np.nan, np.nan, 1.0))
    with np.errstate(over="ignore"):
        slopes = np.concatenate([[1.0], np.minimum(np.diff(heights) / np.diff(knots), 1e300), [1.0]])
    starts, bases = np.append(knots[0], knots), np.append(heights[0], heights)
    return starts, np.append(knots, np.inf), bases, np.append(heights, np.inf), slopes
