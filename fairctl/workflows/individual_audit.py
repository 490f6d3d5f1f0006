"""The part of an audit that needs features: individual metrics, proxies and the worst pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.arrays import Bools, Floats, Ints, pick
from fairctl.errors import refuse_options, require
from fairctl.individual.bandwidth import automatic_delta
from fairctl.individual.points import Points
from fairctl.metrics.estimate import UNIFORM, Estimate, undefined
from fairctl.metrics.individual import CONSTANT, Judged, PairMetrics
from fairctl.metrics.performance import Scored
from fairctl.metrics.proxies import proxies
from fairctl.results import Metric, placed
from fairctl.runner import Runner
from fairctl.tables.draws import draws_for
from fairctl.tables.table import name_key
from fairctl.transport.schemes import Passage, draws_of
from fairctl.workflows.options import given
from fairctl.workflows.people import (
    People,
    chosen_features,
    model_outputs,
    people_for,
    similarity_encoding,
    weights_or_ones,
)
from fairctl.workflows.subject import Subject, read_score
from fairctl.workflows.swapping import Donors, Finish, prediction_consistency
from fairctl.workflows.worst_pairs import write_worst_pairs


@dataclass
class IndividualAudit:
    subject: Subject
    runner: Runner

    def __post_init__(self) -> None:
        subject, options, model = self.subject, self.subject.options, self.subject.model
        table, weight = subject.table, options.get("weight")
        if model:
            refuse_options(
                "cannot be used with --model, which has its own",
                **{name: options.get(name) for name in ("features", "ignore", "categorical")},
            )
            self.people = people_for(model.encoding, table, weight, subject.notes)
        else:
            roles = [
                subject.label,
                weight,
                options.get("exposure"),
                options.get("id"),
                options.get("baseline"),
                *subject.scored,
            ]
            roles += model_outputs(table)
            self.people = People(
                chosen_features(table, options, roles, subject.attributes, subject.notes),
                weights_or_ones(table, weight),
            )
        weighted = self.people.with_weight()
        self.encoding = model.distance_encoding if model else similarity_encoding(weighted.columns, subject.notes)
        self.rows: Ints = np.flatnonzero(self.people.weights)
        self.seed = options.get("seed") or 0
        self.matrix = self.encoding.matrix(weighted.columns, self.runner)
        points = Points.merge(self.matrix, weighted.weights)
        chosen = options.get("delta") or (model.delta if model else None)
        self.delta = chosen or automatic_delta(points.coordinates, np.random.default_rng(self.seed))
        self.judged = [Judged(s.scores[self.rows], pick(s.decisions, self.rows)) for s in subject.scored.values()]
        self.pairs = PairMetrics(
            points,
            self.delta,
            self.judged,
            self.runner,
            classes=pick(subject.last.classes, self.rows),
            baseline=pick(self._baseline_decisions(), self.rows),
            min_similarity=options.get("min_similarity") or 0.0,
            exact=bool(options.get("exact")),
            seed=self.seed,
        )

    def metrics(self) -> list[Metric]:
        subject, found = self.subject, []
        for column, (name, scored) in enumerate(subject.scored.items()):
            found += placed(self.pairs.measure(column, given(subject.options.get("tau"), 1.0)), name)
            for attribute, estimate in self._consistency(scored).items():
                found += placed({"prediction_consistency": estimate}, name, attribute)
        last = list(subject.scored)[-1]
        # A paper model's distance includes the sensitive columns, which are no proxies of themselves.
        sensitive = set(map(name_key, subject.groups))
        spans = {name: span for name, span in self.encoding.spans().items() if name_key(name) not in sensitive}
        for attribute, groups in subject.groups.items():
            codes = groups.codes[self.rows]
            known = np.flatnonzero(codes < groups.known)
            together, each = proxies(self.matrix, spans, known, codes, self.seed)
            found += placed({"proxy_auc": together}, last, attribute)
            for feature, estimate in each.items():
                found += placed({"proxy_feature_auc": estimate}, last, attribute, feature)
        return found

    def write_worst_pairs(self) -> None:
        if (path := self.subject.options.get("worst_pairs")) is not None:
            worst = self.pairs.worst_pairs(len(self.judged) - 1)
            write_worst_pairs(path, worst, self.rows, self.people.columns, self.subject)

    @cached_property
    def _model_scores(self) -> Floats:
        assert self.subject.model
        return self.subject.model.scores(self.people.columns)

    def _baseline_decisions(self) -> Bools | None:
        subject, column = self.subject, self.subject.options.get("baseline")
        thresholds = [scored.threshold for scored in subject.scored.values() if scored.threshold is not None]
        if column:
            require(
                thresholds and subject.last.classes is not None,
                "--baseline needs a --label with two classes, and a threshold.",
            )
            return read_score(subject.table, column, subject.options.get("selected")) >= thresholds[0]
        if subject.model and thresholds and 0 <= thresholds[0] <= 1:
            return subject.model.scores(self.people.columns, subject.model.baseline) >= thresholds[0]
        return None

    def _consistency(self, scored: Scored) -> dict[str, Estimate]:
        subject, decisions = self.subject, scored.decisions
        if not subject.model or not subject.groups or scored.threshold is None or decisions is None:
            return {}

        def matches(scores: Floats) -> bool:
            return np.allclose(scored.scores, scores, rtol=0, atol=1e-4)

        finish = None
        if not matches(self._model_scores):
            finish = self._through_transport()
            if finish is None or not matches(finish(self._model_scores, np.arange(len(decisions)), {})):
                reason = "not the model's own score; for a mitigated one, give the --transport that made it"
                return dict.fromkeys(subject.groups, undefined(reason))
        if decisions.all() or not decisions.any():
            return dict.fromkeys(subject.groups, undefined(UNIFORM if np.ptp(scored.scores) else CONSTANT))
        return prediction_consistency(
            subject.model, self.people.columns, subject.groups, self.people.weights, scored.threshold, self.seed, finish
        )

    def _through_transport(self) -> Finish | None:
        transport, table = self.subject.transport, self.subject.table
        if transport is None:
            return None
        levels = {name_key(attribute.column): attribute.match(table) for attribute in transport.attributes}
        draws = draws_for(table, transport.id, transport.seed)

        def finish(scores: Floats, rows: Ints, donors: Donors) -> Floats:
            swapped = [codes[donors.get(key, rows)] for key, codes in levels.items()]
            return Passage(transport.chain, scores, swapped, draws_of(draws, rows)).after(len(levels))

        return finish
