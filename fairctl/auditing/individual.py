"""The part of an audit that needs features: individual metrics, proxies and the worst pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.auditing.consistency import Finish, prediction_consistency
from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.scores import alike, read_score
from fairctl.auditing.worst_pairs import write_worst_pairs
from fairctl.base.arrays import Bools, Floats, Ints, pick
from fairctl.base.errors import require
from fairctl.base.runner import Runner
from fairctl.metrics.individual import CONSTANT, Judged, PairMetrics
from fairctl.metrics.proxies import proxies
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.scored import Scored
from fairctl.models.rows import new_rows
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.points import Points
from fairctl.stats.estimate import UNIFORM, Estimate, undefined
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows, chosen_features, weighted_rows
from fairctl.tables.settings import FeatureSettings
from fairctl.tables.table import name_key


def described_rows(inputs: AuditInputs) -> FeatureRows:
    """The features of the audited rows: the model's own, or else those that were chosen."""
    settings, model, table = inputs.settings, inputs.model, inputs.table
    if model is None:
        columns = chosen_features(table, settings, inputs.roles, inputs.attributes, inputs.notes)
        return weighted_rows(columns, inputs.weights)
    # --categorical also says how controls are read.
    unused = [name for name in FeatureSettings.options() if name != "categorical" or not settings.control]
    settings.refuse("cannot be used with --model, which has its own", *unused)
    return new_rows(model.shapes, table.read_as(model.conventions), inputs.weights, inputs.notes)


@dataclass
class IndividualAudit:
    inputs: AuditInputs
    runner: Runner

    def __post_init__(self) -> None:
        inputs, settings, model = self.inputs, self.inputs.settings, self.inputs.model
        self.described = described_rows(inputs)
        weighted = self.described.with_weight()
        self.encoding = model.coordinates if model else Encoding.learn(weighted.columns, inputs.notes, weighted.weights)
        self.rows: Ints = np.flatnonzero(self.described.weights)
        self.counts, self.seed = weighted.counts, settings.seed
        self.matrix = self.encoding.matrix(weighted.columns, self.runner)
        points = Points.merge(self.matrix, weighted.weights, coded=self.encoding.coded)
        chosen = settings.fixed_delta or (model.delta if model else None)
        self.delta = chosen or automatic_delta(points.coordinates, np.random.default_rng(self.seed), coded=points.coded)
        self.judged = [Judged(s.scores[self.rows], pick(s.decisions, self.rows)) for s in inputs.scored.values()]
        self.pairs = PairMetrics(
            points,
            self.delta,
            self.judged,
            self.runner,
            features=[own.codes if isinstance(own, Categories) else own for own in weighted.columns.values()],
            counts=self.counts,
            classes=pick(inputs.last.classes, self.rows),
            labelled=pick(inputs.last.labelled, self.rows),
            baseline=pick(self._baseline_decisions(), self.rows),
            min_similarity=settings.min_similarity,
            exact=settings.exact,
            seed=self.seed,
        )

    def metrics(self) -> list[Metric]:
        inputs, found = self.inputs, []
        for column, (name, scored) in enumerate(inputs.scored.items()):
            found += placed(self.pairs.measure(column, inputs.settings.tau), name)
            for attribute, estimate in self._consistency(scored).items():
                found += placed({"prediction_consistency": estimate}, name, attribute)
        last = list(inputs.scored)[-1]
        # A paper model's distance includes the sensitive columns, which are no proxies of themselves.
        sensitive = set(map(name_key, inputs.groups))
        spans = {name: span for name, span in self.encoding.spans().items() if name_key(name) not in sensitive}
        weights = self.described.weights[self.rows]
        people = np.ones(len(self.rows)) if self.counts is None else self.counts
        for attribute, groups in inputs.groups.items():
            codes = groups.codes[self.rows]
            known = people * (codes < groups.known)
            together, each = proxies(self.matrix, spans, codes, known, weights, self.seed, coded=self.encoding.coded)
            found += placed({"proxy_auc": together}, last, attribute)
            for feature, estimate in each.items():
                found += placed({"proxy_feature_auc": estimate}, last, attribute, feature=feature)
        return found

    def write_worst_pairs(self) -> None:
        if (path := self.inputs.settings.worst_pairs) is not None:
            worst = self.pairs.worst_pairs(len(self.judged) - 1)
            write_worst_pairs(path, worst, self.rows, self.described.columns, self.inputs)

    @cached_property
    def _model_scores(self) -> Floats:
        assert self.inputs.model
        return self.inputs.model.scores(self.described.columns)

    def _baseline_decisions(self) -> Bools | None:
        inputs, column = self.inputs, self.inputs.settings.baseline
        thresholds = [scored.threshold for scored in inputs.scored.values() if scored.threshold is not None]
        if column:
            require(
                thresholds and inputs.last.classes is not None,
                "--baseline needs a --label with two classes, and a threshold.",
            )
            scores = read_score(inputs.table, column, inputs.settings.selected_values)
        elif inputs.model and inputs.model.kind == "probability" and thresholds and 0 <= thresholds[0] <= 1:
            scores = inputs.model.scores(self.described.columns, inputs.model.baseline)
        else:
            return None
        baseline, share = Scored(scores, inputs.last.weights), inputs.settings.approve
        if baseline.kind == "decision":
            return scores == 1
        if share is not None and len(baseline.distribution.values) > 1:
            return scores >= inputs.last.outcome.cut_off(baseline.distribution, share).threshold
        return scores >= thresholds[0]

    def _consistency(self, scored: Scored) -> dict[str, Estimate]:
        inputs, decisions = self.inputs, scored.decisions
        if not inputs.model or not inputs.groups or scored.threshold is None or decisions is None:
            return {}

        finish = None
        if not alike(scored.scores, self._model_scores):
            finish = self._through_repair()
            if finish is None or not alike(scored.scores, finish(self._model_scores, np.arange(len(decisions)), {})):
                reason = "not the model's own score; for a transported one, give the --transport that made it"
                return dict.fromkeys(inputs.groups, undefined(reason))
        if decisions.all() or not decisions.any():
            return dict.fromkeys(inputs.groups, undefined(UNIFORM if np.ptp(scored.scores) else CONSTANT))
        return prediction_consistency(
            inputs.model,
            self.described.columns,
            inputs.groups,
            self.described.weights,
            scored.threshold,
            self.seed,
            finish,
        )

    def _through_repair(self) -> Finish | None:
        """How the repair in --transport turns the model's scores into the final ones, for people with other groups."""
        from fairctl.repairs.transport.fitted import Transport

        repair, table = self.inputs.repair, self.inputs.table
        return repair.with_swapped_groups(table) if isinstance(repair, Transport) else None
