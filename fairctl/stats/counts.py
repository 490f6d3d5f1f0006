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
        total, people = hit + missed, round(sum(self._people[k] for k in hits + misses))
        if not self._weighted or not total:
            return Rate(hit, total, total, people)
        hit_squares, missed_squares = sum(self._squares[k] for k in hits), sum(self._squares[k] for k in misses)
        size = total**2 / (hit_squares + missed_squares)
        if hit and missed:
            # Kish's size is too large if weights depend on the outcome, as when rejections are sampled more thinly.
            size = min(size, hit * missed * total**2 / (hit_squares * missed**2 + missed_squares * hit**2))
        return Rate(hit, total, size, people)
