"""The terms of an objective in θ."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick
from fairctl.models.engine.curvature import KeptCurvature, drawn, rarity, sample_size
from fairctl.models.engine.design import Design, even_blocks
from fairctl.stats.families import LOGISTIC, Family


class Term(Protocol):
    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""

    def curvature(self, theta: Floats) -> Floats:
        """The Gauss-Newton matrix: the Hessian, less any part that could be negative."""


@dataclass
class Predictor:
    """The scores of some rows, as a function of θ."""

    design: Design
    family: Family
    unit: float = 1.0
    offset: Floats | None = None
    _last: tuple[Floats, Floats] | None = field(default=None, init=False, repr=False)

    def take(self, rows: Ints) -> "Predictor":
        return replace(self, design=self.design.take(rows), offset=pick(self.offset, rows))

    def linear(self, theta: Floats) -> Floats:
        """The last result is kept, since each term of an objective asks for it. Do not write to it."""
        if self._last is None or not np.array_equal(self._last[0], theta):
            linear = self.design.times(theta)
            self._last = theta.copy(), linear if self.offset is None else linear + self.offset
        return self._last[1]

    def scores(self, theta: Floats) -> tuple[Floats, Floats]:
        """The scores in units, and how fast each moves with its linear value."""
        scores = self.family.mean(self.linear(theta))
        return scores / self.unit, self.family.slope(scores) / self.unit


@dataclass
class Deviance:
    """Half the deviance, summed with `shares`."""

    predictor: Predictor
    labels: Floats
    shares: Floats
    sampled: bool = False
    """Whether the rows stand for a larger table."""
    _curvature: KeptCurvature = field(default_factory=KeptCurvature, init=False)
    _last: tuple[Floats, float, Floats] | None = field(default=None, init=False)

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        """The last result is kept, since one fit starts where another ended."""
        if self._last is None or not np.array_equal(self._last[0], theta):
            self._last = theta.copy(), *self._evaluated(theta)
        return self._last[1:]

    def _evaluated(self, theta: Floats) -> tuple[float, Floats]:
        linear, design = self.predictor.linear(theta), self.predictor.design
        pulls = np.empty(len(linear))

        def part(rows: slice) -> float:
            losses, slopes = self.predictor.family.loss(self.labels[rows], linear[rows])
            np.multiply(self.shares[rows], slopes, out=pulls[rows])
            return float(self.shares[rows] @ losses)

        return sum(design.runner.map(part, even_blocks(len(linear)))), design.sums(pulls)

    def curvature(self, theta: Floats) -> Floats:
        rows, predictor = self.sample, self.sample.predictor
        bends = rows.shares * predictor.family.curvature(rows.labels, predictor.linear(theta))
        return rows._curvature.at(predictor.design, bends, lambda: predictor.design.gram(bends))

    @cached_property
    def sample(self) -> "Deviance":
        """Some rows that stand for all."""
        design, size = self.predictor.design, sample_size(self.predictor.design)
        if self.sampled or len(design) <= 2 * size:
            return self
        favour = self.shares * rarity(design, self.shares)
        # Under a log link a few large claims carry much of the curvature.
        bends = self.shares * self.predictor.family.curvature(self.labels, self.predictor.linear(self._null))
        rows, chances = drawn(favour / favour.sum() + bends / bends.sum(), size)
        return Deviance(self.predictor.take(rows), self.labels[rows], self.shares[rows] / chances, sampled=True)

    @cached_property
    def _null(self) -> Floats:
        return null_fit(self.predictor, self.labels, self.shares)


def null_fit(predictor: Predictor, labels: Floats, weights: Floats) -> Floats:
    """θ with an intercept alone."""
    theta, family = np.zeros(predictor.design.size), predictor.family
    if predictor.offset is None:
        theta[:1] = family.link(np.array([np.average(labels, weights=weights)]))
    else:
        theta[0] = family.balance(labels, predictor.offset, weights)
    return theta


@dataclass
class Quadratic:
    """½ (θ - centre)ᵀ H (θ - centre): the wiggle, and the memory of training in fine-tuning."""

    centre: Floats
    hessian: Floats

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        gradient = self.hessian @ (theta - self.centre)
        return float((theta - self.centre) @ gradient) / 2, gradient

    def curvature(self, theta: Floats) -> Floats:
        return self.hessian


class Conviction:
    """What a quadratic memory misses of a logistic loss, with the scores at `centre` as soft labels.

    A row that is nearly certain has almost no curvature, so a quadratic lets it be pulled to even odds for nothing.
    This adds the loss's own curvature wherever that exceeds the one at the centre.
    """

    def __init__(self, predictor: Predictor, centre: Floats, shares: Floats) -> None:
        self._predictor, self._shares, self._start = predictor, shares, predictor.linear(centre)
        self._labels = LOGISTIC.mean(self._start)
        self._least, self._bends = LOGISTIC.loss(self._labels, self._start)[0], LOGISTIC.slope(self._labels)

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        linear = self._predictor.linear(theta)
        inner = np.clip(linear, -np.abs(self._start), np.abs(self._start))
        (losses, slopes), moves = LOGISTIC.loss(self._labels, inner), inner - self._start
        slopes -= self._bends * moves
        losses += slopes * (linear - inner) - self._least - self._bends * moves**2 / 2
        return float(self._shares @ losses), self._predictor.design.sums(self._shares * slopes)

    def curvature(self, theta: Floats) -> Floats:
        design = self._predictor.design
        extra = LOGISTIC.curvature(self._labels, self._predictor.linear(theta)) - self._bends
        bends = self._shares * np.maximum(extra, 0)
        rows, chances = drawn(bends * rarity(design, bends), sample_size(design))
        return design.take(rows).gram(bends[rows] / chances)


class Sum:
    def __init__(self, *terms: Term) -> None:
        self._terms = terms

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        values, gradients = zip(*(term.evaluate(theta) for term in self._terms), strict=True)
        return sum(values), np.asarray(sum(gradients))

    def curvature(self, theta: Floats) -> Floats:
        return np.asarray(sum(term.curvature(theta) for term in self._terms))
