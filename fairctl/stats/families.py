"""Families of outcome: each one's link, its deviance, and the derivatives that a fit needs."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from fairctl.base.arrays import Bools, Floats, sigmoid
from fairctl.base.errors import require

FamilyName = Literal["logistic", "gaussian", "poisson", "gamma", "tweedie"]
USUAL_POWER = 1.5
_TINY = float(np.finfo(float).eps)
_LARGEST_LOG = 300.0


@dataclass(frozen=True)
class Family:
    """`linear` is a score on the link's scale. Labels may be soft, or rates."""

    name: FamilyName
    power: float | None = None
    """For amounts: the variance grows as this power of the mean."""
    link_name: ClassVar[Literal["logit", "identity", "log"]]

    @property
    def domain(self) -> str:
        """In words, what a label can be."""
        raise NotImplementedError

    def impossible(self, labels: Floats) -> Bools:
        raise NotImplementedError

    def link(self, scores: Floats) -> Floats:
        raise NotImplementedError

    def mean(self, linear: Floats) -> Floats:
        raise NotImplementedError

    def slope(self, scores: Floats) -> Floats:
        """How fast a score moves with its linear value."""
        raise NotImplementedError

    def deviance(self, labels: Floats, scores: Floats) -> Floats:
        """Per row. It is infinite where the family rules the score out."""
        raise NotImplementedError

    def loss(self, labels: Floats, linear: Floats) -> tuple[Floats, Floats]:
        """Per row: half the deviance, up to a constant, and its derivative."""
        raise NotImplementedError

    def curvature(self, labels: Floats, linear: Floats) -> Floats:
        """The loss's second derivative."""
        raise NotImplementedError

    def unit(self, labels: Floats, weights: Floats) -> float:
        """What scores are divided by, so that a penalty on them does not depend on the currency."""
        raise NotImplementedError

    def loss_scale(self, mean: float, unit: float) -> float:
        """The factor that makes a miss of one unit cost what it does in a logistic fit at even odds."""
        return 4 * mean ** (self.power or 0.0) / unit**2

    def balance(self, labels: Floats, linear: Floats, weights: Floats) -> float:
        """What to add to every linear value so that the scores have the labels' weighted total."""
        shift, wanted = 0.0, float(weights @ labels)
        for _ in range(50):
            scores = self.mean(linear + shift)
            step = (wanted - float(weights @ scores)) / max(float(weights @ self.slope(scores)), 1e-300)
            shift += step if self.link_name == "identity" else min(1.0, max(-1.0, step))
            if abs(step) < 1e-7 or self.link_name == "identity":
                break
        return shift


class _Logistic(Family):
    link_name = "logit"

    @property
    def domain(self) -> str:
        return "from 0 to 1"

    def impossible(self, labels: Floats) -> Bools:
        return (labels < 0) | (labels > 1)

    def link(self, scores: Floats) -> Floats:
        inside = np.clip(scores, _TINY, 1 - _TINY)
        return np.log(inside) - np.log1p(-inside)

    def mean(self, linear: Floats) -> Floats:
        return sigmoid(linear)

    def slope(self, scores: Floats) -> Floats:
        return scores * (1 - scores)

    def deviance(self, labels: Floats, scores: Floats) -> Floats:
        hits, inside = labels * 1.0, np.clip(scores, _TINY, 1 - _TINY)
        deviance = 2 * (_times_log_ratio(hits, inside) + _times_log_ratio(1 - hits, 1 - inside))
        return np.where(self.impossible(scores), np.inf, deviance)

    def loss(self, labels: Floats, linear: Floats) -> tuple[Floats, Floats]:
        losses = np.maximum(linear, 0) + np.log1p(np.exp(-np.abs(linear))) - labels * linear
        return losses, sigmoid(linear) - labels

    def curvature(self, labels: Floats, linear: Floats) -> Floats:
        return self.slope(sigmoid(linear))

    def unit(self, labels: Floats, weights: Floats) -> float:
        return 1.0

    def loss_scale(self, mean: float, unit: float) -> float:
        return 1.0


