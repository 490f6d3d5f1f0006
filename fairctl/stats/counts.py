"""Rates from weighted rows, each with the sample size that its weights are worth."""

from fairctl.base.arrays import Floats, Ints, tally
from fairctl.stats.intervals import Rate, squared_weights


class Counts:
    """Weight, squared weight and people for each of a few kinds of row."""

    def __init__(self, kinds: Ints, count: int, weights: Floats | None, people: Floats | None = None) -> None:
        self._people = tally(kinds, count, people).tolist()
        self._weighted = weights is not None
        self._weights = self._squares = self._people
        if weights is not None:
            self._weights = tally(kinds, count, weights).tolist()
            self._squares = tally(kinds, count, squared_weights(weights, people)).tolist()

    def rate(self, hits: tuple[int, ...], misses: tuple[int, ...]) -> Rate:
        hit, missed = sum(self._weights[k] for k in hits), sum(self._weights[k] for k in misses)
        people = round(sum(self._people[k] for k in hits + misses))
        if not self._weighted:
            return Rate(hit, hit + missed, hit + missed, people)
        hit_squares, missed_squares = (sum(self._squares[k] for k in side) for side in (hits, misses))
        return weighted_rate(hit, missed, hit_squares, missed_squares, people)


def weighted_rate(hit: float, missed: float, hit_squares: float, missed_squares: float, people: int) -> Rate:
    """From the sums of the weights, and of their squares, on either side."""
    total = hit + missed
    size = total**2 / (hit_squares + missed_squares) if total else 0.0
    if hit > 0 and missed > 0:
        # Kish's size is too large if weights depend on the outcome, as when rejections are sampled more thinly.
        share = hit / total
        size = min(size, hit * missed / (hit_squares * (1 - share) ** 2 + missed_squares * share**2))
    return Rate(hit, total, size, people)
