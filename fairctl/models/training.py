"""From labelled rows to a Model. `train` does this once, and `compare` once per fold."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Bools, Floats, sigmoid
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.performance import auc_of, log_losses
from fairctl.models import paper
from fairctl.models.fitting import Logistic, Neighbourhood, neighbourhood
from fairctl.models.history import Measurements, Run
from fairctl.models.model import Model, TrainedState
from fairctl.models.objective import logits
from fairctl.models.plan import Linking, Plan
from fairctl.models.shift import covariate_shift
from fairctl.models.solver import Solution
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows

LITTLE_OVERLAP = 0.2


class Problem:
    """Source rows as arrays, with their graph. Target rows, if any, reweight them and may join the graph."""

    def __init__(
        self,
        source: FeatureRows,
        encoding: Encoding,
        plan: Plan,
        runner: Runner,
        notes: Notes,
        target: FeatureRows | None = None,
        *,
        reweight: bool = True,
    ) -> None:
        require(0 < source.labels.mean() < 1, f"Too few rows: a fold has one class of {quoted(plan.label)} only.")
        self.encoding, self.plan, self.runner, self.notes = encoding, plan, runner, notes
        self.classes, self.weights = source.labels, source.weights
        self.matrix: Floats = encoding.matrix(source.columns, runner)
        self.effective_rows: float | None = None
        linked, linked_weights = self.matrix, source.weights
        if target:
            both = np.vstack([self.matrix, encoding.matrix(target.columns, runner)])
            weights = np.concatenate([source.weights, target.weights * source.weights.mean() / target.weights.mean()])
            self.matrix = both[: len(source)]
            if reweight:
                self._reweight(both, weights)
            linked, linked_weights = (both, weights) if plan.method == "ifda" else (self.matrix, source.weights)
        self.neighbours = link(linked, linked_weights, encoding, plan.linking, runner)

    def logistic(self) -> Logistic:
        return Logistic(self.matrix, self.classes.astype(float), self.weights, self.runner)

    def model(self) -> Model:
        plan = self.plan
        if plan.linking.paper:
            given_rows = (self.matrix, self.classes.astype(float), self.weights, self.neighbours)
            plain = paper.train(*given_rows, 0.0, self.runner)
            solution = paper.train(*given_rows, plan.strength, self.runner) if plan.strength else plain
            baseline, coefficients = plain.theta, solution.theta
            curvature: Floats = np.zeros((len(baseline), len(baseline)))
            history = self._epochs(solution, plain)
        else:
            logistic = self.logistic()
            fit = logistic.penalised(self.neighbours, plan.strength)
            solution, baseline, coefficients = fit.solution, logistic.plain.coefficients, fit.coefficients
            curvature = fit.objective.curvature(solution.theta)
            history = [{"loss": loss} for loss in solution.losses]
            warn_unless_converged(solution, self.notes)
        before, after = self._figures(baseline), self._figures(coefficients)
        if (before["auc"] or 0) > 0.9999:
            self.notes.warn("The features predict the label almost perfectly. If one of them leaks it, use --ignore.")
        return Model(
            label=plan.label,
            positive=plan.positive,
            sensitive=plan.sensitive,
            method=plan.method,
            paper=plan.linking.paper,
            delta=self.neighbours.delta,
            encoding=self.encoding,
            not_in_distance=plan.linking.not_in_distance(self.encoding),
            coefficients=coefficients,
            baseline=baseline,
            trained=TrainedState(coefficients, solution.theta, curvature[np.triu_indices(len(curvature))]),
            training=Run(
                rows=len(self.matrix),
                strength=plan.strength,
                sampled=self.neighbours.graph.sampled,
                converged=solution.converged,
                before=before,
                after=after,
                history=history,
                seed=plan.linking.seed,
            ),
            effective_rows=self.effective_rows,
            notes=self.notes,
        )

    def _reweight(self, both: Floats, weights: Floats) -> None:
        shift = covariate_shift(both, weights, len(self.matrix), self.runner)
        self.weights = self.weights * shift.weights
        self.effective_rows = float(self.weights.sum() ** 2 / (self.weights @ self.weights))
        if shift.overlap < LITTLE_OVERLAP or self.effective_rows < 0.05 * len(self.matrix):
            self.notes.warn(
                f"Source and target barely overlap (about {shift.overlap:.0%}; effective sample size "
                f"{self.effective_rows:,.0f} of {len(self.matrix):,}). "
                "Weights cannot make up for missing kinds of rows."
            )

    def _figures(self, theta: Floats) -> Measurements:
        scores = sigmoid(logits(self.matrix, theta))
        return performance(scores, self.classes, self.weights) | {"roughness": self.neighbours.roughness(theta)}

    def _epochs(self, solution: Solution, plain: Solution) -> list[Measurements]:
        """The paper's per-epoch curves, on the training rows."""
        positives, negatives = (self.weights * side / (self.weights @ side) for side in (self.classes, ~self.classes))

        def curves(path: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
            thetas = np.array(path)
            selected = (thetas[:, 1:] @ self.matrix.T >= -thetas[:, :1]).astype(float)
            tpr, fpr = selected @ positives, selected @ negatives
            return 1 - tpr, fpr, tpr * fpr + (1 - tpr) * (1 - fpr)

        fnr, fpr, gain = curves(solution.path)
        plain_gain = curves(plain.path)[2][np.minimum(np.arange(len(gain)), len(plain.path) - 1)]
        lines = np.column_stack([solution.losses, fnr, fpr, gain, gain - plain_gain]).tolist()
        return [dict(zip(("loss", "fnr", "fpr", "fairness_gain", "nfg"), line, strict=True)) for line in lines]


def link(matrix: Floats, weights: Floats, encoding: Encoding, linking: Linking, runner: Runner) -> Neighbourhood:
    if linking.paper:
        return paper.neighbourhood(matrix, linking.delta, runner)
    width = encoding.without(linking.not_in_distance(encoding)).width
    require(width, "No feature is left beside the sensitive columns, so nothing says who is similar.")
    return neighbourhood(
        matrix, weights, runner, distance_width=width, delta=linking.delta, exact=linking.exact, seed=linking.seed
    )


def performance(scores: Floats, classes: Bools, weights: Floats) -> Measurements:
    return {
        "auc": auc_of(scores, classes, weights if np.ptp(weights) else None),
        "log_loss": float(np.average(log_losses(scores, classes), weights=weights)),
        "recall": float(np.average(scores[classes] >= 0.5, weights=weights[classes])),
    }


def warn_unless_converged(solution: Solution, notes: Notes) -> None:
    if not solution.converged:
        notes.warn(f"The fit did not converge in {len(solution.losses) - 1} steps. Try a lower --strength.")
