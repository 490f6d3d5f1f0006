"""An explanation as sections and sentences."""

from fairctl.auditing.views.terms import in_words
from fairctl.base.errors import counted, quoted
from fairctl.explaining.findings import UNEXPLAINED, ExplanationFindings, Gap, Subgroup
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import Digits, number, p_value
from fairctl.stats.estimate import Estimate

SHOWN_FEATURES = 8
SHOWN_GROUPS = 4
SHOWN_SUBGROUPS = 6
LARGE_PART = 0.25
HOW_FOUND = (
    "Each rule was found on some of the rows. Its figures, with 95% intervals, are from the others, and p allows for "
    "every rule tested."
)


def explanation_sections(result: ExplanationFindings, *, detail: bool) -> list[Section]:
    title = f"{result.input}: {counted(result.rows, 'row')}, {counted(len(result.features), 'feature')}"
    title += f", where {in_words(result.where)}" if result.where else ""
    return [
        Section(title, lines=explanation_sentences(result)),
        *driver_sections(result, detail=detail),
        *subgroup_sections(result, detail=detail),
    ]


def explanation_sentences(result: ExplanationFindings) -> list[str]:
    score, sentences = result.scores[-1], []
    clear = [gap for gap in result.gaps if gap.score == score and _is_clear(result, gap)]
    for attribute in dict.fromkeys(gap.attribute for gap in clear):
        sentences.append(_driver_sentence(next(gap for gap in clear if gap.attribute == attribute)))
    if not clear:
        sentences.append(f"No gap in mean {score} is clearly more than chance.")
    surest = next((subgroup for subgroup in result.subgroups if subgroup.score == score), None)
    return [*sentences, _subgroup_sentence(result, surest)] if surest else sentences


def driver_sections(result: ExplanationFindings, *, detail: bool = False) -> list[Section]:
    sections = []
    for place in dict.fromkeys((gap.score, gap.attribute) for gap in result.gaps):
        gaps = [gap for gap in result.gaps if (gap.score, gap.attribute) == place]
        sections += [_drivers(result, gap, detail) for gap in (gaps if detail else gaps[:SHOWN_GROUPS])]
        if len(gaps) > SHOWN_GROUPS and not detail:
            sections[-1].lines.append(f"--detail shows {counted(len(gaps) - SHOWN_GROUPS, 'narrower gap')} as well.")
    return sections


def subgroup_sections(result: ExplanationFindings, *, detail: bool = False) -> list[Section]:
    sections = []
    for score in result.scores:
        own = [subgroup for subgroup in result.subgroups if subgroup.score == score]
        for attribute in dict.fromkeys(subgroup.attribute for subgroup in own):
            found = [subgroup for subgroup in own if subgroup.attribute == attribute]
            sections += _subgroups(result, found if detail else found[:SHOWN_SUBGROUPS])
            if len(found) > SHOWN_SUBGROUPS and not detail:
                sections[-1].lines.append(f"--detail shows {len(found) - SHOWN_SUBGROUPS} more.")
    lines = [HOW_FOUND] if sections else []
    topics = {attribute: f"the gap by {attribute} stands out" for attribute in result.groups}
    missing = [words for attribute, words in topics.items() if all(s.attribute != attribute for s in result.subgroups)]
    if result.label and all(subgroup.attribute for subgroup in result.subgroups):
        missing.append(f"the scores miss {result.label}")
    if missing:
        lines.append(f"No subgroup of {result.min_rows:,} rows or more held up in which {', or '.join(missing)}.")
    sections = sections or [Section("Subgroups")]
    sections[-1].lines += [*lines, _terms(result)]
    return sections


def _terms(result: ExplanationFindings) -> str:
    low = result.favourable == "low"
    rules = [
        f"{score} when {'low' if low else 'high'}" if cut is None else f"{score} {'<' if low else '>='} {cut:.12g}"
        for score, cut in result.thresholds.items()
    ]
    return f"Favourable: {in_words(rules)}." + (
        "" if result.favourable else " The direction is assumed (--favourable)."
    )


def _is_clear(result: ExplanationFindings, gap: Gap) -> bool:
    """Whether the gap is too large to be noise, so that shares of it mean something."""
    margins = []
    for group in (gap.group, gap.versus):
        mean = result.get("mean", gap.attribute, group, score=gap.score)
        if not mean or mean.low is None or mean.high is None:
            return False
        margins.append((mean.high - mean.low) / 2)
    return gap.value**2 > margins[0] ** 2 + margins[1] ** 2


