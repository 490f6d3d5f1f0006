"""The gaps of one attribute with the controls held equal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.auditing.review.compared import Figures, decision_obstacle, favoured_level, in_per_cent
from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import counted, listed, quoted
from fairctl.base.notes import Notes
from fairctl.metrics.disparity import TOO_FEW, Group
from fairctl.metrics.review.comparison import Comparison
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
    found = {}
    if (favoured := scored.favoured) is None:
        found["adjusted_gap"] = controlled.gaps(scored.scores)
    elif not obstacle:
        fit = controlled.logit(favoured)
        found["adjusted_gap"] = controlled.rate_gaps(fit)
        found["adjusted_odds_ratio"], figures.summary["adjusted_odds_ratio"] = comparison.ratios(
            lambda against: controlled.odds_ratios(fit, against)
        )
        if fit.separated is not None and (separating := [name for name in fit.separating if name != GROUPS]):
            notes.warn(
                f"Among the controls, {listed(separating)} settled the decision in "
                f"{counted(int(fit.separated.sum()), 'row')}, which say nothing about the groups."
            )
    if in_per_cent(scored) and scored.distribution.values[0] > 0:
        found["adjusted_percent_gap"] = controlled.percent_gaps(np.where(weights > 0, scored.scores, 1))
    elif in_per_cent(scored):
        figures.add_undefined("adjusted_percent_gap", "some amounts are 0, which has no logarithm")
    for metric, estimates in found.items():
        figures.each[metric] = [
            replace(estimate, rows=group.profile.mean.rows) for estimate, group in zip(estimates, groups, strict=True)
        ]
    for group, estimate in zip(groups, found.get("adjusted_gap", []), strict=False):
        if estimate.value is None and group.compared:
            notes.warn(f"There is no adjusted gap for {quoted(group.name)}: {estimate.note}.")
