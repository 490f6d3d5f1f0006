"""Choosing the strength from an accuracy budget, on held-back rows."""

import numpy as np

from fairctl.base.arrays import Floats, sigmoid
from fairctl.models.fitting import Logistic
from fairctl.models.folds import stratified_folds
from fairctl.models.history import Measurements
from fairctl.models.objective import logits
from fairctl.models.training import Problem, performance

STRENGTHS = (0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
FOLDS = 4
ONE_FOLD_ROWS = 20_000
REFINEMENTS = 3


class _Trial:
    """A fit on three quarters of the rows, scored on the rest."""

    def __init__(self, problem: Problem, held: np.ndarray) -> None:
        kept = ~held
        self._classes, self._weights, self._matrix = (
            problem.classes[held],
            problem.weights[held],
            problem.matrix[held],
        )
        self._logistic = Logistic(
            problem.matrix[kept], problem.classes[kept] * 1.0, problem.weights[kept], problem.runner
        )
        # The graph holds no labels, so the held-back rows may stay in it.
        self._neighbours = problem.neighbours

    def figures(self, strength: float) -> Measurements:
        theta: Floats = self._logistic.penalised(self._neighbours, strength).coefficients
        scores = sigmoid(logits(self._matrix, theta))
        return performance(scores, self._classes, self._weights) | {"roughness": self._neighbours.roughness(theta)}


def strength_within(budget: float, problem: Problem) -> tuple[float, list[Measurements]]:
    """The greatest strength tried that costs at most `budget` of AUC, and the figures for all that were tried."""
    folds = stratified_folds(problem.classes, FOLDS, problem.plan.linking.seed)
    # A quarter of a small table is too noisy to judge by, so each quarter takes a turn.
    trials = [_Trial(problem, folds == fold) for fold in range(1 if len(folds) >= ONE_FOLD_ROWS else FOLDS)]
    tried: dict[float, Measurements] = {}

    def affordable(strength: float) -> bool:
        each = [trial.figures(strength) for trial in trials]
        tried[strength] = {name: float(np.mean([figures[name] or 0.0 for figures in each])) for name in each[0]}
        return (tried[0.0]["auc"] or 0.0) - (tried[strength]["auc"] or 0.0) <= budget

    low = max([strength for strength in STRENGTHS if affordable(strength)])
    if low < STRENGTHS[-1]:
        high = STRENGTHS[STRENGTHS.index(low) + 1]
        for _ in range(REFINEMENTS):
            middle = float(f"{np.sqrt(low * high) if low else high / 2:.2g}")
            low, high = (middle, high) if affordable(middle) else (low, middle)
    return low, [{"strength": strength, **tried[strength]} for strength in sorted(tried)]
