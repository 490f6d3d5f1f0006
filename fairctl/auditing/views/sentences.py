"""One attribute's findings in plain words. No sentence claims more than its interval."""

from fairctl.auditing.views.gaps import Compared, beyond_chance
from fairctl.auditing.views.small import HIDDEN, LEAST_ROWS
from fairctl.auditing.views.terms import FOUR_FIFTHS, in_words
from fairctl.base.errors import quoted
from fairctl.metrics.record import Metric
from fairctl.render.text import Digits


def attribute_sentences(compared: Compared) -> list[str]:
    worst, ranked = compared.worst(compared.measure), compared.ranked()
    inferred = " (inferred)" if compared.attribute in compared.audit.inferred else ""
    sentences = [f"By {compared.attribute}{inferred}, {_comparison(compared, worst)}."]
    if worst and not _is_level(compared, worst):
        sentences += [_claim(compared, worst), _weighted(compared, worst)]
    if ranked[1:] and compared.hides(compared.level):
        sentences.append(f"This leaves out groups of under {LEAST_ROWS} rows.")
    sentences += [_adjusted(compared), _pooled(compared), _opportunity(compared), _last_score(compared)]
    return [sentence for sentence in sentences if sentence]


def _is_level(compared: Compared, worst: Metric) -> bool:
    return not compared.decided and abs(worst.value or 0) < 1e-12


def _comparison(compared: Compared, worst: Metric | None) -> str:
    if worst and _is_level(compared, worst):
        return f"no group's mean {compared.score} is less favourable than that of {quoted(worst.versus)}"
    if worst:
        return gap_words(compared, worst)
    ranked = compared.ranked()
    if (obstacle := _obstacle(compared)) or len(ranked) < 2:
        return f"groups cannot be compared: {obstacle or 'there are fewer than two'}"
    least, most = levels_in_words(compared, ranked[0], ranked[-1])
    name = "the favourable rate" if compared.decided else f"mean {compared.score}"
    return f"{name} is {least} for {quoted(ranked[0])} and {most} for {quoted(ranked[-1])}"


def gap_words(compared: Compared, gap: Metric) -> str:
    group, versus = gap.group or "", gap.versus or ""
    own, other = levels_in_words(compared, group, versus)
    if compared.decided:
        return (
            f"{quoted(group)} gets the favourable decision {ratio_words(gap.value)} as often as {quoted(versus)} "
            f"({own} against {other})"
        )
    amount = amount_between(compared, gap)
    size = f"{amount} ({size_of(gap)})" if gap.metric == "percent_gap" else amount
    return (
        f"mean {compared.score} is {size} {side_of(gap)} for {quoted(group)} than for {quoted(versus)} "
        f"({own} against {other})"
    )


def amount_between(compared: Compared, gap: Metric) -> str:
    """The gap between two groups' means, with as many decimals as the means have."""
    means = [compared.get("mean", group) for group in (gap.group, gap.versus)]
    return Digits(means).number(abs(compared.value("mean_gap", gap.group) or 0))


def size_of(gap: Metric) -> str:
    """In the score's own units, or in per cent."""
    return Digits([gap], percent="percent" in gap.metric).number(abs(gap.value or 0))


def side_of(gap: Metric) -> str:
    return "lower" if (gap.value or 0) < 0 else "higher"


def adjusted_words(compared: Compared, gap: Metric) -> tuple[str, str]:
    """An adjusted gap's size, and the words that follow it."""
    if not compared.decided:
        return size_of(gap), side_of(gap)
    points = Digits([gap], percent=True).number(abs(gap.value or 0)).removesuffix("%")
    than = f" than {quoted(other)}" if (other := compared.other_reference(gap)) else ""
    return points, f"points {'less' if (gap.value or 0) < 0 else 'more'} often{than}"


def ratio_words(ratio: float | None) -> str:
    """Never rounded onto the guideline, or onto parity."""
    if ratio is None:
        return "undefined"
    for mark in (FOUR_FIFTHS, 1.0):
        if mark - 0.005 <= ratio < mark:
            return f"{min(ratio, mark - 0.001):.1%}"
    return f"{ratio:.0%}"


def span(metric: Metric, *, points: bool = False) -> str:
    """An interval, as it is written in a sentence."""
    if metric.metric.endswith("impact_ratio"):
        return f"[{ratio_words(metric.low or 0.0)}, {'inf' if metric.high is None else ratio_words(metric.high)}]"
    ends = Digits([metric], percent=points or "percent" in metric.metric, signed=True).interval(metric)
    return ends.replace("%", "") if points else ends


