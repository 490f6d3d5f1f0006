"""The gaps of one attribute with the controls held equal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.auditing.review.compared import Figures, decision_obstacle, favoured_level, in_per_cent
from fairctl.auditing.views.small import is_hidden
from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import counted, listed
from fairctl.base.notes import Notes
from fairctl.metrics.disparity import TOO_FEW, Group
from fairctl.metrics.review.comparison import ByGroup, Comparison
from fairctl.metrics.review.controls import GROUPS, Controlled
from fairctl.metrics.review.design import Term
from fairctl.metrics.scored import Scored


def members_of(codes: Ints, groups: Sequence[Group], count: int) -> tuple[Ints, Floats]:
    """Each row's place among the groups, and 1 for the rows that have one."""
    places, present = np.zeros(count, dtype=codes.dtype), np.zeros(count)
    own = [group.code for group in groups]
    places[own], present[own] = np.arange(len(own)), 1
    return places[codes], present[codes]


def add_unadjusted(figures: Figures, scored: Scored, reason: str) -> None:
    figures.add_undefined("adjusted_gap", reason)
    if scored.threshold is not None:
        figures.add_undefined("adjusted_odds_ratio", reason, ratio=True)
    if in_per_cent(scored):
        figures.add_undefined("adjusted_percent_gap", reason)


def add_adjusted(
    figures: Figures,
    groups: Sequence[Group],
    comparison: Comparison | None,
    scored: Scored,
    members: tuple[np.ndarray, Floats],
    controls: list[Term],
    notes: Notes,
) -> None:
    """`members` holds each row's group or probabilities, and 1 for the rows whose group is known."""
    obstacle = decision_obstacle(groups, comparison)
    add_unadjusted(figures, scored, obstacle or TOO_FEW)
    if comparison is None:
        return
    weights = members[1] if scored.weights is None else members[1] * scored.weights
    sizes = [favoured_level(group.profile).size for group in groups]
    controlled = Controlled(members[0], controls, weights, scored.counts, comparison, sizes)

    def with_rows(estimates: ByGroup) -> ByGroup:
        return [replace(one, rows=group.profile.mean.rows) for one, group in zip(estimates, groups, strict=True)]

    if (favoured := scored.favoured) is None:
        figures.each["adjusted_gap"] = with_rows(controlled.gaps(scored.scores))
    elif not obstacle:
        fit = controlled.logit(favoured)
        figures.each["adjusted_gap"] = with_rows(controlled.rate_gaps(fit))
        ratios = comparison.ratios(lambda against: with_rows(controlled.odds_ratios(fit, against)))
        figures.add_ratios("adjusted_odds_ratio", ratios)
        if fit.separated is not None and (separating := [name for name in fit.separating if name != GROUPS]):
            notes.note(
                f"Among the controls, {listed(separating)} settled the decision in "
                f"{counted(int(fit.separated.sum()), 'row')}, which say nothing about the groups."
            )
    if in_per_cent(scored) and scored.distribution.values[0] > 0:
        amounts = np.where(weights > 0, scored.scores, 1)
        figures.each["adjusted_percent_gap"] = with_rows(controlled.percent_gaps(amounts))
    elif in_per_cent(scored):
        figures.add_undefined("adjusted_percent_gap", "some amounts are 0, which has no logarithm")
    if not obstacle:
        _warn_of_missing(groups, figures.each["adjusted_gap"], notes)


def _warn_of_missing(groups: Sequence[Group], gaps: ByGroup, notes: Notes) -> None:
    names_by_reason = defaultdict(list)
    for group, gap in zip(groups, gaps, strict=True):
        # The reason can tell what was decided for everyone in the group.
        if gap.value is None and not is_hidden(group.profile.mean.rows):
            names_by_reason[gap.note].append(group.name)
    for reason, names in names_by_reason.items():
        notes.warn(f"No adjusted gap for {listed(names, 3)}: {reason}.")
