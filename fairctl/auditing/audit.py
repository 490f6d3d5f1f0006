"""Auditing any model's scores, amounts or decisions, and checking them against limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from fairctl.auditing.gate import Gate
from fairctl.auditing.groupings import groupings
from fairctl.auditing.inputs import AuditInputs, read_inputs
from fairctl.auditing.measuring import Measured, Measurer
from fairctl.auditing.remarks import note_left_out, remark_on
from fairctl.auditing.result import Audit
from fairctl.auditing.review.metrics import Review
from fairctl.auditing.settings import AuditSettings
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.disparity import GAPS, RATIOS
from fairctl.metrics.outcome import CutOff
from fairctl.metrics.record import Metric
from fairctl.stats.estimate import undefined
from fairctl.tables.io.source import Data

if TYPE_CHECKING:
    from fairctl.auditing.individual import IndividualAudit

QUARTILES = (0.25, 0.5, 0.75)


@dataclass
class AuditRun:
    findings: Audit
    inputs: AuditInputs
    individual: "IndividualAudit | None"

    def write_worst_pairs(self) -> None:
        if self.individual:
            self.individual.write_worst_pairs()


def audit(data: Data, settings: AuditSettings) -> Audit:
    with settings.running() as runner:
        run = run_audit(data, settings, runner)
        run.write_worst_pairs()
        return run.findings


def run_audit(data: Data, settings: AuditSettings, runner: Runner) -> AuditRun:
    """The whole audit, with no file written."""
    if settings.policy is not None:
        from fairctl.auditing.policy import with_policy

        settings = with_policy(settings)
    gate = Gate(settings)
    inputs = read_inputs(data, settings)
    individual = None
    if inputs.model or inputs.settings.features:
        from fairctl.auditing.individual import IndividualAudit

        individual = IndividualAudit(inputs, runner)
    return AuditRun(_audited(inputs, individual, gate, runner), inputs, individual)


def _audited(inputs: AuditInputs, individual: "IndividualAudit | None", gate: Gate, runner: Runner) -> Audit:
    measurer = Measurer(groupings(inputs.groups), inputs.references, inputs.settings.min_share, runner)
    review = Review(inputs)
    metrics: list[Metric] = []
    for name, scored in inputs.scored.items():
        for measured in measurer.measure(name, scored, inputs.segments):
            if measured.segment is None:
                whole = measured
                remark_on(whole, inputs)
            if inputs.review.memberships:
                measured.overall.estimates["unfairness"] = undefined("w1 is not estimated for inferred groups")
            metrics += measured.metrics() + review.metrics(measured)
            measured.scored.release()
    if individual:
        metrics += individual.metrics()
    elif not inputs.groups and not inputs.review.memberships:
        inputs.notes.warn("No --sensitive, --model or --features was given, so no fairness metric was computed.")
    findings = _findings(inputs, whole, review, metrics, individual.delta if individual else None)
    for attribute, names in findings.left_out.items():
        note_left_out(attribute, names, inputs.notes)
    gate.judge(findings, inputs.notes, partial(_at_quartiles, whole, review))
    return findings


def _at_quartiles(
    whole: Measured, review: Review, names: list[str], attributes: list[str]
) -> Iterator[tuple[CutOff, list[Metric]]]:
    scored, known = whole.scored, {split.grouping.name for split in whole.splits}
    # A review fits regressions, so it is repeated only if a limit needs it.
    reviewed = set(names) - {*RATIOS, *GAPS} or set(attributes) - known
    for cut_off in dict.fromkeys(scored.outcome.cut_off(scored.distribution, share) for share in QUARTILES):
        measured = whole.at_threshold(cut_off.threshold, attributes)
        yield cut_off, measured.metrics() + (review.metrics(measured, Notes()) if reviewed else [])


def _findings(inputs: AuditInputs, last: Measured, review: Review, metrics: list[Metric], delta: float | None) -> Audit:
    settings, segments = inputs.settings, inputs.segments
    small = {split.grouping.name: [g.name for g in split.groups if g.known and not g.compared] for split in last.splits}
    return Audit(
        rows=inputs.table.rows,
        people=last.scored.people,
        input=inputs.table.origin.name,
        where=list(settings.where),
        label=inputs.label,
        positive=inputs.positive,
        weight=None if inputs.weights.sampling is None else settings.weight,
        count=None if inputs.weights.counts is None else settings.count,
        exposure=settings.exposure,
        columns=inputs.columns,
        thresholds={name: scored.threshold for name, scored in inputs.scored.items()},
        approve=settings.approve,
        selected=list(map(str, settings.selected_values)),
        favourable=settings.favourable,
        references=inputs.references,
        by=segments.columns if segments else [],
        period=segments.period if segments else None,
        controls=list(inputs.review.controls),
        inferred=[groups.attribute for groups in inputs.review.memberships],
        intersections=[split.grouping.name for split in last.splits if split.grouping.parts[1:]] + review.intersections,
        family=review.family.name if review.family else None,
        left_out={attribute: names for attribute, names in (small | review.left_out).items() if names},
        min_share=settings.min_share,
        delta=delta,
        seed=settings.seed,
        metrics=metrics,
        notes=inputs.notes,
    )
