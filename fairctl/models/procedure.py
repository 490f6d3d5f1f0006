"""How a model is fitted. `Procedure` is the default way, and `--paper` replaces it whole."""

from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from fairctl.base.arrays import Floats
from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.anchor import Anchor
from fairctl.models.engine.laplacian import Links, Neighbourhood, neighbourhood
from fairctl.models.engine.objective import Term
from fairctl.models.engine.regression import Regression, rescaled
from fairctl.models.engine.solver import Solution
from fairctl.models.epsilon import evened, kept_even
from fairctl.models.history import Measurements, ParityRecord
from fairctl.models.model import Model, TrainedState
from fairctl.models.plan import Linking, Plan
from fairctl.models.settings import FinetuneSettings, TrainingSettings
from fairctl.models.structure import Structure
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows

Training = TypeVar("Training", bound=TrainingSettings)


@dataclass
class Trained:
    state: TrainedState
    baseline: Floats
    converged: bool
    history: list[Measurements]
    parity: list[ParityRecord] = field(default_factory=list)


class Procedure:
    """Gauss-Newton to convergence on a normalised graph, recalibrated last."""

    IS_PAPER: ClassVar[bool] = False
    SPLITS_FIRST: ClassVar[bool] = True
    """Whether each fold of a comparison learns its own structure."""

    def settings(self, given: Training) -> Training:
        return given

    def structure(self, rows: FeatureRows, plan: Plan, runner: Runner, notes: Notes) -> Structure:
        return Structure.learn(rows, plan, runner, notes)

    def neighbourhood(
        self, coordinates: Encoding, rows: FeatureRows, linking: Linking, runner: Runner
    ) -> Neighbourhood:
        return neighbourhood(
            coordinates, rows.columns, rows.weights, runner, delta=linking.delta, exact=linking.exact, seed=linking.seed
        )

    def train(self, regression: Regression, links: Links, rows: FeatureRows, plan: Plan, notes: Notes) -> Trained:
        penalties: list[Term] = [links.penalty(plan.strength)] if plan.strength else []
        fit, parity = evened(regression, penalties, rows, plan, notes)
        baseline = self.plain_coefficients(regression, rows)
        unpenalised = fit is regression.plain
        coefficients = baseline if unpenalised else _finished(regression, regression.recalibrated(fit.theta), rows)
        curvature, unit = fit.objective.curvature(fit.theta), regression.predictor.unit
        state = TrainedState.of(coefficients, regression.centred(fit.theta), curvature, unit)
        return Trained(state, baseline, fit.solution.converged, losses(fit.solution), parity)

    def require_tunable(self, model: Model, given: FinetuneSettings) -> None:
        require(
            not model.paper,
            "This model was trained with --paper, so it has no optimum to stay near. Fine-tune it with --paper.",
        )

    def fine_tune(
        self, model: Model, links: Links, rows: FeatureRows, strength: float, even: FeatureRows, notes: Notes
    ) -> tuple[Floats, Solution]:
        """Smooth the scores on a target, held near the trained optimum, and recalibrate to the trained scores.

        A model with an ε gets no more unfair on the rows of `even`.
        """
        anchor, penalty = Anchor(model, links, rows), links.penalty(strength)
        if model.parity and strength:
            fit = kept_even(model, Anchor(model, links, even), penalty, even, notes)
        else:
            fit = anchor.penalised(penalty)
        if strength == 0:
            return model.trained.coefficients, fit.solution
        return rescaled(fit.theta, *anchor.calibration(model.shapes.linear(rows.columns, fit.theta))), fit.solution

    def remark(self, converged: bool, steps: int, notes: Notes) -> None:
        if not converged:
            notes.warn(f"The fit did not converge in {steps} steps. Try a lower --strength.")

    def tuning_strength(self, plan: Plan) -> float:
        """In a comparison, that of IFRT's second step."""
        return plan.strength

    def plain_coefficients(self, regression: Regression, rows: FeatureRows) -> Floats:
        """The model with no fairness penalty, beside which the others are set."""
        return _finished(regression, regression.plain.theta, rows)


def losses(solution: Solution) -> list[Measurements]:
    return [{"loss": loss} for loss in solution.losses]


def _finished(regression: Regression, theta: Floats, rows: FeatureRows) -> Floats:
    """θ centred, with the intercept at which the scores, as `predict` gives them, have the labels' total."""
    theta = regression.centred(theta)
    linear = regression.shapes.linear(rows.columns, theta, regression.predictor.design.runner)
    return rescaled(theta, regression.family.balance(rows.outcomes, linear, rows.weights), 1.0)