def _drivers(result: ExplanationFindings, gap: Gap, detail: bool) -> Section:
    *parts, rest = gap.parts
    cut = len(parts) if detail or len(parts) <= SHOWN_FEATURES + 1 else SHOWN_FEATURES
    clear, digits = _is_clear(result, gap), Digits([Estimate(value=part.value) for part in gap.parts])

    def row(name: str, value: float, part: Metric | None = None) -> list[str]:
        ends = digits.interval(part) if part else ""
        return [name, digits.number(value), ends, f"{value / gap.value:z.0%}" if clear else ""]

    rows = [row(part.feature or "", part.value or 0.0, part) for part in parts[:cut]]
    if parts[cut:]:
        rows.append(row(f"({len(parts) - cut} more)", sum(part.value or 0.0 for part in parts[cut:])))
    rows += [row(UNEXPLAINED, rest.value or 0.0, rest), row("whole gap", gap.value)]
    title = f"Gap in mean {gap.score} by {gap.attribute}: {gap.group} less {gap.versus}"
    section = Section(title, ["feature", "part", "95% interval", "share"], rows)
    if not clear:
        section.lines.append("Chance could explain the whole gap, so no shares are given.")
    elif abs((rest.value or 0.0) / gap.value) > LARGE_PART and (rest.low or 0.0) * (rest.high or 0.0) > 0:
        section.lines.append(
            f"Much is unexplained: {gap.score} depends on {gap.attribute} itself, on a column that is not among the "
            "features, or on features in combination."
        )
    return section.without_empty_columns()


def _driver_sentence(gap: Gap) -> str:
    *parts, rest = gap.parts
    shares = sorted((((part.value or 0.0) / gap.value, part.feature) for part in parts), reverse=True)
    named = [f"{feature} ({share:.0%})" for share, feature in shares[:3] if share >= 0.1]
    sentence = (
        f"Mean {gap.score} is {number(abs(gap.value))} {'higher' if gap.value > 0 else 'lower'} for {gap.attribute} "
        f"{quoted(gap.group)} than for {quoted(gap.versus)}. "
    )
    sentence += f"That comes through {in_words(named)}" if named else "No one feature makes a tenth of that"
    unexplained = (rest.value or 0.0) / gap.value
    return sentence + (f"; {unexplained:.0%} is unexplained." if unexplained > LARGE_PART else ".")


def _measure(result: ExplanationFindings, score: str) -> str:
    return f"mean {score}" if result.thresholds[score] is None else "the favourable rate"


def _in_points(result: ExplanationFindings, subgroup: Subgroup) -> bool:
    return subgroup.kind == "disparity" and result.thresholds[subgroup.score] is not None


def _estimate(subgroup: Subgroup) -> Estimate:
    return Estimate(value=subgroup.value, low=subgroup.low, high=subgroup.high)


def _subgroups(result: ExplanationFindings, found: list[Subgroup]) -> list[Section]:
    """One table for each pair of groups. Rules are long, so the rest of a row is kept short."""
    sections = []
    for group, versus in dict.fromkeys((subgroup.group, subgroup.versus) for subgroup in found):
        own = [subgroup for subgroup in found if (subgroup.group, subgroup.versus) == (group, versus)]
        score, digits = own[0].score, Digits(map(_estimate, own), percent=_in_points(result, own[0]), signed=True)
        if group is None:
            title = f"Where {score} misses {result.label}: the outcome less the score"
            section = Section(title, ["subgroup", "rows", "miss", "p"])
        else:
            of = f" of {score}" if len(result.scores) > 1 and result.thresholds[score] is not None else ""
            title = f"Where {own[0].attribute} {group} fares worst against {versus}, in {_measure(result, score)}{of}"
            section = Section(title, ["subgroup", "group's rows", "gap", "p"])
        for one in own:
            rows = f"{one.group_rows or one.rows:,}"
            section.rows.append([one.rule, rows, digits.with_interval(_estimate(one)), p_value(one.p_value)])
        section.rows.append(["(everyone)", "", digits.number(own[0].overall), ""])
        sections.append(section)
    return sections


def _subgroup_sentence(result: ExplanationFindings, one: Subgroup) -> str:
    where, digits = f"Where {one.rule} ({one.share:.1%} of all),", Digits([_estimate(one)], signed=True)
    if one.kind == "calibration":
        miss, overall = digits.number(one.value), digits.number(one.overall)
        return f"{where} {result.label} less {one.score} averages {miss}, against {overall} overall."

    def gap(value: float) -> str:
        size = f"{100 * abs(value):.1f} points" if _in_points(result, one) else number(abs(value), beside=one.value)
        return f"{size} {'higher' if value > 0 else 'lower'}"

    return (
        f"{where} {_measure(result, one.score)} is {gap(one.value)} for {one.attribute} {quoted(one.group)} "
        f"than for {quoted(one.versus)}. Overall it is {gap(one.overall)}."
    )
