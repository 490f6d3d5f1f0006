"""Minimisers: Gauss-Newton for the default objectives, and the paper's gradient descent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.models.engine.objective import Term

MOST_STEPS = 300
TOLERANCE = 1e-15
LONG_STEP = 0.02
OLDEST = 15
"""The steps after which the matrix is rebuilt."""


@dataclass
class Solution:
    path: list[Floats]
    """θ at the start and after each step."""
    losses: list[float]
    converged: bool

    @property
    def theta(self) -> Floats:
        return self.path[-1]


def gauss_newton(
    objective: Term,
    start: Floats,
    on_step: Callable[[int], None] | None = None,
    *,
    tolerance: float | None = None,
    most_steps: int = MOST_STEPS,
    curvature: Floats | None = None,
) -> Solution:
    """Gauss-Newton with a line search, until a step promises less than `tolerance`. `curvature` is that at the start.

    The matrix costs as much as many gradients, so it is rebuilt only after a long step, an overshoot or a slow stretch.
    Between rebuilds, BFGS updates keep it current and add the curvature that Gauss-Newton leaves out.
    """
    theta, tolerance = start, tolerance or TOLERANCE
    loss, gradient = objective.evaluate(theta)
    solution = Solution([theta], [loss], converged=False)
    inverse, age = inverted(objective.curvature(theta) if curvature is None else curvature), 0
    for step in range(1, most_steps + 1):
        direction = -(inverse @ gradient)
        promise = -float(gradient @ direction)
        # The first step is taken even if it is short, so that a small change in a penalty still shows in the fit.
        if abs(promise) < (tolerance if step > 1 else min(tolerance, TOLERANCE)):
            solution.converged = True
            break
        for halvings in range(40):
            move = direction / 2**halvings
            new_loss, new_gradient = objective.evaluate(theta + move)
            # The last term forgives rounding, which near the optimum is as large as the true decrease.
            if new_loss <= loss - 1e-4 * promise / 2**halvings + 1e-13 * (1 + abs(loss)):
                break
        else:
            solution.converged = abs(promise) < 1e5 * tolerance
            break
        change = new_gradient - gradient
        theta, loss, gradient, age = theta + move, new_loss, new_gradient, age + 1
        solution.path.append(theta)
        solution.losses.append(loss)
        # Nearly every first step is long, and the second is the one that shows how far there is to go.
        long_step = step > 1 and promise > LONG_STEP
        if long_step or halvings > 1 or age >= OLDEST or move @ change <= 0:
            inverse, age = inverted(objective.curvature(theta)), 0
        else:
            inverse = _bfgs(inverse, move, change)
        if on_step:
            on_step(step)
    return solution


def gradient_descent(
    objective: Term, start: Floats, *, rate: float, epochs: int, tolerance: float, on_step: Callable[[int], None]
) -> Solution:
    """Fixed steps, until the loss settles, the epochs run out, or the loss rises above where it began."""
    loss, gradient = objective.evaluate(start)
    solution = Solution([start], [loss], converged=False)
    for epoch in range(1, epochs + 1):
        solution.path.append(solution.theta - rate * gradient)
        loss, gradient = objective.evaluate(solution.theta)
        solution.losses.append(loss)
        solution.converged = abs(loss - solution.losses[-2]) < tolerance
        if solution.converged or not loss <= solution.losses[0]:
            break
        on_step(epoch)
    return solution


def inverted(matrix: Floats) -> Floats:
    # The damping keeps directions that the data do not pin down from taking endless steps.
    diagonal = np.abs(np.diag(matrix))
    return np.linalg.inv(matrix + np.diag(1e-10 * diagonal + 1e-14 * (diagonal.max() or 1.0)))


def _bfgs(inverse: Floats, move: Floats, change: Floats) -> Floats:
    mapped = inverse @ change
    scale = 1 / (move @ change)
    other = scale * ((1 + scale * (change @ mapped)) / 2 * move - mapped)
    inverse += np.column_stack([move, other]) @ np.vstack([other, move])
    return inverse
