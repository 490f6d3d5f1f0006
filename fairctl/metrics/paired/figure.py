"""A figure, and how much of its sampling error each row brings: the delta method."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate
from fairctl.stats.intervals import critical_value

NEAR = 0.05
"""The share of rows on each side of a cut-off that shows who would be next to cross it."""


@dataclass(frozen=True)
class Figure:
    value: float
    influence: Floats
    """To first order, the value's error is the sum of these."""

    @classmethod
    def mean(cls, values: Floats, shares: Floats) -> Self:
        value = float(shares @ values)
        return cls(value, shares * (values - value))

    def __add__(self, other: "Figure") -> "Figure":
        return Figure(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.influence - other.influence)

    def __truediv__(self, other: "Figure") -> "Figure":
        ratio = self.value / other.value
        return Figure(ratio, (self.influence - ratio * other.influence) / other.value)

    def scaled(self, factor: float, plus: float = 0.0) -> "Figure":
        return Figure(factor * self.value + plus, factor * self.influence)

    def bounds(self) -> tuple[float, float]:
        reach = critical_value() * float(np.linalg.norm(self.influence))
        return self.value - reach, self.value + reach

    def estimate(self) -> Estimate:
        low, high = self.bounds()
        return Estimate(value=self.value, low=low, high=high, rows=len(self.influence))


class Decisions:
    """Who is favoured. If the cut-off was `found` from a share to approve, it moves with the sample too."""

    def __init__(self, scored: Scored, *, found: bool) -> None:
        assert scored.favoured is not None
        self.favoured, self.shares = scored.favoured, shares_of(scored)
        self._approved = Figure.mean(self.favoured * 1.0, self.shares)
        self._near = None
        if found:
            rank = scored.distribution.share_below(np.array([scored.threshold]))
            low, high = scored.distribution.quantile(np.clip(rank + np.array([-NEAR, NEAR]), 0, 1))
            self._near = (low <= scored.scores) & (scored.scores <= high)

    def figure(self, values: Floats, shares: Floats, gains: Floats) -> Figure:
        """The mean of `values`. `gains` is what each would gain if its row went from refused to favoured."""
        plain = Figure.mean(values, shares)
        if self._near is None:
            return plain
        slope = float((shares * gains)[self._near].sum() / self.shares[self._near].sum())
        return Figure(plain.value, plain.influence - slope * self._approved.influence)


def shares_of(scored: Scored, among: Bools | None = None) -> Floats:
    weights = np.ones(len(scored.scores)) if scored.weights is None else scored.weights
    weights = weights if among is None else weights * among
    return weights / (weights.sum() or 1.0)
