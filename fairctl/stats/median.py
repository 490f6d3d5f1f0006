"""A median that can give its own interval."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.stats.distribution import Distributions
from fairctl.stats.estimate import Estimate
from fairctl.stats.intervals import Mean, critical_value, finite

_Z = np.linspace(-6, 6, 49)
_SIDES = np.sign(_Z)


@dataclass(slots=True)
class Median:
    """The middle of a distribution, kept when the rest is let go."""

    value: float
    quantiles: Floats
    """At ranks of one half plus each of `_Z` standard errors."""
    size: float
    rows: int

    @classmethod
    def of_each(cls, scores: Distributions, means: list[Mean]) -> list[Self]:
        """The `means` of the same rows give the sample sizes."""
        roots = np.sqrt([[mean.size] for mean in means])
        ranks = 0.5 + (_Z + _SIDES / roots) / (2 * roots)
        found, medians = scores.interpolated_quantile(ranks.clip(0, 1)), scores.medians[:, None]
        quantiles = np.where(_SIDES * (found - medians) > 0, found, medians)
        return [
            cls(median, own, mean.size, mean.rows)
            for median, own, mean in zip(scores.medians.tolist(), quantiles, means, strict=True)
        ]

    def bounds(self, z: float) -> tuple[float, float]:
        """From the order statistics, which assume no shape. A handful of rows cannot bound a median."""
        if z * z > self.size:
            return -math.inf, math.inf
        low, high = np.interp((-z, z), _Z, self.quantiles).tolist()
        return low, high

    def estimate(self) -> Estimate:
        low, high = self.bounds(critical_value())
        return Estimate(value=self.value, low=finite(low), high=finite(high), rows=self.rows)
