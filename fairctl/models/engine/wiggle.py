"""The penalty that keeps shapes smooth, and its choice from the data."""

from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.models.engine.objective import Quadratic
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import inverted
from fairctl.models.engine.terms import Curve, Shape

FIRST_STIFFNESS = 20.0
STIFFNESS = (1e-2, 1e9)
UPDATES = 8
LONGEST_STRIDE = 4
SETTLED = 0.02
"""Updates stop once one adds less than this to the log-likelihood, for each term."""


def wiggle_of(term: Shape) -> Floats:
    """The penalty's matrix for one term: a curve's squared steps, or else the squared coefficients."""
    if not isinstance(term, Curve):
        return np.eye(term.width)
    count = len(term.knots)
    steps = np.diff(np.eye(count, term.width), axis=0)
    matrix = steps.T @ steps
    # The mean is held at 0 too, which the intercept makes up for at no cost.
    matrix[:count, :count] += 1 / count**2
    # A missing value may lie as far from the mean as the whole curve wanders.
    matrix[count:, count:] = 1 / count
    return matrix


@dataclass(frozen=True)
class Noise:
    """The variance of the loss's gradient over its curvature: 1/n, where the family's own variance is right."""

    level: float
    rows: float = np.inf
    """If it comes from residuals, how many."""

    def given(self, freedom: float) -> float:
        """A fit's own residuals are too small, by the share of the rows that it has used up."""
        return self.level / max(0.05, 1 - freedom / self.rows)


@dataclass(frozen=True)
class Wiggle:
    shapes: Shapes
    stiffness: Floats
    """For each term, how many rows' worth of evidence holds each of its steps at 0."""
    one_row: float
    """The curvature that a typical row gives the loss."""
    free: Bools
    """The terms whose stiffness is chosen from the data."""

    def penalty(self) -> Quadratic:
        matrix = np.zeros((self.shapes.size,) * 2)
        for term, span, stiffness in zip(self.shapes.terms, self.shapes.spans, self.stiffness, strict=True):
            matrix[span, span] = stiffness * self.one_row * wiggle_of(term)
        return Quadratic(np.zeros(len(matrix)), matrix)

    def updated(self, theta: Floats, gradient: Floats, curvature: Floats, noise: Noise) -> tuple["Wiggle", int]:
        """Fellner-Schall updates, on the quadratic that matches the loss at θ, and how many were made.

        Each sets a term's weight to its degrees of freedom over its wiggle, in units of the noise. That climbs the
        likelihood of the data when each term's steps are taken as random, with a variance of their own.
        """
        wiggle, spans = self, self.shapes.spans
        last = strides = np.zeros(len(spans))
        for made in range(1, UPDATES + 1):
            matrix = wiggle.penalty().hessian
            inverse = inverted(curvature + matrix)
            best = theta - inverse @ (gradient + matrix @ theta)
            held = np.array([(inverse[span, span] * matrix[span, span]).sum() for span in spans])
            freedom = np.maximum([term.width for term in self.shapes.terms] - held, 1e-9)
            sizes = np.array([best[span] @ matrix[span, span] @ best[span] for span in spans])
            factors = (noise.given(1 + freedom.sum()) * freedom / np.maximum(sizes, 1e-200)).clip(1e-3, 1e3)
            # A term that goes on the same way at much the same pace has far to go, so its stride doubles.
            steps = np.log(factors)
            strides = np.where(steps * last > last**2 / 2, np.minimum(2 * strides, LONGEST_STRIDE), 1)
            chosen = np.clip(wiggle.stiffness * np.exp(strides * steps), *STIFFNESS)
            stiffness, last = np.where(self.free, chosen, self.stiffness), steps
            gains = freedom * (1 - 1 / factors) / 2 * np.log(stiffness / wiggle.stiffness)
            wiggle = replace(wiggle, stiffness=stiffness)
            if gains[self.free].mean() < SETTLED:
                return wiggle, made
        return wiggle, UPDATES
