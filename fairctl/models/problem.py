"""From labelled rows to a Model. `train` does this once, and `compare` once per fold."""

from dataclasses import replace

import numpy as np

from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.engine.laplacian import Links
from fairctl.models.engine.regression import effective_rows
from fairctl.models.figures import group_changes, performance
from fairctl.models.history import Run
from fairctl.models.model import Model
from fairctl.models.plain import plain_regression
from fairctl.models.plan import Plan
from fairctl.models.procedure import Procedure
from fairctl.models.shift import covariate_shift, pooled
from fairctl.models.structure import Structure
from fairctl.tables.columns.feature_rows import FeatureRows
from fairctl.tables.columns.features import take_rows

LITTLE_OVERLAP = 0.2
LEAK = 0.9999


class Problem:
    """Labelled rows, ready for any penalty. With `shifted_to`, they are weighted toward those rows."""

    def __init__(
        self,
        source: FeatureRows,
        structure: Structure,
        plan: Plan,
        procedure: Procedure,
        runner: Runner,
        notes: Notes,
        shifted_to: FeatureRows | None = None,
    ) -> None:
        require(np.ptp(source.outcomes), f"Too few rows: a fold has one value of {quoted(plan.label)} only.")
        self.plan, self._structure, self._procedure = plan, structure, procedure
        self._runner, self._notes, self._source = runner, notes, source
        self.rows = source if shifted_to is None else self._reweighted(shifted_to)
        self.regression = plain_regression(structure, self.rows, plan, runner, notes)

    def links(self, target: FeatureRows | None = None) -> tuple[Links, float]:
        """The graph over the source rows and any of a target, and its δ."""
        rows, predictor = self._source if target is None else pooled(self._source, target), self.regression.predictor
        near = self._procedure.neighbourhood(self._structure.coordinates, rows, self.plan.linking, self._runner)
        if target is None:
            return near.links(predictor), near.delta
        design = self.regression.shapes.design(take_rows(rows.columns, near.rows), self._runner)
        return Links(near.graph, replace(predictor, design=design)), near.delta

    def model(self, plan: Plan, links: Links, delta: float) -> Model:
        regression, rows, notes = self.regression, self.rows, self._notes
        trained = self._procedure.train(regression, links, rows, plan, notes)
        self._procedure.remark(trained.converged, len(trained.history) - 1, notes)
        thetas = (trained.baseline, trained.state.coefficients)
        scores = [plan.family.mean(regression.predictor.linear(theta)) for theta in thetas]
        before, after = (
            performance(plan.family, own, rows.outcomes, rows.weights) | {"roughness": links.roughness(theta)}
            for theta, own in zip(thetas, scores, strict=True)
        )
        if (before.get("auc") or before.get("deviance_explained") or 0) > LEAK:
            notes.warn("The features predict the label almost perfectly. If one of them leaks it, use --ignore.")
        return Model(
            label=plan.label,
            positive=plan.positive,
            family=plan.family,
            exposure=plan.exposure,
            favourable=plan.outcome.favourable,
            sensitive=plan.sensitive,
            averaged=[term.name for term in self._structure.averaged],
            conventions=plan.conventions,
            method=plan.method,
            paper=self._procedure.IS_PAPER,
            delta=delta,
            shapes=regression.shapes,
            coordinates=self._structure.coordinates,
            coefficients=trained.state.coefficients,
            baseline=trained.baseline,
            trained=trained.state,
            parity=trained.parity,
            training=Run(
                rows=rows.people,
                strength=plan.strength,
                sampled=links.graph.sampled,
                converged=trained.converged,
                before=before,
                after=after,
                history=trained.history,
                seed=plan.linking.seed,
                groups=group_changes(plan.family, plan.outcome, scores[0], scores[1], rows),
                where=plan.where,
            ),
            effective_rows=None if rows is self._source else regression.effective_rows,
            notes=notes,
        )

    def _reweighted(self, target: FeatureRows) -> FeatureRows:
        source = self._source
        shift = covariate_shift(self._structure.shapes, pooled(source, target), self._runner, linear=self.plan.linear)
        rows = replace(source, weights=source.weights * shift.weights)
        size = effective_rows(rows.weights, rows.counts)
        if shift.overlap < LITTLE_OVERLAP or size < 0.05 * rows.people:
            self._notes.warn(
                f"Source and target barely overlap (about {shift.overlap:.0%}; effective sample size "
                f"{size:,.0f} of {rows.people:,}). Weights cannot make up for missing kinds of rows."
            )
        return rows
