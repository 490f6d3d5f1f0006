"""Fitting shapes to labels: the plain fit, fits with further penalties, and recalibration."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.runner import Runner
from fairctl.models.engine.design import Design
from fairctl.models.engine.objective import Deviance, Predictor, Quadratic, Sum, Term, null_fit
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import Solution, gauss_newton
from fairctl.models.engine.wiggle import FIRST_STIFFNESS, Noise, Wiggle
from fairctl.stats.families import LOGISTIC, Family

ROUNDS = 3
ROUGHLY = 1e-4
SAMPLED_TOLERANCE = 1e-4
"""Where curvature is sampled, each digit costs passes over all rows. Stop this far inside one row's worth of loss."""


@dataclass
class Fit:
    solution: Solution
    objective: Term

    @property
    def theta(self) -> Floats:
        return self.solution.theta


class Regression:
    """Rows with labels, which may be soft. Every weight is above 0.

    `counts` says how many people each row stands for, and is already part of its weight. With no `stiffness`, each
    term's is chosen from the data.
    """

    def __init__(
        self,
        shapes: Shapes,
        design: Design,
        family: Family,
        labels: Floats,
        weights: Floats,
        *,
        offset: Floats | None = None,
        counts: Floats | None = None,
        stiffness: Floats | float | None = None,
    ) -> None:
        self.shapes, self.family, self.labels, self.weights = shapes, family, labels, weights
        self.predictor = Predictor(design, family, family.unit(labels, weights), offset)
        self.loss = scaled_deviance(self.predictor, labels, weights)
        self._counts, self._stiffness = counts, stiffness
        shares = weights / weights.sum()
        self.effective_rows = 1 / float(shares @ (shares if counts is None else shares / counts))
        self._start = null_fit(self.predictor, labels, weights)

    @cached_property
    def one_row(self) -> float:
        """The curvature that a typical row gives the loss, before any feature is used."""
        bends = self.family.curvature(self.labels, self.predictor.linear(self._start))
        return float(self.loss.shares @ bends) / self.effective_rows

    @property
    def wiggle(self) -> Wiggle:
        return self._smoothed[0]

    @cached_property
    def plain(self) -> Fit:
        """The fit with no penalty but the wiggle."""
        wiggle, start, curvature = self._smoothed
        penalty = wiggle.penalty()
        known = None if curvature is None else curvature + penalty.hessian
        return self._minimised(Sum(self.loss, penalty), start, "Fitting the plain model", None, known)

    def penalised(self, *terms: Term, start: Floats | None = None, tolerance: float | None = None) -> Fit:
        """The fit with further terms, from `start` or else the plain fit. It is not recalibrated."""
        if not terms:
            return self.plain
        objective = Sum(self.plain.objective, *terms)
        return self._minimised(objective, self.plain.theta if start is None else start, "Fitting", tolerance)

    def calibration(self, linear: Floats, restraint: float = 0.0) -> tuple[float, float]:
        return calibration(linear, self.family, self.labels, self.weights, self.predictor.design.runner, restraint)

    def recalibrated(self, theta: Floats) -> Floats:
        """Undo a penalty's pull toward the mean. There must be no offset."""
        # The wiggle stays on, so that separable data still give finite coefficients.
        restraint = 2 * self.wiggle.penalty().evaluate(theta)[0]
        return rescaled(theta, *self.calibration(self.predictor.linear(theta), restraint))

    @cached_property
    def _smoothed(self) -> tuple[Wiggle, Floats, Floats | None]:
        """The wiggle, a θ near its optimum, and the loss's curvature there if it is known."""
        stiffness = FIRST_STIFFNESS if self._stiffness is None else self._stiffness
        wiggle, theta = Wiggle(self.shapes, np.full(len(self.shapes.terms), stiffness), self.one_row), self._start
        if self._stiffness is not None:
            return wiggle, theta, None
        # The long first steps need only the sample.
        loss, curvature = self.loss.sample, None
        for _ in range(ROUNDS):
            penalty = wiggle.penalty()
            known = None if curvature is None else curvature + penalty.hessian
            theta = self._minimised(Sum(loss, penalty), theta, "Choosing smoothness", ROUGHLY, known).theta
            loss, curvature = self.loss, self.loss.curvature(theta)
            wiggle, _ = wiggle.updated(theta, loss.evaluate(theta)[1], curvature, self._noise(theta))
        return wiggle, theta, curvature

    def _noise(self, theta: Floats) -> Noise:
        if self.family == LOGISTIC:
            return Noise(1 / self.effective_rows)
        linear, shares = self.predictor.linear(theta), self.loss.shares
        pulls = shares * self.family.loss(self.labels, linear)[1]
        variance = float(pulls @ (pulls if self._counts is None else pulls / self._counts))
        return Noise(variance / float(shares @ self.family.curvature(self.labels, linear)), self.effective_rows)

    def _minimised(
        self, objective: Term, start: Floats, step: str, tolerance: float | None, curvature: Floats | None = None
    ) -> Fit:
        if tolerance is None and self.loss.sample is not self.loss:
            tolerance = SAMPLED_TOLERANCE / len(self.labels)
        report = reporting(self.predictor.design.runner, step)
        return Fit(gauss_newton(objective, start, report, tolerance=tolerance, curvature=curvature), objective)


def reporting(runner: Runner, step: str) -> Callable[[int], None]:
    return lambda done: runner.report(step, done, None)


def scaled_deviance(predictor: Predictor, labels: Floats, weights: Floats) -> Deviance:
    """The mean loss, on a scale that gives a penalty's strength one meaning in every family."""
    scale = predictor.family.loss_scale(float(np.average(labels, weights=weights)), predictor.unit)
    return Deviance(predictor, labels, weights * (scale / weights.sum()))


def calibration(
    linear: Floats, family: Family, labels: Floats, weights: Floats, runner: Runner, restraint: float = 0.0
) -> tuple[float, float]:
    """The intercept and slope on the link's scale that fit the labels best, with their total matched exactly.

    `restraint` is the curvature of a penalty on the slope.
    """
    centre = float(np.average(linear, weights=weights))
    predictor = Predictor(Design.of_matrix((linear - centre)[:, None], runner), family, family.unit(labels, weights))
    anchor = Quadratic(np.array([0.0, 1.0]), np.diag([0.0, 1e-12]))
    objective = Sum(
        scaled_deviance(predictor, labels, weights), anchor, Quadratic(np.zeros(2), np.diag([0, restraint]))
    )
    intercept, slope = gauss_newton(objective, np.array([centre, 1.0])).theta.tolist()
    intercept -= slope * centre
    return intercept + family.balance(labels, intercept + slope * linear, weights), slope


def rescaled(theta: Floats, intercept: float, slope: float) -> Floats:
    """The θ whose linear values are intercept + slope times this one's."""
    return np.concatenate([[intercept + slope * theta[0]], slope * theta[1:]])
