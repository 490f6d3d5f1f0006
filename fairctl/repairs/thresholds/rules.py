"""One group's rule: a threshold, or a lottery among a few."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import require

NEVER = 1e300


@dataclass(frozen=True)
class Rule:
    """One threshold, or a lottery among a few: each row's draw, plus `offset`, picks its own."""

    thresholds: Floats
    shares: Floats
    offset: float = 0.0

    def __post_init__(self) -> None:
        paired = 0 < len(self.thresholds) == len(self.shares)
        require(paired and self.shares.min() > 0 and abs(self.shares.sum() - 1) < 1e-9, "shares must sum to 1")

    def decide(self, scores: Floats, draws: Floats | None) -> Bools:
        if draws is None or len(self.thresholds) == 1:
            return scores >= self.thresholds[0]
        picked = np.searchsorted(np.cumsum(self.shares)[:-1], (draws + self.offset) % 1, side="right")
        return scores >= self.thresholds[picked]