class _Gaussian(Family):
    link_name = "identity"

    @property
    def domain(self) -> str:
        return "any number"

    def impossible(self, labels: Floats) -> Bools:
        return np.zeros(len(labels), dtype=bool)

    def link(self, scores: Floats) -> Floats:
        return scores

    def mean(self, linear: Floats) -> Floats:
        return linear

    def slope(self, scores: Floats) -> Floats:
        return np.ones_like(scores)

    def deviance(self, labels: Floats, scores: Floats) -> Floats:
        return (labels - scores) ** 2

    def loss(self, labels: Floats, linear: Floats) -> tuple[Floats, Floats]:
        errors = linear - labels
        return errors * errors / 2, errors

    def curvature(self, labels: Floats, linear: Floats) -> Floats:
        return np.ones_like(linear)

    def unit(self, labels: Floats, weights: Floats) -> float:
        centred = labels - np.average(labels, weights=weights)
        return float(np.sqrt(np.average(centred**2, weights=weights))) or 1.0


class _Tweedie(Family):
    """A log link. Power 1 is Poisson, and power 2 is Gamma."""

    link_name = "log"
    power: float

    @property
    def domain(self) -> str:
        return "above 0" if self.power == 2 else "0 or more"

    def impossible(self, labels: Floats) -> Bools:
        return labels <= 0 if self.power == 2 else labels < 0

    def link(self, scores: Floats) -> Floats:
        return np.log(scores)

    def mean(self, linear: Floats) -> Floats:
        return np.exp(np.clip(linear, -_LARGEST_LOG, _LARGEST_LOG))

    def slope(self, scores: Floats) -> Floats:
        return scores

    def deviance(self, labels: Floats, scores: Floats) -> Floats:
        means, low, high = np.where(scores > 0, scores, 1.0), 1 - self.power, 2 - self.power
        if self.power == 1:
            half = _times_log_ratio(labels, means) - labels + means
        elif self.power == 2:
            half = labels / means - np.log(labels / means) - 1
        else:
            half = labels**high / (low * high) - labels * means**low / low + means**high / high
        return np.where(scores > 0, 2 * half, np.where((scores == 0) & (labels == 0), 0.0, np.inf))

    def loss(self, labels: Floats, linear: Floats) -> tuple[Floats, Floats]:
        expected, observed = self._sides(labels, linear)
        rising = expected * linear if self.power == 2 else expected / (2 - self.power)
        falling = observed * linear if self.power == 1 else observed / (1 - self.power)
        return rising - falling, expected - observed

    def curvature(self, labels: Floats, linear: Floats) -> Floats:
        expected, observed = self._sides(labels, linear)
        return (2 - self.power) * expected + (self.power - 1) * observed

    def unit(self, labels: Floats, weights: Floats) -> float:
        return float(np.average(labels, weights=weights))

    def _sides(self, labels: Floats, linear: Floats) -> tuple[Floats, Floats]:
        scores = self.mean(linear)
        damping = 1.0 if self.power == 1 else self.mean((1 - self.power) * linear)
        return scores * damping, labels * damping


LOGISTIC: Family = _Logistic("logistic")
GAUSSIAN: Family = _Gaussian("gaussian", 0.0)
POISSON: Family = _Tweedie("poisson", 1.0)
GAMMA: Family = _Tweedie("gamma", 2.0)


def family_named(name: str, power: float | None = None) -> Family:
    """`power` is for Tweedie alone."""
    if name != "tweedie":
        require(power is None, "--power needs --family tweedie.")
        return next(family for family in (LOGISTIC, GAUSSIAN, POISSON, GAMMA) if family.name == name)
    power = USUAL_POWER if power is None else power
    require(1 < power < 2, "--power must lie between 1 and 2. For 1 use --family poisson, and for 2 --family gamma.")
    return _Tweedie("tweedie", power)


def _times_log_ratio(values: Floats, others: Floats) -> Floats:
    """x·log(x / y), which is 0 where x is."""
    return values * np.log(np.where(values > 0, values, others) / others)
