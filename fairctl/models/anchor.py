"""A trained model's memory of its training, which stands in for the labels in fine-tuning."""

from functools import cached_property

from fairctl.base.arrays import Floats
from fairctl.models.engine.laplacian import Links
from fairctl.models.engine.objective import Conviction, Predictor, Quadratic, Sum, Term
from fairctl.models.engine.regression import Fit, calibration, reporting
from fairctl.models.engine.solver import gauss_newton
from fairctl.models.model import Model
from fairctl.stats.families import LOGISTIC
from fairctl.tables.columns.feature_rows import FeatureRows


class Anchor:
    """Fits that stay near the trained optimum. They are measured on `rows`, whose trained scores are soft labels."""

    def __init__(self, model: Model, links: Links, rows: FeatureRows) -> None:
        self._model, self._rows, self._runner = model, rows, links.predictor.design.runner
        self.family, self.weights = model.family, rows.weights
        self._terms: list[Term] = [Quadratic(model.trained.optimum, model.trained.hessian())]
        # A curve can move a few rows far, where a straight line moves all a little and the quadratic holds.
        if model.family == LOGISTIC and not model.shapes.is_linear:
            self._terms.append(Conviction(links.predictor, model.trained.optimum, links.graph.points.row_weights))

    @cached_property
    def scores(self) -> Floats:
        return self._model.scores(self._rows.columns, self._model.trained.coefficients)

    @cached_property
    def predictor(self) -> Predictor:
        design = self._model.shapes.design(self._rows.columns, self._runner)
        return Predictor(design, self.family, self._model.trained.unit)

    def penalised(self, *penalties: Term) -> Fit:
        objective = Sum(*self._terms, *penalties)
        return Fit(gauss_newton(objective, self._model.trained.optimum, reporting(self._runner, "Fitting")), objective)

    def calibration(self, linear: Floats) -> tuple[float, float]:
        return calibration(linear, self.family, self.scores, self.weights, self._runner)
