"""The top of an audit's page: a card for each finding about two groups, and the other findings as sentences."""

from dataclasses import dataclass

from fairctl.auditing.result import Audit
from fairctl.auditing.views.findings import Finding, audit_findings
from fairctl.auditing.views.gaps import Compared, beyond_chance
from fairctl.auditing.views.sentences import gap_size, levels_in_words, ratio_words
from fairctl.metrics.record import Metric


@dataclass
class Bar:
    group: str
    figure: str
    length: float
    """From 0 to 1."""


@dataclass
class Card:
    title: str
    figure: str
    unit: str
    """The words that follow the figure."""
    confirmed: bool
    """Whether the group fares worse by more than chance explains."""
    bars: list[Bar]
    sentences: list[str]


def first_screen(audit: Audit) -> tuple[list[Card], list[str]]:
    findings = audit_findings(audit)
    cards = [_card(finding, finding.compared, finding.gap) for finding in findings if finding.compared and finding.gap]
    return cards, [" ".join(finding.sentences) for finding in findings if not finding.gap]


def _card(finding: Finding, compared: Compared, gap: Metric) -> Card:
    groups = [gap.group or "", gap.versus or ""]
    levels = [compared.value(compared.level, group) or 0.0 for group in groups]
    if compared.decided:
        fewer = round(100 * (levels[1] - levels[0]), 1 if abs(levels[1] - levels[0]) < 0.1 else None)
        figure = ratio_words(gap.value)
        unit = f"as often: {abs(fewer):g} {'more' if fewer < 0 else 'fewer'} in 100"
    else:
        figure, unit = gap_size(compared.get("mean_gap", gap.group), gap).rsplit(" ", 1)
    bars = [
        Bar(group, text, level / max(levels) if min(levels) >= 0 and max(levels) else 0.0)
        for group, text, level in zip(groups, levels_in_words(compared, *groups), levels, strict=True)
    ]
    title = f"By {compared.attribute}" + (f": {compared.score}" if compared.audit.scores[1:] else "")
    return Card(title, figure, unit, beyond_chance(gap) and compared.shortfall(gap) > 0, bars, finding.sentences)
