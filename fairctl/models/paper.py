"""Algorithms 1 and 2 of the IFRT paper, as printed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.engine.laplacian import Links, Neighbourhood
from fairctl.models.engine.objective import Predictor, Quadratic, Sum, Term
from fairctl.models.engine.regression import Regression, scaled_deviance
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import Solution, gauss_newton, gradient_descent
from fairctl.models.history import Measurements
from fairctl.models.model import Model, TrainedState
from fairctl.models.plan import Linking, Plan
from fairctl.models.procedure import Procedure, Trained, Training
from fairctl.models.settings import FinetuneSettings
from fairctl.models.structure import Structure
from fairctl.similarity.graph import unnormalised_graph
from fairctl.similarity.points import Points
from fairctl.stats.families import LOGISTIC
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows

ALPHA = 10.0
DELTA = 5.0
RATE = 0.1
EPOCHS = 200
TRAINING_TOLERANCE = 1e-7
TUNING_TOLERANCE = 1e-10
NEARLY_NO_RIDGE = 1e-9
"""The paper's baseline is unpenalised. This much picks one answer where one-hot columns are collinear."""
_CURE = "The paper's penalty grows with the square of the row count. Lower --strength, or drop --paper."
_NOT_IN_THE_PAPER = ("count", "interactions", "epsilon", "discrimination_free", "max_auc_loss", "max_gini_loss")


class Paper(Procedure):
    IS_PAPER = True
    SPLITS_FIRST = False

    def settings(self, given: Training) -> Training:
        given.refuse("cannot be used with --paper", *_NOT_IN_THE_PAPER)
        require(
            given.family == "logistic" and given.given.get("shape") != "additive",
            "--paper fits a linear logistic model. Drop it, or drop --family and --shape.",
        )
        printed = {"shape": "linear", "strength": ALPHA, "use_sensitive": bool(given.sensitive)}
        return given.of(printed | dict(given.given))

    def structure(self, rows: FeatureRows, plan: Plan, runner: Runner, notes: Notes) -> Structure:
        shapes = Shapes.learn(rows.columns, rows.weights, notes, linear=True)
        return Structure(shapes, Encoding([*shapes.features]))

    def neighbourhood(
        self, coordinates: Encoding, rows: FeatureRows, linking: Linking, runner: Runner
    ) -> Neighbourhood:
        delta = linking.delta or DELTA
        points = Points.merge(coordinates.matrix(rows.columns, runner), coded=coordinates.coded)
        return Neighbourhood(np.arange(len(rows)), unnormalised_graph(points, delta, runner), delta)

    def train(self, regression: Regression, links: Links, rows: FeatureRows, plan: Plan, notes: Notes) -> Trained:
        """Algorithm 1. R = ½fᵀLf, so α·R is the gap at strength α/2."""
        predictor = _dense(regression.predictor)
        loss, start = scaled_deviance(predictor, rows.outcomes, rows.weights), np.zeros(predictor.design.size)
        solution = plain = _descend(loss, start, TRAINING_TOLERANCE, predictor)
        if plan.strength:
            penalty = replace(links, predictor=_dense(links.predictor)).penalty(plan.strength / 2)
            solution = _descend(Sum(loss, penalty), start, TRAINING_TOLERANCE, predictor)
            require(_predicts_both(predictor, solution.theta), f"The fit collapsed: it predicts one class. {_CURE}")
        state = TrainedState.of(solution.theta, solution.theta, np.zeros((len(start),) * 2), 1.0)
        return Trained(state, plain.theta, solution.converged, _epochs(predictor, rows, solution, plain))

    def require_tunable(self, model: Model, given: FinetuneSettings) -> None:
        given.refuse("cannot be used with --paper, whose graph counts each row once", "weight", "count")
        require(model.family == LOGISTIC, f"--paper tunes logistic models only, and this one is {model.family.name}.")

    def fine_tune(
        self, model: Model, links: Links, rows: FeatureRows, strength: float, even: FeatureRows, notes: Notes
    ) -> tuple[Floats, Solution]:
        """Algorithm 2, whose loss is R alone: `strength` is 1 in the paper."""
        predictor, trained = _dense(links.predictor), model.trained.coefficients
        penalty = replace(links, predictor=predictor).penalty(strength / 2)
        solution = _descend(penalty, trained, TUNING_TOLERANCE, predictor)
        require(
            _predicts_both(predictor, solution.theta) or not _predicts_both(predictor, trained),
            f"Fine-tuning collapsed: the model now predicts one class. {_CURE}",
        )
        return solution.theta, solution

    def remark(self, converged: bool, steps: int, notes: Notes) -> None:
        """The paper stops after its epochs, settled or not."""

    def tuning_strength(self, plan: Plan) -> float:
        return 1.0

    def plain_coefficients(self, regression: Regression, rows: FeatureRows) -> Floats:
        start = np.zeros(regression.shapes.size)
        ridge = Quadratic(start, np.diag(np.append(0, np.full(len(start) - 1, NEARLY_NO_RIDGE))))
        return gauss_newton(Sum(regression.loss, ridge), start).theta


def procedure_for(paper: bool) -> Procedure:
    return Paper() if paper else Procedure()


def _dense(predictor: Predictor) -> Predictor:
    return replace(predictor, design=predictor.design.densified())


def _descend(objective: Term, start: Floats, tolerance: float, predictor: Predictor) -> Solution:
    solution = gradient_descent(
        objective,
        start,
        rate=RATE,
        epochs=EPOCHS,
        tolerance=tolerance,
        on_step=lambda epoch: predictor.design.runner.report("Descending", epoch, EPOCHS),
    )
    require(
        solution.converged or solution.losses[-1] <= solution.losses[0],
        f"Gradient descent diverged at epoch {len(solution.losses) - 1}: the loss rose. {_CURE}",
    )
    return solution


def _predicts_both(predictor: Predictor, theta: Floats) -> bool:
    return bool(0 < (predictor.linear(theta) >= 0).mean() < 1)


def _epochs(predictor: Predictor, rows: FeatureRows, solution: Solution, plain: Solution) -> list[Measurements]:
    """The paper's per-epoch curves, on the training rows."""
    positives, negatives = (rows.weights * side / (rows.weights @ side) for side in (rows.outcomes, 1 - rows.outcomes))
    matrix = predictor.design.dense()

    def curves(path: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
        selected = (np.array(path) @ matrix.T >= 0).astype(float)
        tpr, fpr = selected @ positives, selected @ negatives
        return 1 - tpr, fpr, tpr * fpr + (1 - tpr) * (1 - fpr)

    fnr, fpr, gain = curves(solution.path)
    plain_gain = curves(plain.path)[2][np.minimum(np.arange(len(gain)), len(plain.path) - 1)]
    lines = np.column_stack([solution.losses, fnr, fpr, gain, gain - plain_gain]).tolist()
    return [dict(zip(("loss", "fnr", "fpr", "fairness_gain", "nfg"), line, strict=True)) for line in lines]
