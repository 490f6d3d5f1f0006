"""The top of an audit's page: a card for each finding about two groups, and the other findings as sentences."""

from dataclasses import dataclass

from fairctl.auditing.result import Audit
from fairctl.auditing.views.findings import Finding, audit_findings
from fairctl.auditing.views.gaps import Compared, beyond_chance
from fairctl.auditing.views.sentences import (
    adjusted_words,
    amount_between,
    levels_in_words,
    ratio_words,
    side_of,
    size_of,
)
from fairctl.metrics.record import Metric

LEADING_CHECKS = 4


@dataclass
class Bar:
    group: str
    figure: str
    length: float
    """From 0 to 1."""


@dataclass
class Headline:
    figure: str
    words: str
    confirmed: bool
    """Whether the group fares worse by more than chance explains."""


@dataclass
class Card:
    title: str
    raw: Headline
    adjusted: Headline | None
    bars: list[Bar]
    sentences: list[str]


def first_screen(audit: Audit) -> tuple[list[Card], list[str]]:
    findings = audit_findings(audit)
    cards = [_card(finding, finding.compared, finding.gap) for finding in findings if finding.compared and finding.gap]
    return cards, [" ".join(finding.sentences) for finding in findings if not finding.gap]


def _card(finding: Finding, compared: Compared, gap: Metric) -> Card:
    groups = [gap.group or "", gap.versus or ""]
    levels = [compared.value(compared.level, group) or 0.0 for group in groups]
    bars = [
        Bar(group, text, level / max(levels) if min(levels) >= 0 and max(levels) else 0.0)
        for group, text, level in zip(groups, levels_in_words(compared, *groups), levels, strict=True)
    ]
    if compared.decided:
        fewer = round(100 * (levels[1] - levels[0]), 1 if abs(levels[1] - levels[0]) < 0.1 else None)
        figure, words = ratio_words(gap.value), f"as often: {abs(fewer):g} {'more' if fewer < 0 else 'fewer'} in 100"
    else:
        amount = f", by {amount_between(compared, gap)}" if gap.metric == "percent_gap" else ""
        figure, words = size_of(gap), side_of(gap) + amount
    title = f"By {compared.attribute}" + (f": {compared.score}" if compared.audit.scores[1:] else "")
    raw = Headline(figure, words, compared.confirms(gap))
    return Card(title, raw, _adjusted(compared, groups[0]), bars, finding.sentences)


def _adjusted(compared: Compared, group: str) -> Headline | None:
    own = compared.get(compared.adjusted, group)
    if own is None or own.value is None:
        return None
    gap = compared.for_all_groups(own, len(compared.ranked()))
    figure, words = adjusted_words(compared, gap)
    doubt = "" if beyond_chance(gap) else "; could be chance"
    return Headline(figure, f"{words} after controls{doubt}", compared.confirms(gap))
