"""An explanation in plain words."""

import math

from fairctl.auditing.views.terms import cut_off_rule, decision_rule, in_words
from fairctl.base.errors import quoted
from fairctl.explaining.findings import ExplanationFindings, Gap, Subgroup
from fairctl.render.text import Digits, number
from fairctl.stats.intervals import critical_value

LARGE_PART = 0.25
NAMED_PART = 0.1
NAMED_FEATURES = 3


def explanation_sentences(result: ExplanationFindings, score: str) -> list[str]:
    """The drivers of each attribute's widest gap, and the surest subgroup."""
    widest: dict[str, Gap] = {}
    for gap in result.gaps:
        if gap.score == score and is_clear(result, gap):
            widest.setdefault(gap.attribute, gap)
    sentences = [_driver_sentence(result, gap) for gap in widest.values()]
    sentences = sentences or [f"No gap in {mean_of(result, score)} is clearly more than chance."]
    surest = next((subgroup for subgroup in result.subgroups if subgroup.score == score), None)
    return [*sentences, _subgroup_sentence(result, surest)] if surest else sentences


def terms(result: ExplanationFindings) -> str:
    """What counts as favourable, and how the rows were weighted and chosen."""
    low = result.favourable == "low"
    rules = [
        f"{score} {decision_rule(result.selected, low) if score in result.decisions else cut_off_rule(cut_off, low)}"
        for score, cut_off in result.thresholds.items()
    ]
    sentences = [f"Favourable: {'; '.join(rules)}."]
    sentences += [] if result.favourable else ["Assumed: the direction (--favourable)."]
    sentences += [f"Weighted by {in_words(result.weights)}."] if result.weights else []
    sentences += [f"Only rows where {in_words(result.where)}."] if result.where else []
    return " ".join(sentences)


def is_clear(result: ExplanationFindings, gap: Gap) -> bool:
    """Whether the gap is too large to be noise, so that shares of it mean something."""
    margins = []
    for group in (gap.group, gap.versus):
        mean = result.get("mean", gap.attribute, group, score=gap.score)
        if not mean or mean.low is None or mean.high is None:
            return False
        margins.append((mean.high - mean.low) / 2)
    # Of many groups, some two lie far apart by chance.
    pairs = math.comb(len(result.groups[gap.attribute]), 2)
    return abs(gap.value) > math.hypot(*margins) * critical_value(pairs) / critical_value()


def mean_of(result: ExplanationFindings, score: str) -> str:
    """What a score's mean is. For decisions, which may be words, it is a share."""
    if score in result.decisions:
        return f"the share with {score} {decision_rule(result.selected, low=False)}"
    return f"mean {score}"


def measure_of(result: ExplanationFindings, score: str) -> str:
    """What a subgroup's disparity is a gap in."""
    return f"mean {score}" if result.thresholds[score] is None else "the favourable rate"


def in_points(result: ExplanationFindings, subgroup: Subgroup) -> bool:
    return subgroup.kind == "disparity" and result.thresholds[subgroup.score] is not None


def _driver_sentence(result: ExplanationFindings, gap: Gap) -> str:
    shares = sorted((((part.value or 0.0) / gap.value, part.feature) for part in gap.features), reverse=True)
    named = {feature: share for share, feature in shares[:NAMED_FEATURES] if share >= NAMED_PART}
    through = [f"{feature} ({share:.0%})" for feature, share in named.items()]
    clauses = [f"That comes through {in_words(through)}" if named else "No one feature makes a tenth of that"]
    unexplained = (gap.unexplained.value or 0.0) / gap.value
    total = sum(named.values())
    if unexplained > LARGE_PART:
        clauses.append(f"{unexplained:.0%} is unexplained")
        total += unexplained
    if total > 1.05:
        clauses.append("the rest pulls the other way")
    size = f"{number(abs(gap.value))} {'higher' if gap.value > 0 else 'lower'}"
    inferred = " (inferred)" if gap.attribute in result.inferred else ""
    return (
        f"By {gap.attribute}{inferred}, {mean_of(result, gap.score)} is {size} for {quoted(gap.group)} "
        f"than for {quoted(gap.versus)}. {'; '.join(clauses)}."
    )


def _subgroup_sentence(result: ExplanationFindings, one: Subgroup) -> str:
    where = f"Where {one.rule} ({one.share:.1%} of all),"
    if one.kind == "calibration":
        miss, overall = map(Digits([one.estimate], signed=True).number, (one.value, one.overall))
        return f"{where} {result.label} less {one.score} averages {miss}, against {overall} overall."

    def gap(value: float) -> str:
        size = f"{100 * abs(value):.1f} points" if in_points(result, one) else number(abs(value), beside=one.value)
        return f"{size} {'higher' if value > 0 else 'lower'}"

    return (
        f"{where} {measure_of(result, one.score)} is {gap(one.value)} for {one.attribute} {quoted(one.group)} "
        f"than for {quoted(one.versus)}. Overall it is {gap(one.overall)}."
    )
