"""Algorithms 1 and 2 of the IFRT paper, as printed."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import require
from fairctl.base.runner import Runner
from fairctl.models.fitting import Neighbourhood
from fairctl.models.objective import CrossEntropy, Sum, Term, logits
from fairctl.models.solver import Solution, gradient_descent
from fairctl.similarity.graph import unnormalised_graph
from fairctl.similarity.points import Points

ALPHA = 10.0
DELTA = 5.0
RATE = 0.1
EPOCHS = 200
TRAINING_TOLERANCE = 1e-7
TUNING_TOLERANCE = 1e-10
_CURE = "The paper's penalty grows with the square of the row count. Lower --strength, or drop --paper."


def neighbourhood(matrix: Floats, delta: float | None, runner: Runner) -> Neighbourhood:
    delta = delta or DELTA
    return Neighbourhood(matrix, unnormalised_graph(Points.merge(matrix), delta, runner), delta)


def train(
    matrix: Floats, labels: Floats, weights: Floats, neighbours: Neighbourhood, alpha: float, runner: Runner
) -> Solution:
    """Algorithm 1. R = ½fᵀLf, so α·R is the gap at strength α/2."""
    loss = CrossEntropy(matrix, labels, weights, runner)
    start = np.zeros(matrix.shape[1] + 1)
    if alpha == 0:
        return _descend(loss, start, TRAINING_TOLERANCE, runner)
    solution = _descend(Sum(loss, neighbours.penalty(alpha / 2)), start, TRAINING_TOLERANCE, runner)
    require(_predicts_both(matrix, solution.theta), f"The fit collapsed: it predicts one class. {_CURE}")
    return solution


def fine_tune(trained: Floats, neighbours: Neighbourhood, scale: float, runner: Runner) -> Solution:
    """Algorithm 2, whose loss is R alone: `scale` is 1 in the paper."""
    solution = _descend(neighbours.penalty(scale / 2), trained, TUNING_TOLERANCE, runner)
    require(
        _predicts_both(neighbours.matrix, solution.theta) or not _predicts_both(neighbours.matrix, trained),
        f"Fine-tuning collapsed: the model now predicts one class. {_CURE}",
    )
    return solution


def _descend(objective: Term, start: Floats, tolerance: float, runner: Runner) -> Solution:
    solution = gradient_descent(
        objective,
        start,
        rate=RATE,
        epochs=EPOCHS,
        tolerance=tolerance,
        on_step=lambda epoch: runner.report("Descending", epoch, EPOCHS),
    )
    require(
        solution.converged or solution.losses[-1] <= solution.losses[0],
        f"Gradient descent diverged at epoch {len(solution.losses) - 1}: the loss rose. {_CURE}",
    )
    return solution


def _predicts_both(matrix: Floats, theta: Floats) -> bool:
    return bool(0 < (logits(matrix, theta) >= 0).mean() < 1)
