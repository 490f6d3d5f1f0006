"""An audit's findings in plain words."""

from fairctl.auditing.findings import AuditFindings
from fairctl.base.errors import quoted
from fairctl.metrics.record import Metric
from fairctl.render.text import number

FOUR_FIFTHS = 0.8


def audit_sentences(audit: AuditFindings) -> list[str]:
    sentences = []
    for attribute in audit.attributes:
        ratio = ratio_of(audit, attribute, audit.scores[0])
        if ratio:
            sentences.append(_about_attribute(audit, attribute, ratio))
    for name, words in (
        ("auc", "Ranking accuracy (AUC, where 0.5 is a coin toss and 1 is perfect)"),
        ("mse", "Mean squared error"),
    ):
        values = [(score, audit.value(name, score=score)) for score in audit.scores]
        if values[0][1] is not None:
            sentences.append(f"{words} is {' and '.join(f'{number(value)} for {score}' for score, value in values)}.")
            break
    if roughness := audit.get("roughness"):
        share = f"{roughness.value or 0:.0%} of those between any two people, in squared terms"
        finding = f"cannot be judged: {roughness.note}" if roughness.value is None else f"are {share}"
        sentences.append(f"Differences in {roughness.score} between similar people {finding}.")
    return sentences


def ratio_of(audit: AuditFindings, attribute: str, score: str) -> Metric | None:
    """The ratio of decisions where there are any, and else of scores past the median."""
    return audit.get("impact_ratio", attribute, score=score) or audit.get("scoring_ratio", attribute, score=score)


def _about_attribute(audit: AuditFindings, attribute: str, ratio: Metric) -> str:
    if ratio.value is None:
        return f"By {attribute}, groups cannot be compared: {ratio.note}."
    decided = ratio.metric == "impact_ratio"
    rates = (
        audit.value("favourable_rate" if decided else "scoring_rate", attribute, group, score=ratio.score)
        for group in (ratio.worst, ratio.versus)
    )
    outcome = "gets the favourable decision" if decided else "is on the favourable side of the median"
    if ratio.worst == ratio.versus:
        sentence = f"By {attribute}, no group {outcome} less often than {quoted(ratio.versus)}."
    else:
        if ratio.value >= FOUR_FIFTHS:
            verdict = "within the four-fifths guideline"
        elif (ratio.high or 1) >= FOUR_FIFTHS:
            verdict = "below the four-fifths guideline, though with so few rows that could be chance"
        else:
            verdict = "below the four-fifths guideline by more than chance explains"
        shares = " against ".join(f"{rate or 0:.1%}" for rate in rates)
        sentence = (
            f"By {attribute}, {quoted(ratio.worst)} {outcome} {_percent(ratio.value)} as often as "
            f"{quoted(ratio.versus)} ({shares}). That is {verdict}."
        )
    last = ratio_of(audit, attribute, audit.scores[-1])
    if last and last is not ratio:
        sentence += (
            f" With {last.score}, the lowest ratio is {'undefined' if last.value is None else _percent(last.value)}."
        )
    return sentence


def _percent(ratio: float) -> str:
    """Never rounded up onto the guideline."""
    return f"{min(ratio, 0.799):.1%}" if 0.795 <= ratio < FOUR_FIFTHS else f"{ratio:.0%}"
