"""A median that can give its own interval."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.stats.distribution import Distribution

_Z = np.linspace(-6, 6, 49)
_SIDES = np.sign(_Z)


@dataclass(frozen=True)
class Median:
    """The middle of a distribution, kept when the rest is let go."""

    quantiles: Floats
    """At ranks of one half plus each of `_Z` standard errors."""
    size: float
    rows: int

    @classmethod
    def of(cls, scores: Distribution, size: float, people: int) -> Self:
        ranks = 0.5 + (_Z + _SIDES / math.sqrt(size)) / (2 * math.sqrt(size))
        found, median = scores.interpolated_quantile(ranks.clip(0, 1)), scores.median
        return cls(np.where(_SIDES * (found - median) > 0, found, median), size, people)

    @property
    def value(self) -> float:
        return float(self.quantiles[len(_Z) // 2])

    def bounds(self, z: float) -> tuple[float, float]:
        """From the order statistics, which assume no shape. A handful of rows cannot bound a median."""
        if z * z > self.size:
            return -math.inf, math.inf
        low, high = np.interp((-z, z), _Z, self.quantiles).tolist()
        return low, high
