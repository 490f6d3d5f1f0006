"""Least squares and the logit, unpenalised, as regulators and courts run them."""

from dataclasses import dataclass, field

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, sigmoid
from fairctl.metrics.review.design import Design, Unidentified

MOST_STEPS = 100
SETTLED = 30
"""A row whose logit is this far on the side of its outcome no longer moves the fit."""


@dataclass
class Fit:
    coefficients: Floats
    covariance: Floats
    unidentified: Unidentified
    separating: list[str] = field(default_factory=list)
    """The terms that decide some rows' outcomes with certainty."""
    separated: Bools | None = None
    """Those rows. They say nothing about the other terms, and take no part."""


class LeastSquares:
    """Fits with HC3 errors. What they share is computed once, for amounts and their logarithms."""

    def __init__(self, design: Design, weights: Floats, counts: Floats | None) -> None:
        self._design, self._weights = design, weights
        self._each = _per_person(weights, counts)
        gram = design.gram(weights)
        self._unidentified = Unidentified(gram)
        self._inverse = np.linalg.inv(self._unidentified.filled(gram))
        self._slack = 1 - self._each * design.quadratic(self._inverse)

    def fit(self, values: Floats) -> Fit:
        design, weights = self._design, self._weights
        centre = np.average(values, weights=weights)
        coefficients = self._inverse @ design.totals(weights * (values - centre))
        residuals = values - centre - design.times(coefficients)
        coefficients[0] += centre
        # A row that has a coefficient to itself shows no error. It is taken to be as noisy as the others.
        alone = self._slack < 1e-8
        squares = (residuals / np.where(alone, 1, self._slack)) ** 2
        if not (others := weights * ~alone).any():
            return Fit(coefficients, np.full_like(self._inverse, np.nan), self._unidentified)
        squares[alone] = np.average(squares, weights=others)
        covariance = self._inverse @ design.gram(weights * self._each * squares) @ self._inverse
        return Fit(coefficients, covariance, self._unidentified)


def logit(design: Design, outcomes: Bools, weights: Floats, counts: Floats | None) -> Fit:
    """The maximum of the likelihood. Errors are the model's own, or the sandwich's if people differ in weight."""
    separating: list[str] = []
    separated = np.zeros(design.rows, dtype=bool)
    while True:
        used = weights * ~separated
        gram = design.gram(used)
        unidentified = Unidentified(gram)
        coefficients, curvature, escape = _climb(design, outcomes, used, unidentified.filled(1e-12 * gram))
        if escape is None:
            break
        separating += design.terms_in(escape)
        separated |= (np.abs(design.times(escape)) > 0.1) & (weights > 0)
    inverse, each = np.linalg.inv(curvature), _per_person(weights, counts)
    if np.ptp(each[weights > 0]) < 1e-12 * each.max():
        covariance = inverse * each.max()
    else:
        covariance = (
            inverse @ design.gram(used * each * (outcomes - sigmoid(design.times(coefficients))) ** 2) @ inverse
        )
    names = list(dict.fromkeys(separating))
    return Fit(coefficients, covariance, unidentified, names, separated if names else None)


def _climb(
    design: Design, outcomes: Bools, weights: Floats, least_curvature: Floats
) -> tuple[Floats, Floats, Floats | None]:
    """Newton's method: the coefficients, the curvature, and a direction in which the likelihood rises for ever.

    A row's margin is its logit, signed so that it is positive on the side of its outcome.
    """
    signs, used = np.where(outcomes, 1.0, -1.0), weights > 0
    unit = weights[used].mean() if used.any() else 1.0
    coefficients, margins = np.zeros(design.width), np.where(used, 0.0, np.inf)
    for _ in range(MOST_STEPS):
        # Where controls all but decide the outcome, most steps turn on a few rows.
        rows = _few(margins < SETTLED)
        part = design if isinstance(rows, slice) else design.take(rows)
        misses = sigmoid(-margins[rows])
        curvature = least_curvature + part.gram(weights[rows] * misses * (1 - misses))
        gradient = part.totals(weights[rows] * signs[rows] * misses)
        step = np.linalg.solve(curvature, gradient)
        moves = design.times(step) * signs * used
        farthest = np.abs(moves).max()
        if farthest < 1e-7:
            return coefficients + step, curvature, None
        if farthest > 0.5 and gradient @ step < 1e-5 * unit:
            return coefficients, curvature, step
        length = _step_length(margins, moves, weights) if farthest > 1 else 1.0
        coefficients += length * step
        margins += length * moves
        # With every row on its own side, the coefficients themselves are such a direction.
        if (closest := margins.min()) > 1e-3:
            return coefficients, curvature, coefficients / closest
    return coefficients, curvature, step / farthest


def _step_length(margins: Floats, moves: Floats, weights: Floats) -> float:
    """1, or the first of its halves at which the likelihood still rises, or has only just begun to fall."""
    rows = _few(margins + np.minimum(moves, 0) < SETTLED)
    margins, moves, pulls = margins[rows], moves[rows], weights[rows] * moves[rows]
    start, length = pulls @ sigmoid(-margins), 1.0
    while pulls @ sigmoid(-margins - length * moves) < -0.5 * start and length > 1e-6:
        length /= 2
    return length


def _few(wanted: Bools) -> Ints | slice:
    """These rows, or all if picking them out would not pay."""
    return np.flatnonzero(wanted) if 0 < np.count_nonzero(wanted) < len(wanted) / 2 else slice(None)


def _per_person(weights: Floats, counts: Floats | None) -> Floats:
    return weights if counts is None else weights / np.where(counts > 0, counts, 1)
