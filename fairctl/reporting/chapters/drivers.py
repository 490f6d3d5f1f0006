"""The chapters on which features drive each gap, and which subgroups fare worst."""

from fairctl.base.errors import quoted
from fairctl.explaining.explain import explain_inputs
from fairctl.explaining.findings import UNEXPLAINED, Gap, Subgroup
from fairctl.explaining.layout import SHOWN_FEATURES, SHOWN_GROUPS, SHOWN_SUBGROUPS, driver_sections, subgroup_sections
from fairctl.explaining.result import Explanation
from fairctl.explaining.sentences import explanation_sentences, mean_of, terms
from fairctl.metrics.outcome import Outcome
from fairctl.reporting.charts import Bars, Chart, Dots
from fairctl.reporting.contents import Contents, Examined, Part
from fairctl.tables.columns.features import Columns


def explanation_parts(examined: Examined, features: Columns) -> list[Part]:
    explanation = explain_inputs(examined.inputs, features, examined.runner)
    # The first screen's other findings are on the first score too.
    return _parts(explanation, explanation.scores[0]) if explanation else []


def explanation_contents(explanation: Explanation) -> Contents:
    return Contents(_parts(explanation, explanation.scores[-1]), terms(explanation))


def _parts(explanation: Explanation, leading_score: str) -> list[Part]:
    gaps: dict[tuple[str, str], list[Gap]] = {}
    for gap in explanation.gaps:
        gaps.setdefault((gap.score, gap.attribute), []).append(gap)
    drivers = Part(
        "What drives the gaps",
        "A feature drives a gap if the score responds to it and the groups differ in it. The parts sum to the gap in "
        "mean score. A feature that the score ignores has no part, however well it reveals the group.",
        [_driver_chart(explanation, gap) for own in gaps.values() for gap in own[:SHOWN_GROUPS]],
        appendix=driver_sections(explanation),
        sentences=explanation_sentences(explanation, leading_score),
        in_sample=["the drivers"],
    )
    return [drivers, Part("Subgroups", charts=_subgroup_charts(explanation), tables=subgroup_sections(explanation))]


def _driver_chart(explanation: Explanation, gap: Gap) -> Chart:
    outcome = Outcome(explanation.favourable)
    parts = {part.feature or "": part.value or 0.0 for part in gap.features[:SHOWN_FEATURES]}
    if others := gap.features[SHOWN_FEATURES:]:
        parts[f"({len(others)} more)"] = sum(part.value or 0.0 for part in others)
    parts[UNEXPLAINED] = gap.unexplained.value or 0.0
    side = "right" if outcome.low_is_favourable else "left"
    caption = f"{quoted(gap.group)} less {quoted(gap.versus)}. A bar to the {side} works against {quoted(gap.group)}."
    axis = f"part of the gap in {mean_of(explanation, gap.score)}"
    drawing = Bars(list(parts), list(parts.values()), axis, sign=outcome.sign)
    title = _titled(explanation, f"{gap.attribute}: {gap.group}", gap.score)
    return Chart(f"drivers-{gap.attribute}-{gap.group}-{gap.score}", title, caption, drawing)


def _titled(explanation: Explanation, title: str, score: str) -> str:
    return f"{title}, in {score}" if len(explanation.scores) > 1 else title


def _subgroup_charts(explanation: Explanation) -> list[Chart]:
    by_pair: dict[tuple[str | None, ...], list[Subgroup]] = {}
    for one in explanation.subgroups:
        if one.kind == "disparity":
            by_pair.setdefault((one.score, one.attribute, one.group, one.versus), []).append(one)
    charts = []
    for own in by_pair.values():
        first, shown = own[0], own[:SHOWN_SUBGROUPS]
        decided = explanation.thresholds[first.score] is not None
        drawing = Dots(
            [one.rule for one in shown],
            {"": [one.estimate for one in shown]},
            f"gap in {'the favourable rate, in points' if decided else first.score}",
            {"the gap among everyone": first.overall},
            decided,
        )
        caption = f"{quoted(first.group)} less {quoted(first.versus)}, on rows that played no part in finding the rule."
        name = f"subgroups-{first.attribute}-{first.group}-{first.score}"
        title = _titled(explanation, f"Where {first.attribute} {quoted(first.group)} fares worst", first.score)
        charts.append(Chart(name, title, caption, drawing))
    return charts