def levels_in_words(compared: Compared, *groups: str, metric: str | None = None) -> list[str]:
    found = [compared.get(metric or compared.level, group) for group in groups]
    digits = Digits(found, percent=compared.decided)
    return [digits.number(level.value if level else None) for level in found]


def _chance(gap: Metric, *, points: bool = False) -> str:
    if gap.low == gap.high:
        return "without an interval, so chance cannot be ruled out"
    return f"{'more than' if beyond_chance(gap) else 'within what'} chance explains {span(gap, points=points)}"


def _claim(compared: Compared, worst: Metric) -> str:
    if not compared.decided:
        return f"That is {_chance(worst)}."
    least, *_, most = compared.ranked()
    lowest, highest, reference = (compared.value("favourable_rate", g) or 0.0 for g in (least, most, worst.versus))
    if compared.attribute in compared.audit.references and highest > reference:
        # The guideline is about the most favoured group, so it is not cited against another.
        ratio = f"{quoted(least)} is at {ratio_words(lowest / highest)} of the most favoured group, {quoted(most)}"
        return f"That is {_chance(worst)}. {ratio}."
    if (worst.value or 0.0) < FOUR_FIFTHS:
        certain = worst.high is not None and worst.high < FOUR_FIFTHS
        doubt = " by more than chance explains" if certain else ", though the miss could be chance"
        return f"That is below the four-fifths guideline{doubt} {span(worst)}."
    if (worst.low or 0.0) >= FOUR_FIFTHS:
        return f"That is within the four-fifths guideline {span(worst)}."
    return f"That reaches four-fifths, but {too_few(worst.rows)} {span(worst)}."


def too_few(rows: int | None) -> str:
    return "so few rows prove nothing" if (rows or 0) < 30 else "the rows are too few to prove it"


def _obstacle(compared: Compared) -> str | None:
    whole = compared.get(compared.measure) or compared.get("w1")
    if whole is None or whole.value is not None:
        return None
    if whole.note == HIDDEN:
        return None if compared.ranked()[1:] else f"with under {LEAST_ROWS} in a group, {too_few(0)}"
    return whole.note


def _weighted(compared: Compared, worst: Metric) -> str:
    usual = compared.value("impact_ratio_weighted", worst.group)
    return (
        "" if usual is None else f"Weighting by the probabilities, which understates gaps, gives {ratio_words(usual)}."
    )


def _adjusted(compared: Compared) -> str:
    if not compared.has(compared.adjusted):
        return ""
    controls = compared.audit.controls
    lead = f"With {in_words(controls) if len(controls) <= 4 else f'{len(controls)} controls'} held equal, "
    worst = compared.worst(compared.adjusted)
    if worst is None:
        notes = (compared.get(compared.adjusted, group) for group in compared.ranked())
        reason = next((found.note for found in notes if found and found.note), "no two groups can be compared")
        return f"{lead}the gap is not shown: {reason}."
    # The gaps in money and in per cent come from two fits, so the sentence gives only one.
    size, group = " ".join(adjusted_words(compared, worst)), quoted(worst.group)
    finding = f"{group} gets it {size}" if compared.decided else f"it is {size} for {group}"
    return f"{lead}{finding}, which is {_chance(worst, points=compared.decided)}."


def _pooled(compared: Compared) -> str:
    worst = compared.worst("within_impact_ratio") if compared.audit.by and not compared.audit.period else None
    if worst is None:
        return ""
    versus = f" as {quoted(other)}" if (other := compared.other_reference(worst)) else ""
    finding = f"{quoted(worst.group)} gets it {ratio_words(worst.value)} as often{versus}"
    return f"Within the same {in_words(compared.audit.by)}, {finding} {span(worst)}."


def _opportunity(compared: Compared) -> str:
    gap = compared.get("equal_opportunity_gap")
    if gap is None or not beyond_chance(gap):
        return ""
    own, other = levels_in_words(compared, gap.worst or "", gap.versus or "", metric="opportunity_rate")
    return f"Of those with a good outcome, {own} of {quoted(gap.worst)} get it and {other} of {quoted(gap.versus)}."


def _last_score(compared: Compared) -> str:
    last = Compared(compared.audit, compared.attribute, compared.audit.scores[-1])
    if last.score == compared.score:
        return ""
    worst = last.worst(last.measure)
    if worst is None:
        return f"With {last.score}, no gap can be given."
    if last.decided:
        return f"With {last.score}, the lowest ratio is {ratio_words(worst.value)} {span(worst)}."
    groups = f"for {quoted(worst.group)} than for {quoted(worst.versus)}"
    return f"Mean {last.score} is {size_of(worst)} {side_of(worst)} {groups} {span(worst)}".rstrip() + "."
