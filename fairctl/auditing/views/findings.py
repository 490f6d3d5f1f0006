"""What a reader with one minute should know of an audit."""

from dataclasses import dataclass

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.sentences import attribute_sentences, gap_words, span
from fairctl.auditing.views.terms import in_words
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import Digits, number

_ACCURACY = {
    "auc": "AUC (0.5 is a coin toss, 1 is perfect)",
    "gini": "Gini (0 ranks no better than chance, 1 is perfect)",
    "mse": "Mean squared error",
}


@dataclass
class Finding:
    sentences: list[str]
    compared: Compared | None = None
    gap: Metric | None = None
    """Between the two groups that the first sentence names."""


def audit_findings(audit: AuditFindings) -> list[Finding]:
    each = [Compared(audit, attribute, audit.scores[0]) for attribute in audit.attributes]
    found = [Finding(attribute_sentences(one), one, one.worst(one.measure)) for one in each]
    others = [_accuracy(audit), _similar_people(audit)]
    return [*found, *_intersection(audit, found), *(Finding([sentence]) for sentence in others if sentence)]


def findings_section(audit: AuditFindings) -> Section:
    return Section(f"Findings on {audit.scores[0]}", lines=[" ".join(f.sentences) for f in audit_findings(audit)])


def _intersection(audit: AuditFindings, singles: list[Finding]) -> list[Finding]:
    """The cell that fares worst, if chance cannot explain it and no single attribute already shows as much."""
    shown = max((one.compared.shortfall(one.gap) for one in singles if one.compared and one.gap), default=0.0)
    candidates = []
    for name in audit.intersections:
        compared = Compared(audit, name, audit.scores[0])
        cells = compared.ranked(compared.measure)
        gaps = (compared.for_all_groups(own, len(cells)) for c in cells if (own := compared.get(compared.measure, c)))
        gap = next(filter(compared.confirms, gaps), None)
        if gap and compared.shortfall(gap) > shown:
            candidates.append((compared.shortfall(gap), compared, gap))
    if not candidates:
        return []
    _, compared, gap = max(candidates, key=lambda candidate: candidate[0])
    sentence = f"By {compared.attribute}, {gap_words(compared, gap)}, beyond chance {span(gap)}."
    return [Finding([sentence], compared, gap)]


def _accuracy(audit: AuditFindings) -> str:
    for name, words in _ACCURACY.items():
        found = [m for score in audit.scores if (m := audit.get(name, score=score)) and m.value is not None]
        if found:
            digits = Digits(found)
            if len(audit.scores) == 1:
                return f"{words} is {digits.with_interval(found[0])}."
            return f"{words} is {in_words([f'{digits.number(m.value)} for {m.score}' for m in found])}."
    return ""


def _similar_people(audit: AuditFindings) -> str:
    roughness = audit.get("roughness")
    if roughness is None:
        return ""
    if roughness.value is None:
        return f"Whether similar people get a similar {roughness.score} cannot be judged: {roughness.note}."
    return (
        f"Similar people's {roughness.score} has roughness {number(roughness.value)} "
        "(0: they get the same; 1: they differ as much as strangers)."
    )
