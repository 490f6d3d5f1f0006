"""Keeping a few extreme calibration rows from setting other people's results.

At an end of the scale that has no bound, each cell's outermost scores are pulled in before the fit. A map goes on at
slope 1 past its last knot, so those rows get their own excess back, and order and the mean are kept.
"""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats

FEWEST_ROWS = 100
"""A smaller table has no tails to speak of."""
MOST_PULLED_IN = 10


@dataclass(frozen=True)
class Tails:
    low: bool
    high: bool
    """The ends that have no bound."""

    def pulled_in(self, scores: Floats, people: Floats | None) -> Floats:
        """One cell's scores, held short of its outermost 1%: one person at least, and ten at most."""
        size = len(scores) if people is None else float(people.sum())
        if size < 3:
            return scores
        spared = int(np.clip(size // 100, 1, MOST_PULLED_IN))
        lowest = -_highest_after(-scores, people, spared) if self.low else None
        highest = _highest_after(scores, people, spared) if self.high else None
        return np.clip(scores, lowest, highest)


def _highest_after(scores: Floats, people: Floats | None, spared: int) -> float:
    """The highest score that is left once the top `spared` people are set aside."""
    if people is None:
        return float(np.partition(scores, -spared - 1)[-spared - 1])
    order = np.argsort(-scores)
    return float(scores[order[np.searchsorted(np.cumsum(people[order]), spared, side="right")]])
