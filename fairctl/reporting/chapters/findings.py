"""The chapters of a report that need only an audit's metrics."""

from itertools import combinations

import numpy as np

from fairctl.auditing.result import Audit
from fairctl.auditing.views.sentences import FOUR_FIFTHS, ratio_of
from fairctl.auditing.views.tables import MOST_GROUPS, group_tables, side_by_side
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.render.layout import Section
from fairctl.reporting.charts import Chart, Dots, HeatMap, Part
from fairctl.tables.columns.groups import UNKNOWN, joined

HEAT_MAP_COLUMNS = 7
MOST_INTERSECTIONS = 7
_COLUMNS = {
    "selected": "the share at or above the threshold",
    "ratio": "the favourable rate over the comparison group's",
    "scoring ratio": "the share on the favourable side of the median, over the comparison group's",
    "tpr": "the share of positives selected",
    "fpr": "the share of negatives selected",
    "A/E": "actual over expected",
}


def _in_section(section: str) -> list[str]:
    return [name for name, definition in CATALOGUE.items() if definition.section == section]


def performance_part(audit: Audit) -> Part:
    names = [*_in_section("performance"), "mean", "selection_rate", "tpr", "fpr", "actual_to_expected", "unfairness"]
    part = Part("Overall", tables=[side_by_side(audit, "", [(name, None) for name in names])])
    part.left_out += (
        [] if audit.label else ["Accuracy, error rates and calibration need the true outcome: add --label."]
    )
    part.left_out += [] if audit.groups else ["Group comparisons and the cost of a repair need --sensitive."]
    part.left_out += [] if None not in audit.thresholds.values() else ["Decision rates need --threshold."]
    return part


def largest_groups(audit: Audit, attribute: str, most: int) -> list[str]:
    """In their usual order. The worst-treated group is never dropped for being small."""
    groups = [group for group in audit.groups[attribute] if audit.get("mean", attribute, group)]
    ratio = ratio_of(audit, attribute, audit.scores[0])
    named = {ratio.worst, ratio.versus} if ratio else set()
    kept = set(
        sorted(groups, key=lambda group: (group not in named, -(audit.value("count", attribute, group) or 0)))[:most]
    )
    return [group for group in groups if group in kept]


def attribute_part(audit: Audit, attribute: str) -> Part:
    groups = largest_groups(audit, attribute, MOST_GROUPS)
    part = Part(f"By {attribute}")
    if len(groups) < len(audit.groups[attribute]):
        part.intro = (
            f"Figures show {len(groups)} of {len(audit.groups[attribute]):,} groups: the largest, "
            "and the least and most favoured."
        )

    def dots(metric: str, axis: str, guides: dict[str, float], *, percent: bool = True) -> Dots:
        return Dots(
            groups,
            {s: [audit.get(metric, attribute, g, score=s) for g in groups] for s in audit.scores},
            axis,
            guides,
            percent,
        )

    decided = audit.get("impact_ratio", attribute) is not None
    rate, axis = (
        ("favourable_rate", "gets the favourable decision")
        if decided
        else ("scoring_rate", "on the favourable side of the median")
    )
    guides = {}
    for score in audit.scores:
        ratio = audit.get("impact_ratio" if decided else "scoring_ratio", attribute, score=score)
        if ratio and ratio.value is not None:
            name = "four-fifths line" + (f", {score}" if audit.scores[1:] else "")
            guides[name] = FOUR_FIFTHS * (audit.value(rate, attribute, ratio.versus, score=score) or 0)
    caption = (
        "A dot left of the dashed line is under four-fifths of the comparison group's rate. Bars are 95% intervals."
    )
    if any(audit.value(rate, attribute, group) for group in groups):
        part.charts.append(
            Chart(f"rates-{attribute}", "Who gets the favourable outcome", caption, dots(rate, axis, guides))
        )
    if not decided or not guides:
        part.charts.append(
            Chart(
                f"means-{attribute}",
                "Mean score",
                "Bars are 95% intervals.",
                dots("mean", "mean score", {}, percent=False),
            )
        )
    if audit.value("tpr"):
        caption = "Of the people whose outcome is positive, the share that the decision selects."
        part.charts.append(
            Chart(f"recall-{attribute}", "Who is recognised", caption, dots("tpr", "true positive rate", {}))
        )
    if audit.value("actual_to_expected"):
        caption = "At 1, a group's outcomes add up to its scores. Above 1 the scores are too low, and below 1 too high."
        drawing = dots("actual_to_expected", "actual over expected", {"": 1.0}, percent=False)
        part.charts.append(
            Chart(f"actual-to-expected-{attribute}", "Whose scores are too high or too low", caption, drawing)
        )
    part.tables.append(_disparity_table(audit, attribute))
    for score in audit.scores:
        part.tables += group_tables(audit, score, attribute, audit.groups[attribute], detail=False)
    shown = [f"{name}: {meaning}" for name, meaning in _COLUMNS.items() if name in part.tables[-1].header]
    part.tables[-1].lines += [f"{'; '.join(shown)}."] if shown else []
    return part


