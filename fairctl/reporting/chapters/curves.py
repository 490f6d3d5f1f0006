"""Figures that need the rows as well as the audit: calibration, thresholds and similar pairs."""

from typing import TYPE_CHECKING

import numpy as np

from fairctl.auditing.groupings import references
from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.result import Audit
from fairctl.auditing.views.sentences import FOUR_FIFTHS
from fairctl.base.arrays import Ints, rows_by_code
from fairctl.metrics.curves import gap_by_distance, impact_ratios
from fairctl.metrics.performance import calibration
from fairctl.reporting.chapters.findings import largest_groups
from fairctl.reporting.charts import Chart, Lines, Series
from fairctl.tables.columns.groups import UNKNOWN, group_label

if TYPE_CHECKING:
    from fairctl.auditing.individual import IndividualAudit

MOST_CURVES = 6
LEAST_ROWS = 10
"""A curve through fewer rows than this would show individuals."""


def members_of(inputs: AuditInputs, attribute: str) -> dict[str, Ints]:
    """Each group's rows that have weight."""
    groups, weights = inputs.groups[attribute], inputs.last.weights
    members = zip(groups.names, rows_by_code(groups.codes, len(groups.names)), strict=True)
    weighted = {group_label(name): rows if weights is None else rows[weights[rows] > 0] for name, rows in members}
    return {name: rows for name, rows in weighted.items() if len(rows)}


def curve_groups(audit: Audit, attribute: str, members: dict[str, Ints]) -> tuple[dict[str, Ints], str]:
    """The few groups that get a curve each, and a remark for the caption if some do not."""
    shown = {
        g: members[g] for g in largest_groups(audit, attribute, MOST_CURVES) if len(members.get(g, ())) >= LEAST_ROWS
    }
    return shown, "" if len(shown) == len(members) else f" {len(shown)} of {len(members):,} groups are shown."


def group_charts(inputs: AuditInputs, audit: Audit, attribute: str) -> list[Chart]:
    members = members_of(inputs, attribute)
    return _calibration(inputs, audit, attribute, members) + _over_thresholds(inputs, audit, attribute, members)


def _calibration(inputs: AuditInputs, audit: Audit, attribute: str, members: dict[str, Ints]) -> list[Chart]:
    charts = []
    shown, remark = curve_groups(audit, attribute, members)
    for score, scored in inputs.scored.items():
        if audit.get("calibration_error", score=score) is None:
            continue
        series: Series = {}
        for group, rows in shown.items():
            own = scored.take(rows)
            shares, expected, observed = calibration(own.distribution, own.positives(), scored.distribution)
            enough = shares * len(rows) >= LEAST_ROWS
            series |= {group: (expected[enough], observed[enough])} if enough.sum() > 1 else {}
        if series:
            caption = (
                "Outcomes against scores, by tenths of all scores. On the grey line, "
                f"a score means what it says.{remark}"
            )
            drawing = Lines({"": series}, f"mean {score}", "share with a positive outcome", diagonal=True, markers=True)
            charts.append(Chart(f"calibration-{attribute}-{score}", f"Calibration of {score}", caption, drawing))
    return charts


def _over_thresholds(inputs: AuditInputs, audit: Audit, attribute: str, members: dict[str, Ints]) -> list[Chart]:
    compared = [group for group in members if group not in (UNKNOWN, *audit.left_out.get(attribute, []))]
    if len(compared) < 2 or audit.rows < 4 * LEAST_ROWS:
        return []
    reference = references(inputs.settings.reference, inputs.groups).get(attribute)
    series: Series = {}
    for score, scored in inputs.scored.items():
        low, high = scored.distribution.quantile(np.array([0.03, 0.97]))
        if low < high and len(scored.distribution.values) > 2:
            thresholds = np.linspace(low, high, 48)
            groups = [scored.take(members[group]).distribution for group in compared]
            position = None if reference is None else compared.index(reference)
            series[score] = (
                thresholds,
                impact_ratios(groups, thresholds, low_is_favourable=scored.low_is_favourable, reference=position),
            )
    caption = "The lowest group's impact ratio if the cut-off were moved. The grey line is four-fifths."
    drawing = Lines({"": series}, "threshold", "impact ratio", level=FOUR_FIFTHS)
    return [Chart(f"thresholds-{attribute}", "Would another threshold help?", caption, drawing)] if series else []


def gap_charts(inputs: AuditInputs, individual: "IndividualAudit") -> list[Chart]:
    series: Series = {}
    for score, judged in zip(inputs.scored, individual.judged, strict=True):
        distance, mean, high = gap_by_distance(individual.pairs.some_pairs, judged.scores)
        series |= (
            {f"{score}, mean": (distance, mean), f"{score}, 95th percentile": (distance, high)}
            if len(distance) > 1
            else {}
        )
    caption = "Pairs of people, from the most alike on the left. A fair model starts near zero and rises gently."
    drawing = Lines({"": series}, "distance between two people", "gap between their scores", markers=True)
    return [Chart("score-gap", "Score gap against distance", caption, drawing)] if series else []
