"""Figures that need the rows as well as the audit: lift, calibration and other cut-offs."""

import numpy as np

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.result import Audit
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.terms import FOUR_FIFTHS
from fairctl.base.arrays import Floats, Ints, rows_by_code
from fairctl.base.errors import quoted
from fairctl.metrics.curves import by_band, lowest_ratios
from fairctl.metrics.scored import Scored
from fairctl.reporting.chapters.attribute import largest_groups
from fairctl.reporting.charts import Chart, Lines, Series
from fairctl.tables.columns.groups import group_label

MOST_CURVES = 6
CURVE_ROWS = 10
"""A curve, or a point of one, from fewer rows than this would show individuals."""
BANDS, GROUP_BANDS = 10, 5


def members_of(inputs: AuditInputs, attribute: str) -> dict[str, Ints]:
    """Each group's rows that have weight."""
    groups, weights = inputs.groups[attribute], inputs.last.weights
    members = zip(groups.names, rows_by_code(groups.codes, len(groups.names)), strict=True)
    weighted = {group_label(name): rows if weights is None else rows[weights[rows] > 0] for name, rows in members}
    return {name: rows for name, rows in weighted.items() if len(rows)}


def curve_groups(audit: Audit, attribute: str, members: dict[str, Ints]) -> tuple[dict[str, Ints], str]:
    """The few groups that get a curve each, and a remark for the caption if some do not."""
    shown = {
        g: members[g] for g in largest_groups(audit, attribute, MOST_CURVES) if len(members.get(g, ())) >= CURVE_ROWS
    }
    return shown, "" if len(shown) == len(members) else f" {len(shown)} of {len(members):,} groups are shown."


def lift_charts(inputs: AuditInputs, audit: Audit) -> list[Chart]:
    charts = []
    for score, scored in _predictions(inputs, audit).items():
        bands = by_band(scored, scored.distribution, BANDS, CURVE_ROWS)
        if len(bands.expected) > 1:
            steps = np.arange(len(bands.expected), dtype=float)
            series = {"actual": (steps, bands.actual), "expected": (steps, bands.expected)}
            labels = [str(band + 1) for band in bands.positions.tolist()]
            across = f"tenth of {score}, lowest first"
            drawing = Lines({"": series}, across, _outcome(audit), markers=True, x_labels=labels)
            caption = (
                f"Bands of equal {'exposure' if audit.exposure else 'size'}. The steeper the actual line, the better "
                "the scores tell people apart. Where the lines meet, the scores are right on average."
            )
            charts.append(Chart(f"lift-{score}", f"Lift of {score}", caption, drawing))
    return charts


def group_charts(inputs: AuditInputs, audit: Audit, attribute: str) -> list[Chart]:
    members = members_of(inputs, attribute)
    return _by_band(inputs, audit, attribute, members) + _over_thresholds(inputs, audit, attribute, members)


def _outcome(audit: Audit) -> str:
    if audit.positive is not None:
        return f"share with {audit.label} {quoted(audit.positive)}"
    return f"{audit.label} per unit of {audit.exposure}" if audit.exposure else f"mean {audit.label}"


def _predictions(inputs: AuditInputs, audit: Audit) -> dict[str, Scored]:
    """The scores that are on their label's scale."""
    return {
        score: scored
        for score, scored in inputs.scored.items()
        if scored.kind != "decision" and audit.value("actual_to_expected", score=score) is not None
    }


def _by_band(inputs: AuditInputs, audit: Audit, attribute: str, members: dict[str, Ints]) -> list[Chart]:
    charts = []
    shown, remark = curve_groups(audit, attribute, members)
    for score, scored in _predictions(inputs, audit).items():
        count = BANDS if scored.kind == "probability" else GROUP_BANDS
        each = {g: by_band(scored.take(rows), scored.distribution, count, CURVE_ROWS) for g, rows in shown.items()}
        each = {group: bands for group, bands in each.items() if len(bands.expected) > 1}
        if each and scored.kind == "probability":
            series = {group: (bands.expected, bands.actual) for group, bands in each.items()}
            caption = f"Outcomes against scores, by tenths of all scores. On the grey line, the two agree.{remark}"
            drawing = Lines({"": series}, f"mean {score}", _outcome(audit), diagonal=True, markers=True)
            charts.append(Chart(f"calibration-{attribute}-{score}", f"Calibration of {score}", caption, drawing))
        elif each:
            series = {group: (bands.expected, bands.actual_to_expected) for group, bands in each.items()}
            ends = {group: bands.bounds for group, bands in each.items()}
            caption = (
                "By fifths of all scores, with approximate 95% intervals. A group whose line lies below another's "
                f"has smaller outcomes at the same score.{remark}"
            )
            drawing = Lines({"": series}, f"mean {score}", "actual over expected", 1.0, markers=True, bands=ends)
            charts.append(
                Chart(f"bands-{attribute}-{score}", f"Actual over expected, by band of {score}", caption, drawing)
            )
    return charts


def _over_thresholds(inputs: AuditInputs, audit: Audit, attribute: str, members: dict[str, Ints]) -> list[Chart]:
    ranked = Compared(audit, attribute, audit.scores[0]).ranked()
    groups = [members[group] for group in ranked if len(members[group]) >= CURVE_ROWS]
    if len(groups) < 2 or audit.rows < 4 * CURVE_ROWS:
        return []
    series: Series = {}
    cut_offs = {}
    for score, scored in inputs.scored.items():
        low, high = scored.distribution.quantile(np.array([0.03, 0.97]))
        if scored.threshold is not None and low < high and len(scored.distribution.values) > 2:
            thresholds: Floats = np.linspace(low, high, 48)
            each = [scored.take(rows).distribution for rows in groups]
            series[score] = (thresholds, lowest_ratios(each, thresholds, scored.outcome))
            cut_offs[f"cut-off {scored.threshold:g}"] = scored.threshold
    caption = "The lowest group's favourable rate over the highest, at each cut-off. The grey line is four-fifths."
    caption += f" Groups under {CURVE_ROWS} rows are left out." if len(groups) < len(ranked) else ""
    drawing = Lines({"": series}, "cut-off", "impact ratio", level=FOUR_FIFTHS, x_guides=cut_offs)
    return [Chart(f"thresholds-{attribute}", "Would another cut-off help?", caption, drawing)] if series else []
