"""Fitting shapes to labels: the plain fit, fits with further penalties, and recalibration."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats, pick
from fairctl.base.runner import Runner
from fairctl.models.engine.design import Design
from fairctl.models.engine.objective import Deviance, Predictor, Quadratic, Sum, Term, null_fit
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import Solution, gauss_newton
from fairctl.models.engine.terms import Line
from fairctl.models.engine.wiggle import FIRST_STIFFNESS, Noise, Wiggle
from fairctl.stats.families import LOGISTIC, Family

ROUNDS = 3
FIRST_STEPS = 1e-2
ROUGHLY = 1e-4
LARGE_TOLERANCE = 1e-5
"""In a large fit, each digit costs passes over all rows. This share of one row's worth of loss leaves
every coefficient within a three-hundredth of its standard error."""


@dataclass
class Fit:
    solution: Solution
    objective: Term

    @property
    def theta(self) -> Floats:
        return self.solution.theta


class Regression:
    """Rows with labels, which may be soft. Every weight is above 0.

    `offset` is part of each row's score. `controls` are too while the labels are fitted, and no penalty sees them.
    `counts` says how many people each row stands for, and is already part of its weight. A term's `stiffness` is
    chosen from the data where it is None or NaN.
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
        controls: Floats | None = None,
        counts: Floats | None = None,
        stiffness: Floats | float | None = None,
    ) -> None:
        self.shapes, self.family, self.labels, self.weights = shapes, family, labels, weights
        self.predictor = Predictor(design, family, family.unit(labels, weights), offset)
        self._controls, self.counts = controls, counts
        self._stiffness = np.full(len(shapes.terms), np.nan if stiffness is None else stiffness, dtype=float)
        fitted = self.predictor
        if controls is not None:
            fitted = replace(fitted, offset=controls if offset is None else controls + offset)
        self.loss = scaled_deviance(fitted, labels, weights)
        self.effective_rows = effective_rows(weights, counts)
        self._start = null_fit(fitted, labels, weights)

    @cached_property
    def one_row(self) -> float:
        """The curvature that a typical row gives the loss, before any feature is used."""
        bends = self.family.curvature(self.labels, self.loss.predictor.linear(self._start))
        return float(self.loss.shares @ bends) / self.effective_rows

    @property
    def wiggle(self) -> Wiggle:
        return self._smoothed[0]

    @cached_property
    def plain(self) -> Fit:
        """The fit with no penalty but the wiggle."""
        wiggle, start = self._smoothed
        return self._minimised(Sum(self.loss, wiggle.penalty()), start, "Fitting the plain model", None)

    def penalised(self, *terms: Term, start: Floats | None = None, tolerance: float | None = None) -> Fit:
        """The fit with further terms, from `start` or else the plain fit. It is not recalibrated."""
        if not terms:
            return self.plain
        objective = Sum(self.plain.objective, *terms)
        return self._minimised(objective, self.plain.theta if start is None else start, "Fitting", tolerance)

    def portion(self, shares: Floats) -> "Regression":
        """The same problem on a share of each row's people, with the smoothness that all of them gave."""
        rows = np.flatnonzero(shares)
        return Regression(
            self.shapes,
            self.predictor.design.take(rows),
            self.family,
            self.labels[rows],
            (self.weights * shares)[rows],
            offset=pick(self.predictor.offset, rows),
            controls=pick(self._controls, rows),
            counts=None if self.counts is None else (self.counts * shares)[rows],
            stiffness=self.wiggle.stiffness,
        )

    def calibration(self, linear: Floats, restraint: float = 0.0) -> tuple[float, float]:
        runner = self.predictor.design.runner
        return calibration(linear, self.family, self.labels, self.weights, runner, restraint, self._controls)

    def centred(self, theta: Floats) -> Floats:
        """The same scores, with each term's mean over the rows moved into the intercept, so that 0 is typical.

        Lines stay as they are, and so do terms in which one of two levels is the base.
        """
        moved, masses = theta.copy(), self._masses
        for term, span in zip(self.shapes.terms, self.shapes.spans, strict=True):
            if not isinstance(term, Line) and abs(masses[span].sum() - 1) < 1e-11:
                mean = masses[span] @ theta[span]
                moved[span] -= mean
                moved[0] += mean
        return moved

    def recalibrated(self, theta: Floats) -> Floats:
        """Undo a penalty's pull toward the mean. There must be no offset."""
        # The wiggle stays on, so that separable data still give finite coefficients.
        restraint = 2 * self.wiggle.penalty().evaluate(theta)[0]
        return rescaled(theta, *self.calibration(self.predictor.linear(theta), restraint))

    @cached_property
    def _masses(self) -> Floats:
        return self.predictor.design.sums(self.weights / self.weights.sum())

    @cached_property
    def _smoothed(self) -> tuple[Wiggle, Floats]:
        """The wiggle, and a θ near its optimum."""
        free, step = np.isnan(self._stiffness), "Choosing smoothness"
        wiggle = Wiggle(self.shapes, np.where(free, FIRST_STIFFNESS, self._stiffness), self.one_row, free)
        # The long first steps need only the sample.
        theta = self._minimised(Sum(self.loss.sample, wiggle.penalty()), self._start, step, FIRST_STEPS).theta
        for _ in range(ROUNDS if free.any() else 0):
            theta = self._minimised(Sum(self.loss, wiggle.penalty()), theta, step, ROUGHLY).theta
            gradient, curvature = self.loss.evaluate(theta)[1], self.loss.curvature(theta)
            wiggle, updates = wiggle.updated(theta, gradient, curvature, self._noise(theta))
            if updates == 1:
                break
        return wiggle, theta

    def _noise(self, theta: Floats) -> Noise:
        if self.family == LOGISTIC:
            return Noise(1 / self.effective_rows)
        linear, shares = self.loss.predictor.linear(theta), self.loss.shares
        pulls = shares * self.family.loss(self.labels, linear)[1]
        variance = float(pulls @ (pulls if self.counts is None else pulls / self.counts))
        return Noise(variance / float(shares @ self.family.curvature(self.labels, linear)), self.effective_rows)

    def _minimised(self, objective: Term, start: Floats, step: str, tolerance: float | None) -> Fit:
        large = self.predictor.design.costly or self.loss.sample is not self.loss
        if tolerance is None and large and not self.shapes.is_linear:
            tolerance = LARGE_TOLERANCE / self.effective_rows
        report = reporting(self.predictor.design.runner, step)
        return Fit(gauss_newton(objective, start, report, tolerance=tolerance), objective)


def effective_rows(weights: Floats, counts: Floats | None) -> float:
    """How many rows of equal weight would say as much."""
    shares = weights / weights.sum()
    return 1 / float(shares @ (shares if counts is None else shares / counts))


def reporting(runner: Runner, step: str) -> Callable[[int], None]:
    return lambda done: runner.report(step, done, None)


def scaled_deviance(predictor: Predictor, labels: Floats, weights: Floats) -> Deviance:
    """The mean loss, on a scale that gives a penalty's strength one meaning in every family."""
    scale = predictor.family.loss_scale(float(np.average(labels, weights=weights)), predictor.unit)
    return Deviance(predictor, labels, weights * (scale / weights.sum()))


def calibration(
    linear: Floats,
    family: Family,
    labels: Floats,
    weights: Floats,
    runner: Runner,
    restraint: float = 0.0,
    controls: Floats | None = None,
) -> tuple[float, float]:
    """The intercept and slope on the link's scale that fit the labels best, with their total matched exactly.

    `restraint` is the curvature of a penalty on the slope.
    """
    centre = float(np.average(linear, weights=weights))
    predictor = Predictor(
        Design.of_matrix((linear - centre)[:, None], runner), family, family.unit(labels, weights), controls
    )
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
