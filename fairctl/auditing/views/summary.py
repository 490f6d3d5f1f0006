"""One compact table for each attribute, in the terms that suit the score."""

from collections.abc import Sequence

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.cells import ARROW, chained, group_table
from fairctl.auditing.views.gaps import Compared
from fairctl.base.errors import quoted
from fairctl.render.layout import Section

HEADINGS = {
    "favourable_rate": "favourable",
    "impact_ratio": "impact_ratio",
    "impact_ratio_weighted": "weighted ratio",
    "opportunity_rate": "opportunity",
    "mean": "mean",
    "mean_gap": "gap",
    "percent_gap": "gap %",
    "adjusted_gap": "adjusted gap",
    "adjusted_percent_gap": "adjusted %",
    "actual_to_expected": "A/E",
    "labelled_share": "labelled",
}
LEGEND = {
    "favourable": "the share with the favourable decision",
    "opportunity": "the favourable rate of those whose true outcome is the good one",
    "adjusted %": "from a fit of the logarithm, so it can differ from the adjusted gap's share of the mean",
    "A/E": "actual over expected",
    "w1": "the mean distance between a group's scores and everyone's, for the furthest group",
    "labelled": "the share whose outcome is known; error rates miss anyone wrongly turned down among the rest",
}


def summary_table(audit: AuditFindings, attribute: str, most: int, scores: Sequence[str] | None = None) -> Section:
    each = [Compared(audit, attribute, score) for score in scores or audit.scores]
    groups = telling_groups(each[-1], most)
    wanted = {one.score: _columns(one, alone=len(each) == 1) for one in each}
    columns = {}
    for name, heading in HEADINGS.items():
        # A price and a decision are not judged by the same figures.
        if judged := [one for one in each if name in wanted[one.score]]:
            metrics = [[one.get(name, group) for group in groups] for one in judged]
            of = f" of {judged[0].score}" if len(judged) == 1 < len(each) else ""
            columns[heading + of] = chained(metrics, intervals=wanted[judged[-1].score][name])
    title = f"By {attribute}" + (f": {ARROW.join(one.score for one in each)}" if audit.scores[1:] else "")
    worst = each[-1].worst(each[-1].measure)
    title += f", against {quoted(worst.versus)}" if worst and len(each) == 1 else ""
    table = group_table(audit, title, attribute, groups, columns)
    adjusted = each[-1].worst(each[-1].adjusted)
    if adjusted and (other := each[-1].other_reference(adjusted)):
        table.lines.append(f"Gaps are against {quoted(other)}, since the most favoured group is very small.")
    if left_out := [row for row in table.rows if row[0] in audit.left_out.get(attribute, [])]:
        for row in left_out:
            row[0] += " †"
        table.lines.append("† under --min-share, so left out of the findings and limits.")
    if rest := len(audit.groups[attribute]) - len(groups):
        table.lines.append(f"{rest:,} more groups lie between these, or are not compared. audit --detail shows all.")
    return table


def _columns(compared: Compared, *, alone: bool) -> dict[str, bool]:
    """The metrics to show, and whether each has room for its interval."""
    controlled = compared.has(compared.adjusted)
    columns = {compared.level: False, compared.measure: not controlled}
    if controlled:
        columns |= {"mean_gap": False, "adjusted_gap": False} if alone else {}
        columns |= {"actual_to_expected": False} if alone and not compared.decided else {}
        columns[compared.adjusted] = True
    elif alone and compared.decided:
        inferred = compared.has("impact_ratio_weighted")
        columns["impact_ratio_weighted" if inferred else "opportunity_rate"] = False
    elif alone:
        columns = {"mean_gap": False, "actual_to_expected": False} | columns
    return columns | ({"labelled_share": False} if alone else {})


def telling_groups(compared: Compared, most: int) -> list[str]:
    """All groups or, of too many, the least favoured, the most favoured and the reference, in their usual order."""
    groups, ranked = compared.audit.groups[compared.attribute], compared.ranked()
    by_priority = [*ranked[-1:], compared.audit.references.get(compared.attribute), *ranked, *groups]
    kept = set(list(dict.fromkeys(filter(None, by_priority)))[:most])
    return [group for group in groups if group in kept]


def headline_gaps(audit: AuditFindings, attribute: str) -> list[str]:
    """One line, with the figures that the table's columns do not give."""
    names = ["equal_opportunity_gap", "w1" if audit.columns[audit.scores[-1]].kind != "decision" else "parity_gap"]
    if audit.value("adjusted_odds_ratio", attribute) is not None:
        names = ["odds_ratio", "adjusted_odds_ratio"]
    figures = []
    for name in names:
        found = [audit.get(name, attribute, score=score) for score in audit.scores]
        if any(metric and metric.value is not None for metric in found):
            figures.append(f"{name} {chained([[metric] for metric in found], intervals=len(found) == 1)[0]}")
    return [", ".join(figures)] if figures else []


def legend(tables: Sequence[Section], *skipped: str) -> str:
    shown = {heading for table in tables for heading in table.header} - {*skipped}
    shown |= {"w1" for table in tables for line in table.lines if "w1" in line.split()}
    return " ".join(f"{heading}: {meaning}." for heading, meaning in LEGEND.items() if heading in shown)
