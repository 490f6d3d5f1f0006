"""The penalty that keeps shapes smooth, and its choice from the data."""

from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.models.engine.objective import Quadratic
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import inverted

FIRST_STIFFNESS = 20.0
STIFFNESS = (1e-2, 1e9)
UPDATES = 8
SETTLED = 0.05
"""Updates stop once no term's degrees of freedom move by more than this share of them, plus as much of one."""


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
            matrix[span, span] = stiffness * self.one_row * term.wiggle()
        return Quadratic(np.zeros(len(matrix)), matrix)

    def updated(self, theta: Floats, gradient: Floats, curvature: Floats, noise: "Noise") -> "Wiggle":
        """Fellner-Schall updates, on the quadratic that matches the loss at θ.

        Each sets a term's weight to its degrees of freedom over its wiggle, in units of the noise. That climbs the
        likelihood of the data when each term's steps are taken as random, with a variance of their own.
        """
        wiggle, spans, freedom = self, self.shapes.spans, np.full(len(self.stiffness), np.inf)
        for _ in range(UPDATES):
            matrix = wiggle.penalty().hessian
            inverse = inverted(curvature + matrix)
            best = theta - inverse @ (gradient + matrix @ theta)
            before = freedom
            freedom = np.array([s.stop - s.start - (inverse[s, s] * matrix[s, s]).sum() for s in spans]).clip(1e-9)
            if (np.abs(freedom - before) < SETTLED * (1 + freedom)).all():
                break
            sizes = np.array([best[span] @ matrix[span, span] @ best[span] for span in spans])
            factors = noise.given(1 + freedom.sum()) * freedom / np.maximum(sizes, 1e-200)
            stiffness = np.clip(wiggle.stiffness * factors.clip(1e-3, 1e3), *STIFFNESS)
            wiggle = replace(wiggle, stiffness=np.where(self.free, stiffness, self.stiffness))
        return wiggle


@dataclass(frozen=True)
class Noise:
    """The variance of the loss's gradient over its curvature: 1/n, where the family's own variance is right."""

    level: float
    rows: float = np.inf
    """If it comes from residuals, how many."""

    def given(self, freedom: float) -> float:
        """A fit's own residuals are too small, by the share of the rows that it has used up."""
        return self.level / max(0.05, 1 - freedom / self.rows)
