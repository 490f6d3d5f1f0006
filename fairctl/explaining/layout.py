"""An explanation as tables."""

from fairctl.base.errors import counted, quoted
from fairctl.explaining.findings import UNEXPLAINED, ExplanationFindings, Gap, Subgroup
from fairctl.explaining.sentences import (
    LARGE_PART,
    explanation_sentences,
    in_points,
    is_clear,
    mean_of,
    measure_of,
    terms,
)
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import Digits, p_value
from fairctl.stats.estimate import Estimate

SHOWN_FEATURES = 8
SHOWN_GROUPS = 4
SHOWN_SUBGROUPS = 6
HOW_FOUND = (
    "Each rule was found on some of the rows. Its figures, with 95% intervals, are from the others, and p allows for "
    "every rule tested."
)


def explanation_sections(result: ExplanationFindings, *, detail: bool) -> list[Section]:
    title = f"{result.input}: {counted(result.rows, 'row')}, {counted(len(result.features), 'feature')}"
    score = result.scores[-1]
    return [
        Section(title, lines=[terms(result)]),
        Section(f"Findings on {score}", lines=explanation_sentences(result, score)),
        *driver_sections(result, detail=detail),
        *subgroup_sections(result, detail=detail),
    ]


def driver_sections(result: ExplanationFindings, *, detail: bool = False) -> list[Section]:
    sections = []
    for place in dict.fromkeys((gap.score, gap.attribute) for gap in result.gaps):
        gaps = [gap for gap in result.gaps if (gap.score, gap.attribute) == place]
        sections += [_drivers(result, gap, detail) for gap in (gaps if detail else gaps[:SHOWN_GROUPS])]
        if (rest := gaps[SHOWN_GROUPS:]) and not detail:
            sections[-1].lines.append(f"explain --detail shows {counted(len(rest), 'narrower gap')} as well.")
    return sections


def subgroup_sections(result: ExplanationFindings, *, detail: bool = False) -> list[Section]:
    sections = []
    for score in result.scores:
        own = [subgroup for subgroup in result.subgroups if subgroup.score == score]
        for attribute in dict.fromkeys(subgroup.attribute for subgroup in own):
            found = [subgroup for subgroup in own if subgroup.attribute == attribute]
            sections += _subgroups(result, found if detail else found[:SHOWN_SUBGROUPS])
            if len(found) > SHOWN_SUBGROUPS and not detail:
                sections[-1].lines.append(f"explain --detail shows {len(found) - SHOWN_SUBGROUPS} more.")
    lines = [HOW_FOUND] if sections else []
    topics = {attribute: f"the gap by {attribute} stands out" for attribute in result.groups}
    missing = [words for attribute, words in topics.items() if all(s.attribute != attribute for s in result.subgroups)]
    if result.label and all(subgroup.attribute for subgroup in result.subgroups):
        missing.append(f"the scores miss {result.label}")
    if missing:
        lines.append(f"No subgroup of {result.min_rows:,} rows or more held up in which {', or '.join(missing)}.")
    sections = sections or [Section("Subgroups")]
    sections[-1].lines += lines
    return sections


def _drivers(result: ExplanationFindings, gap: Gap, detail: bool) -> Section:
    parts, rest = gap.features, gap.unexplained
    cut = len(parts) if detail or len(parts) <= SHOWN_FEATURES + 1 else SHOWN_FEATURES
    clear, digits = is_clear(result, gap), Digits([*parts[:1], Estimate(value=rest.value)])

    def row(name: str, value: float, part: Metric | None = None) -> list[str]:
        ends = digits.interval(part) if part else ""
        return [name, digits.number(value), ends, f"{value / gap.value:z.0%}" if clear else ""]

    rows = [row(part.feature or "", part.value or 0.0, part) for part in parts[:cut]]
    if parts[cut:]:
        rows.append(row(f"({len(parts) - cut} more)", sum(part.value or 0.0 for part in parts[cut:])))
    rows += [row(UNEXPLAINED, rest.value or 0.0, rest), row("whole gap", gap.value)]
    title = f"Gap in {mean_of(result, gap.score)} by {gap.attribute}: {quoted(gap.group)} less {quoted(gap.versus)}"
    section = Section(title, ["feature", "part", "95% interval", "share"], rows)
    if not clear:
        section.lines.append("Chance could explain the whole gap, so no shares are given.")
    elif abs((rest.value or 0.0) / gap.value) > LARGE_PART and (rest.low or 0.0) * (rest.high or 0.0) > 0:
        section.lines.append(
            f"Much is unexplained: {gap.score} depends on {gap.attribute} itself, on a column that is not among the "
            "features, or on features in combination."
        )
    return section.without_empty_columns()


def _subgroups(result: ExplanationFindings, found: list[Subgroup]) -> list[Section]:
    """One table for each pair of groups. Rules are long, so the rest of a row is kept short."""
    sections = []
    for group, versus in dict.fromkeys((subgroup.group, subgroup.versus) for subgroup in found):
        own = [subgroup for subgroup in found if (subgroup.group, subgroup.versus) == (group, versus)]
        first = own[0]
        score, points = first.score, in_points(result, first)
        digits = Digits((one.estimate for one in own), percent=points, signed=True)
        if group is None:
            title = f"Where {score} misses {result.label}: the outcome less the score"
            section = Section(title, ["subgroup", "rows tested", "miss", "p"])
        else:
            of = f" of {score}" if len(result.scores) > 1 and points else ""
            who = f"{first.attribute} {quoted(group)} fares worst against {quoted(versus)}"
            title = f"Where {who}, in {measure_of(result, score)}{of}"
            section = Section(title, ["subgroup", "its rows tested", "gap in points" if points else "gap", "p"])
        for one in own:
            figure = digits.with_interval(one.estimate).replace("%", "")
            section.rows.append([one.rule, f"{one.group_rows or one.rows:,}", figure, p_value(one.p_value)])
        section.rows.append(["(everyone)", "", digits.number(first.overall).replace("%", ""), ""])
        sections.append(section)
    return sections
