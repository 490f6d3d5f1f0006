"""A limit on how far any row may move, with the total restored inside it."""

import math
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick, rows_by_code
from fairctl.base.errors import require

LARGEST_FACTOR = 1e6


@dataclass(frozen=True)
class Cap:
    share: float
    factors: list[float]
    """One per stratum. The rows that the cap stops leave the total off, and scaling the others restores it."""
    ceiling: float | None

    def __post_init__(self) -> None:
        require(0 <= self.share <= 1, "the cap must be a share from 0 to 1")
        fits = all(1 / LARGEST_FACTOR <= factor <= LARGEST_FACTOR for factor in self.factors)
        require(self.factors and fits, "the cap's factors are out of range")

    @property
    def reach(self) -> float:
        """A hair under the share, so that rounding cannot carry a row past it."""
        return self.share * (1 - 1e-12)

    def limits(self, scores: Floats) -> tuple[Floats, Floats]:
        room = self.reach * np.abs(scores)
        return scores - room, scores + room if self.ceiling is None else np.minimum(scores + room, self.ceiling)

    def __call__(self, scores: Floats, repaired: Floats, strata: Ints | None = None) -> Floats:
        factors = self.factors[0] if strata is None else np.array(self.factors)[strata]
        return np.clip(_scaled(repaired, factors), *self.limits(scores))


def fit_cap(
    share: float,
    scores: Floats,
    repaired: Floats,
    weights: Floats | None,
    *,
    ceiling: float | None,
    strata: Ints | None = None,
    keep_total: bool = True,
) -> Cap:
    """The cap under which each stratum of these rows keeps the total that it had."""
    count = 1 if strata is None else int(strata.max()) + 1
    plain = Cap(share, [1.0] * count, ceiling)
    if not keep_total:
        return plain
    parts = [slice(None)] if strata is None else rows_by_code(strata, count)
    factors = [_restoring_factor(plain, scores[rows], repaired[rows], pick(weights, rows)) for rows in parts]
    return Cap(share, factors, ceiling)


def _scaled(values: Floats, factors: Floats | float) -> Floats:
    """Rises with the factor and keeps the order, for values of either sign."""
    return values * factors if values.min() >= 0 else np.where(values >= 0, values * factors, values / factors)


def _restoring_factor(cap: Cap, scores: Floats, repaired: Floats, weights: Floats | None) -> float:
    from scipy.optimize import brentq

    lowest, highest = cap.limits(scores)
    weights = np.ones(len(scores)) if weights is None else weights

    def surplus(exponent: float) -> float:
        return float(weights @ (np.clip(_scaled(repaired, math.exp(exponent)), lowest, highest) - scores))

    if not len(scores) or abs(start := surplus(0.0)) <= 1e-12 * (weights @ np.abs(scores)):
        return 1.0
    far = -math.copysign(math.log(LARGEST_FACTOR) - 1, start)
    # No factor lifts a result of 0, so if many rows have one the total can be out of reach.
    return 1.0 if surplus(far) * start > 0 else math.exp(brentq(surplus, 0.0, far, xtol=1e-14))