def _disparity_table(audit: Audit, attribute: str) -> Section:
    return side_by_side(
        audit,
        f"Gaps and ratios by {attribute}",
        [(name, attribute) for name in _in_section("disparity")],
        name_attributes=False,
    )


def intersection_part(audit: Audit) -> Part:
    part = Part("Intersections")
    if not audit.intersections:
        part.left_out.append("The heat map of intersections needs two attributes in --sensitive.")
        return part
    part.intro = (
        "A model can treat each attribute's groups alike and still disfavour a combination. "
        "Small cells are noisy: check their intervals in the tables."
    )
    for first, second in (
        (a, b) for a, b in combinations(audit.attributes, 2) if f"{a}*{b}" in audit.intersections[:MOST_INTERSECTIONS]
    ):
        for score in audit.scores:
            part.charts += _heat_map(audit, score, first, second)
    for name in audit.intersections[:MOST_INTERSECTIONS]:
        part.tables += group_tables(audit, audit.scores[-1], name, audit.groups[name], detail=False)
    if audit.intersections[MOST_INTERSECTIONS:]:
        part.left_out.append(f"Only the first {MOST_INTERSECTIONS} intersections are shown. `fairctl audit` has all.")
    return part


def _heat_map(audit: Audit, score: str, first: str, second: str) -> list[Chart]:
    name = f"{first}*{second}"
    ratio = ratio_of(audit, name, score)
    if ratio is None or ratio.value is None:
        return []
    across = min(first, second, key=lambda attribute: len(audit.groups[attribute]))
    down = second if across == first else first
    rows, columns = (
        [g for g in largest_groups(audit, a, most) if g != UNKNOWN]
        for a, most in ((down, 40), (across, HEAT_MAP_COLUMNS))
    )
    cells = [[joined([c, r] if across == first else [r, c]) for c in columns] for r in rows]
    values = np.array(
        [[audit.value(ratio.metric, name, cell, score=score) for cell in line] for line in cells], dtype=float
    )
    if np.isnan(values).all():
        return []
    caption = (
        "Each cell's favourable rate over the comparison cell's. Darker is less favoured; a dash marks an empty cell."
    )
    caption += " Only the largest groups are shown." if values.size < len(audit.groups[name]) - 1 else ""
    return [
        Chart(
            f"intersection-{first}-{second}-{score}",
            f"{first} and {second}: {score}",
            caption,
            HeatMap(rows, columns, values, "impact ratio"),
        )
    ]


def individual_part(audit: Audit) -> Part:
    part = Part("Similar people")
    if audit.delta is None:
        part.left_out.append("Whether similar people get similar scores needs --model or --features.")
        return part
    part.intro = (
        "Roughness is the figure to watch: 0 means that similar people get the same score, and 1 that they differ as "
        "much as strangers do. Prediction consistency can mislead: a model that ignores the sensitive column, or gives "
        "everyone the same decision, scores a perfect 1 however it treats people. So read it beside roughness and nfg, "
        "the gain over the same model with no penalty."
    )
    names = dict.fromkeys(["roughness", "nfg", "prediction_consistency", *_in_section("individual")])
    attributes = [None, *(name for name in audit.groups if name not in audit.intersections[1:])]
    part.tables.append(side_by_side(audit, "", [(name, attribute) for name in names for attribute in attributes]))
    for attribute in audit.groups:
        found = {
            m.group or "all features": m
            for m in audit.metrics
            if m.attribute == attribute and m.metric.startswith("proxy") and m.value
        }
        if found:
            caption = (
                "A model can discriminate through these without ever reading the attribute. "
                "0.5 reveals nothing, and 1 all."
            )
            drawing = Dots(list(found), {"": list(found.values())}, "AUC", {"": 0.5})
            part.charts.append(Chart(f"proxies-{attribute}", f"Features that reveal {attribute}", caption, drawing))
    return part
