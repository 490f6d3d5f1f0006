"""The chapter on one attribute, as far as it needs only an audit's metrics."""

from collections.abc import Sequence

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.result import Audit
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.summary import legend, summary_table
from fairctl.auditing.views.tables import in_sections, metric_tables, side_by_side
from fairctl.auditing.views.terms import FOUR_FIFTHS, in_words
from fairctl.base.errors import quoted
from fairctl.render.layout import Section
from fairctl.reporting.charts import Chart, Dots
from fairctl.reporting.contents import Part

MOST_GROUPS = 50
_IN_ODDS = ("mean_gap", "adjusted_gap", "odds_ratio", "adjusted_odds_ratio")
_IN_PER_CENT = ("mean_gap", "adjusted_gap", "percent_gap", "adjusted_percent_gap")


def largest_groups(audit: AuditFindings, attribute: str, most: int) -> list[str]:
    """Those with figures, in their usual order. The least and most favoured are never dropped for being small."""
    compared = Compared(audit, attribute, audit.scores[0])
    groups = [group for group in audit.groups[attribute] if compared.value("mean", group) is not None]
    ranked = compared.ranked()
    named = {*ranked[:1], *ranked[-1:], audit.references.get(attribute)}
    kept = set(sorted(groups, key=lambda group: (group not in named, -(compared.value("count", group) or 0)))[:most])
    return [group for group in groups if group in kept]


def attribute_part(audit: Audit, attribute: str) -> Part:
    each = [Compared(audit, attribute, score) for score in audit.scores]
    groups = largest_groups(audit, attribute, MOST_GROUPS)
    part = Part(f"By {attribute}")
    if attribute in audit.inferred:
        part.intro = (
            f"Each person's {attribute} is known only as a probability, so the groups' sizes and figures are "
            "estimates, and their intervals are wider than known groups would give. "
        )
    if len(audit.groups[attribute]) > MOST_GROUPS:
        part.intro += (
            f"Figures show {len(groups)} of {len(audit.groups[attribute]):,} groups: the largest, "
            "and the least and most favoured."
        )
    if groups:
        part.charts = [*_levels(each, groups), *_gaps(each[-1], groups), *_against_outcomes(each, groups)]
    part.tables = [summary_table(audit, attribute, MOST_GROUPS, [score]) for score in audit.scores]
    part.tables[-1].lines += filter(None, [legend(part.tables)])
    # For amounts, it adds only intervals to the table above.
    (part.tables if each[-1].decided else part.appendix).extend(_raw_and_adjusted(each[-1], groups))
    names = [*in_sections("disparity"), *in_sections("review")]
    part.appendix.append(side_by_side(audit, f"The widest gaps by {attribute}, over all groups", names, attribute))
    return part


def _dots(
    each: Sequence[Compared],
    metric: str,
    groups: list[str],
    axis: str,
    guides: dict[str, float],
    *,
    percent: bool = True,
) -> Dots:
    series = {one.score: [one.get(metric, group) for group in groups] for one in each if one.has(metric)}
    return Dots(groups, series, axis, guides, percent)


def _levels(each: Sequence[Compared], groups: list[str]) -> list[Chart]:
    attribute, charts = each[0].attribute, []
    if decided := [one for one in each if one.decided]:
        guides = {
            "four-fifths line" + (f", {one.score}" if decided[1:] else ""): FOUR_FIFTHS * top
            for one in decided
            if one.value("impact_ratio") is not None and (top := one.value("favourable_rate", one.ranked()[-1]))
        }
        caption = "Bars are 95% intervals."
        if guides:
            caption = f"A dot left of the dashed line is under four-fifths of the most favoured group's rate. {caption}"
        drawing = _dots(decided, "favourable_rate", groups, "gets the favourable decision", guides)
        title = "Who gets the favourable decision"
        charts.append(Chart(f"rates-{attribute}", title, caption, drawing))
    if amounts := [one for one in each if not one.decided]:
        side = "Left" if each[0].audit.outcome.low_is_favourable else "Right"
        axis = f"mean {amounts[0].score if len(amounts) == 1 else 'amount'}"
        caption = f"{side} is better for the person. Bars are 95% intervals."
        drawing = _dots(amounts, "mean", groups, axis, {}, percent=False)
        charts.append(Chart(f"means-{attribute}", f"Each group's {axis}", caption, drawing))
    return charts


def _gaps(compared: Compared, groups: list[str]) -> list[Chart]:
    raw = "percent_gap" if compared.adjusted == "adjusted_percent_gap" else "mean_gap"
    worst = compared.worst(raw)
    if worst is None or not compared.has(compared.adjusted):
        return []
    others = [group for group in groups if group != worst.versus and compared.value(raw, group) is not None]
    series = {
        label: [compared.get(metric, group) for group in others]
        for label, metric in (("raw", raw), ("adjusted", compared.adjusted))
    }
    axis = f"gap in {'the favourable rate, in points' if compared.decided else compared.score}"
    drawing = Dots(others, series, axis, {"": 0.0}, percent=compared.decided or raw == "percent_gap")
    caption = (
        f"Each group against {quoted(worst.versus)}, before and after holding {in_words(compared.audit.controls)} "
        "equal. A bar that crosses zero could be chance. A control that is itself unfair hides part of a gap."
    )
    return [Chart(f"adjusted-{compared.attribute}", "Does the gap survive the controls?", caption, drawing)]


def _against_outcomes(each: Sequence[Compared], groups: list[str]) -> list[Chart]:
    attribute, charts = each[0].attribute, []

    def known(metric: str) -> bool:
        return any(one.value(metric, group) is not None for one in each for group in groups)

    if known("opportunity_rate"):
        caption = (
            f"Of the people whose true outcome is the good one{_good_outcome(each[0])}, "
            "the share who get the favourable decision."
        )
        drawing = _dots(each, "opportunity_rate", groups, "gets the favourable decision", {})
        charts.append(Chart(f"opportunity-{attribute}", "Equal opportunity", caption, drawing))
    if known("actual_to_expected"):
        harmed = "Below" if each[0].audit.outcome.low_is_favourable else "Above"
        caption = (
            f"At 1, a group's outcomes add up to its scores. {harmed} 1, the scores are harsher than the outcomes."
        )
        drawing = _dots(each, "actual_to_expected", groups, "actual over expected", {"": 1.0}, percent=False)
        charts.append(
            Chart(f"actual-to-expected-{attribute}", "Whose scores are too high or too low", caption, drawing)
        )
    if known("labelled_share"):
        caption = "Accuracy and error rates rest on these rows alone. Where the share is low, they say little."
        drawing = _dots(each[-1:], "labelled_share", groups, "has a known outcome", {})
        charts.append(Chart(f"labelled-{attribute}", "Whose outcome is known", caption, drawing))
    return charts


def _good_outcome(compared: Compared) -> str:
    audit = compared.audit
    if audit.positive is None:
        return ""
    return f" ({audit.label} is {'not ' * audit.outcome.low_is_favourable}{quoted(audit.positive)})"


def _raw_and_adjusted(compared: Compared, groups: list[str]) -> list[Section]:
    if not compared.has("adjusted_gap") or not groups:
        return []
    title = f"{compared.score} by {compared.attribute}: raw, and with {in_words(compared.audit.controls)} held equal"
    return metric_tables(compared, title, _IN_ODDS if compared.decided else _IN_PER_CENT, groups)
