"""The rule of the choice. It is fixed before any candidate is seen."""

from collections.abc import Sequence

import numpy as np

from fairctl.auditing.findings import Check
from fairctl.auditing.limits import Limit
from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.kinds import usual_threshold
from fairctl.metrics.scored import Scored
from fairctl.repairs.adjust.held_out import GAP_OF
from fairctl.searching.record import DISPARITY, MOVEMENT, Candidate, Measure, Rule, Standing
from fairctl.searching.settings import SearchSettings

USUAL_BUDGET = 0.01


def share_approved(scored: Scored, limits: Sequence[Limit], settings: SearchSettings, notes: Notes) -> float | None:
    """The share that every candidate favours. At one fixed threshold, a candidate could gain by approving more."""
    if settings.favourable is None:
        settings.refuse("needs --favourable high or low, to know which decision is the good one", "threshold")
    threshold = usual_threshold(scored.kind) if settings.threshold is None else settings.threshold
    share = settings.approve
    if share is not None:
        share = _within_reach(share, scored, notes)
    elif threshold is not None and settings.favourable:
        share = float(scored.outcome.favoured_share(scored.distribution, np.array(threshold)))
        cure = "Give the cut-off in use with --threshold, or the share approved with --approve."
        require(0.001 < share < 0.999, f"At a cut-off of {threshold:g}, nearly every decision is the same. {cure}")
        said = (
            f"At the cut-off {threshold:g}, {share:.1%} get the favourable decision. So they do under each candidate."
        )
        if settings.threshold is None:
            notes.warn(f"No cut-off is stated. {said} {cure}")
        else:
            notes.note(said)
    decided = [f"A limit on {limit.metric}" for limit in limits if CATALOGUE[limit.metric].uses_cut_off]
    if settings.constraint != "parity":
        decided.append(f"--constraint {settings.constraint}")
    for needing in decided:
        require(share, f"{needing} is about decisions. Give --favourable, and --approve or --threshold.")
    return share


def _within_reach(share: float, scored: Scored, notes: Notes) -> float:
    """Candidates part the ties of a coarse score, and must not be compared with it at another share than its own."""
    nearest = scored.outcome.cut_off(scored.distribution, share)
    if not nearest.misses(share):
        return share
    missed = f"No cut-off on the given scores approves {share:.1%}, since equal scores are not parted."
    require(0.001 < nearest.share < 0.999, f"{missed} The nearest gives nearly everyone the same decision.")
    notes.warn(f"{missed} The nearest, {nearest.threshold!r}, approves {nearest.share:.1%}. So does each candidate.")
    return nearest.share


def rule_for(scored: Scored, approve: float | None, settings: SearchSettings) -> Rule:
    limited = bool(settings.min or settings.max)
    if settings.max_auc_loss is not None:
        settings.refuse("cannot be used with --max-auc-loss. Give one budget", "max_gini_loss")
    if scored.labels is None:
        settings.refuse("needs --label", "max_auc_loss", "max_gini_loss")
        require(limited, "Give --label, so that accuracy can be weighed, or a limit such as --min impact_ratio=0.8.")
    elif scored.classes is None:
        settings.refuse("needs a label with two classes. For amounts, give --max-gini-loss", "max_auc_loss")
    by_auc = scored.classes is not None and settings.max_gini_loss is None
    budget = settings.max_auc_loss if by_auc else settings.max_gini_loss
    return Rule(
        fairness="w1" if approve is None else GAP_OF.get(settings.constraint, "impact_ratio"),
        cost=MOVEMENT if scored.labels is None else "auc" if by_auc else "gini",
        budget=USUAL_BUDGET if budget is None and not limited else budget,
        min=dict(settings.min or {}),
        max=dict(settings.max or {}),
    )


def margin_for(*, dealt_alike: bool) -> float:
    """The share of its interval by which a figure must clear a limit, to be likely to meet it on other rows.

    Parts that are dealt alike from one table differ less than independent samples do. With only 0.5, though, a pick
    that is confirmed still misses the limit on new rows about one time in ten.
    """
    return 0.7 if dealt_alike else 1.0


def standing_of(rule: Rule, cost: Measure, checks: Sequence[Check], margin: float) -> Standing:
    budget = np.inf if rule.budget is None else rule.budget
    if -cost.difference > budget or not meets_limits(checks):
        return "missed"
    return "clear" if -cost.difference_low <= budget and clears_limits(checks, margin) else "met"


def meets_limits(checks: Sequence[Check]) -> bool:
    return all(check.verdict == "pass" for check in checks)


def clears_limits(checks: Sequence[Check], margin: float) -> bool:
    return meets_limits(checks) and all(_clears(check, margin) for check in checks)


def _clears(check: Check, margin: float) -> bool:
    worst = check.low if check.bound == "min" else check.high
    if check.proven or check.value is None or worst is None:
        return check.proven
    return abs(check.value - check.limit) >= margin * abs(check.value - worst)


def pick(rule: Rule, candidates: Sequence[Candidate]) -> Candidate | None:
    """The cheapest that meets the limits or, with none, the fairest within the budget.

    One that only just qualifies would miss on new rows half of the time, so any that is clear of chance comes first.
    """

    def cost(candidate: Candidate) -> float:
        return candidate.figure(rule.cost).value * (1 if rule.cost == MOVEMENT else -1)

    def disparity(candidate: Candidate) -> float:
        return candidate.figure(DISPARITY).difference

    fairer = [own for own in candidates if disparity(own) < 0]
    for standing in ("clear", "met"):
        if qualified := [own for own in fairer if own.standing == standing]:
            return min(qualified, key=cost if rule.has_limits else disparity)
    return None
