"""What an audit measured, in words: its direction, its cut-offs and its rows."""

from collections.abc import Sequence

from fairctl.auditing.findings import AuditFindings
from fairctl.base.errors import counted, listed
from fairctl.render.layout import Section

FOUR_FIFTHS = 0.8
INTERVALS = (
    "Brackets hold 95% intervals: for all groups at once in findings, verdicts and an attribute's own figures, "
    "and for that group alone in a group's row."
)


def in_words(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def headcount(audit: AuditFindings, people: float) -> str:
    return f"{people:,.0f} people" if audit.count and people != 1 else counted(round(people), "row")


def is_decided(audit: AuditFindings, score: str) -> bool:
    return audit.get("favourable_rate", score=score) is not None


def heading(audit: AuditFindings) -> Section:
    people = f", {headcount(audit, audit.people)}" if audit.count else ""
    return Section(f"Audit of {audit.input}: {counted(audit.rows, 'row')}{people}", lines=[terms(audit)])


def terms(audit: AuditFindings) -> str:
    by_rule: dict[str, list[str]] = {}
    for score in audit.scores:
        by_rule.setdefault(_rule(audit, score), []).append(score)
    rules = [f"{in_words(scores)} {rule}" for rule, scores in by_rule.items()]
    columns = audit.columns.values()
    assumed = ["the direction (--favourable)"] * (audit.favourable is None)
    assumed += ["the cut-off (--threshold)"] * any(c.cut_off == "assumed" and c.kind != "decision" for c in columns)
    weights = [column for column in dict.fromkeys([audit.weight, audit.exposure]) if column]
    sentences = [f"Favourable: {'; '.join(rules)}."]
    sentences += [f"Assumed: {in_words(assumed)}."] if assumed else []
    sentences += [f"Weighted by {in_words(weights)}."] if weights else []
    sentences += [f"Only rows where {in_words(audit.where)}."] if audit.where else []
    return " ".join(sentences)


def _rule(audit: AuditFindings, score: str) -> str:
    column = audit.columns[score]
    threshold, low = audit.thresholds[score], audit.outcome.low_is_favourable
    if not is_decided(audit, score):
        return cut_off_rule(None, low)
    if column.kind == "decision" or threshold is None:
        return decision_rule(audit.selected, low)
    rule = cut_off_rule(threshold, low)
    if column.cut_off == "approve":
        return f"{rule}, which approves {audit.value('favourable_rate', score=score) or 0:.1%}"
    return f"{rule}, as in {column.decisions}" if column.decisions else rule


def cut_off_rule(threshold: float | None, low: bool) -> str:
    """What makes a score favourable, to follow its name."""
    if threshold is None:
        return "when low" if low else "when high"
    return f"{'<' if low else '>='} {threshold:.12g}"


def decision_rule(selected: Sequence[str], low: bool) -> str:
    """The same for a column of decisions."""
    if selected:
        return f"{'other than' if low else 'of'} {listed(selected)}"
    return "of 0 (no)" if low else "of 1 (yes)"
