"""Direction, settled once: which end of a score is favourable, and who deserves it.

A high score predicts the positive label, and a row is selected at or above the threshold. All else follows from
whether the high end is good for the person.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import require
from fairctl.stats.distribution import Distribution

End = Literal["high", "low"]
NEAR_SHARE = 0.01
"""How far from --approve the share reached may be without a warning."""


@dataclass(frozen=True)
class CutOff:
    threshold: float
    share: float
    """The share that gets the favourable decision. Tied scores can keep it from the one asked for."""

    def misses(self, share: float) -> bool:
        return abs(self.share - share) > NEAR_SHARE


@dataclass(frozen=True)
class Outcome:
    favourable: End | None = None
    """None if the user did not say, and high is assumed."""

    @property
    def low_is_favourable(self) -> bool:
        return self.favourable == "low"

    @property
    def sign(self) -> int:
        """A score times this is higher where it is better for the person."""
        return -1 if self.low_is_favourable else 1

    def favoured(self, selected: Bools) -> Bools:
        """Who gets the favourable decision. It is its own inverse: given the favoured, it returns the selected."""
        return ~selected if self.low_is_favourable else selected

    def deserving(self, positive: Bools) -> Bools:
        """Whose true outcome is the favourable one: for a default score, those who did not default."""
        return self.favoured(positive)

    def past_median(self, scores: Floats, median: float | Floats) -> Bools:
        """Who is strictly on the favourable side of it."""
        return scores < median if self.low_is_favourable else scores > median

    def favoured_share(self, scores: Distribution, thresholds: Floats) -> Floats:
        below = scores.share_below(thresholds)
        return below if self.low_is_favourable else 1 - below

    def cut_off(self, scores: Distribution, share: float) -> CutOff:
        """The threshold that comes nearest to favouring this share. Equal scores are never parted."""
        require(0 < share < 1, f"--approve must be a share between 0 and 1, such as 0.7, not {share:g}.")
        require(len(scores.values) > 1, "--approve cannot part the rows, because every score is the same.")
        step = int(scores.step_at(np.array(share if self.low_is_favourable else 1 - share)))
        candidates = np.clip([step, step + 1], 1, len(scores.values) - 1)
        shares = self.favoured_share(scores, scores.values[candidates])
        # Of two that are equally near, the smaller share wins, whichever end is favourable.
        best = np.lexsort((shares, np.abs(shares - share).round(12)))[0]
        below, above = scores.values[candidates[best] - 1 : candidates[best] + 1]
        return CutOff(roundest_between(float(below), float(above)), float(shares[best]))


def roundest_between(below: float, above: float) -> float:
    """A threshold of few digits that selects `above` and not `below`, so that a reader can type it in again."""
    for digits in range(1, 17):
        rounded = float(f"{below / 2 + above / 2:.{digits}g}")
        if below < rounded <= above:
            return rounded
    return above


def threshold_behind(scores: Floats, selected: Bools) -> float | None:
    """The threshold that gave these decisions, or None if no threshold does."""
    below = float(scores.max(where=~selected, initial=-math.inf))
    above = float(scores.min(where=selected, initial=math.inf))
    if below >= above:
        return None
    if math.isinf(above):
        return math.nextafter(below, math.inf)
    return above if math.isinf(below) else roundest_between(below, above)
