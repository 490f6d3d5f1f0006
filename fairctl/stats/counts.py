"""Rates from weighted rows, each with the sample size that its weights are worth."""

import numpy as np

from fairctl.base.arrays import Floats, Ints, tally
from fairctl.stats.intervals import Rate, squared_weights

_FEW_KINDS = 8
"""Up to this many, a pass over the rows for each kind is faster than one tally."""


class Counts:
    """Weight, squared weight and people for each of a few kinds of row."""

    def __init__(self, kinds: Ints, count: int, weights: Floats | None, people: Floats | None = None) -> None:
        if people is None and count <= _FEW_KINDS:
            self._people: list[float] = [int(np.count_nonzero(kinds == kind)) for kind in range(count)]
        else:
            self._people = tally(kinds, count, people).tolist()
        self._weighted = weights is not None
        self._weights = self._squares = self._people
        if weights is not None:
            self._weights = tally(kinds, count, weights).tolist()
            self._squares = tally(kinds, count, squared_weights(weights, people)).tolist()

    def rate(self, hits: tuple[int, ...], misses: tuple[int, ...]) -> Rate:
        hit, missed = _sum_at(self._weights, hits), _sum_at(self._weights, misses)
        if not self._weighted:
            return Rate(hit, hit + missed, hit + missed, round(hit + missed))
        people = round(_sum_at(self._people, hits + misses))
        return weighted_rate(hit, missed, _sum_at(self._squares, hits), _sum_at(self._squares, misses), people)


def _sum_at(totals: list[float], kinds: tuple[int, ...]) -> float:
    total: float = 0
    for kind in kinds:
        total += totals[kind]
    return total


def weighted_rate(hit: float, missed: float, hit_squares: float, missed_squares: float, people: int) -> Rate:
    """From the sums of the weights, and of their squares, on either side."""
    total = hit + missed
    size = total**2 / (hit_squares + missed_squares) if total else 0.0
    if hit > 0 and missed > 0:
        # Kish's size is too large if weights depend on the outcome, as when rejections are sampled more thinly.
        share = hit / total
        size = min(size, hit * missed / (hit_squares * (1 - share) ** 2 + missed_squares * share**2))
    return Rate(hit, total, size, people)
