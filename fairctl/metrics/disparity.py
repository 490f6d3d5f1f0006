"""Groups compared: gaps and ratios, with their intervals.

An attribute's figure is that of its worst pair of groups, so its interval must hold for all groups at once. Only the
end that claims a disparity needs widening for that: the other end is wrong only if the truly worst pair's is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Bools, Ints
from fairctl.base.errors import listed
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.performance import Profile
from fairctl.stats.estimate import UNIFORM, Estimate, undefined
from fairctl.stats.intervals import (
    Bounded,
    Mean,
    Rate,
    critical_value,
    difference,
    difference_bounds,
    finite,
    fisher_p_value,
    pairs,
    ratio_bounds,
)

RIVALS = 64
"""A group is compared with this many of the highest groups, so that cost is not quadratic in groups."""
RATIOS = {"impact_ratio": "favourable_rate", "scoring_ratio": "scoring_rate"}
GAPS = {
    "parity_gap": ("favourable_rate",),
    "equal_opportunity_gap": ("opportunity_rate",),
    "equalized_odds_gap": ("opportunity_rate", "undeserved_rate"),
    "predictive_parity_gap": ("favourable_precision",),
}
TOO_FEW = "fewer than two groups to compare"
CONSTANT = "every score is the same"
ONE_SIDED_LABELS = "every row with a label has the same decision, so the errors cannot be seen"


@dataclass
class Group:
    name: str
    profile: Profile
    compared: bool
    """False for unknown rows, and for groups that the user left out as too small."""
    known: bool
    code: int = 0


def compare_rates(groups: Sequence[Group], overall: Profile, reference: str | None) -> dict[str, Estimate]:
    """The attribute's ratios and gaps. Each group's own ratios are added to its profile."""
    compared = [group for group in groups if group.compared]
    too_few = TOO_FEW if len(compared) < 2 else None
    uniform = UNIFORM if all_alike(groups) else None
    constant = None if overall.mean.deviation else CONSTANT
    result = {}
    for name, rate in RATIOS.items():
        if rate in overall.rates:
            obstacle = too_few or (uniform if name == "impact_ratio" else constant)
            result[name] = _undefined_ratios(name, groups, obstacle) if obstacle else _ratios(name, groups, reference)
    # If only the approved have outcomes, every group's error rates are 1, and a gap of 0 would pass for fairness.
    one_sided = ONE_SIDED_LABELS if all_alike(groups, GAPS["equalized_odds_gap"]) else None
    for name, rates in GAPS.items():
        if rates[0] in overall.rates:
            obstacle = too_few or uniform or (one_sided if "opportunity_rate" in rates else None)
            result[name] = undefined(obstacle) if obstacle else _largest_gap(rates, compared)
    return result


def standardised_gap(groups: Sequence[Group], overall: Profile, outcome: Outcome) -> Estimate:
    compared, deviation = [group for group in groups if group.compared], overall.mean.deviation
    if len(compared) < 2 or not deviation:
        return undefined(TOO_FEW if len(compared) < 2 else CONSTANT)
    gap = _range([group.profile.mean for group in compared], compared, pairs(len(compared)))
    gap.value, gap.low, gap.high = (x if x is None else x / deviation for x in (gap.value, gap.low, gap.high))
    if outcome.low_is_favourable:
        rows = next(group.profile.mean.rows for group in compared if group.name == gap.versus)
        return replace(gap, worst=gap.versus, versus=gap.worst, rows=rows)
    return gap


def all_alike(groups: Sequence[Group], rates: Sequence[str] = ("favourable_rate",)) -> bool:
    """Whether these rates are all 0, or all 1, in the groups that are compared."""
    found = (group.profile.rates.get(name) for group in groups if group.compared for name in rates)
    return {rate.value for rate in found if rate and rate.total} in ({0}, {1})


def _against_rivals(
    items: Sequence[Rate | Mean], candidates: Ints, comparisons: Sequence[int]
) -> tuple[Bounded, Bounded, Bools]:
    """All groups as a column, the highest of the candidates as a row, and where a group meets itself.

    The bounds have a layer for each number of comparisons that they must hold for.
    """
    values = np.array([item.value for item in items])
    low, high = np.array([[item.bounds(z) for item in items] for z in map(critical_value, comparisons)]).transpose(
        2, 0, 1
    )
    if len(candidates) > RIVALS:
        candidates = candidates[np.unique(np.argsort(-np.vstack([values, low, high])[:, candidates])[:, :RIVALS])]
    own = values[:, None], low[:, :, None], high[:, :, None]
    rivals = values[candidates], low[:, None, candidates], high[:, None, candidates]
    return own, rivals, np.arange(len(items))[:, None] == candidates


def _range(items: Sequence[Rate | Mean], groups: Sequence[Group], comparisons: int) -> Estimate:
    """Highest less lowest. Bounding every pair at once is what lets the interval reach 0 for equal groups."""
    own, rivals, itself = _against_rivals(items, np.arange(len(items)), (comparisons, 1))
    (low, _), (_, high) = difference_bounds(rivals, own)
    order = sorted(range(len(items)), key=lambda place: items[place].value)
    bottom = items[order[0]]
    return Estimate(
        value=difference(items[order[-1]], bottom),
        low=float(low[~itself].max(initial=0.0)),
        high=finite(high[~itself].max(initial=0.0)),
        rows=bottom.rows,
        worst=groups[order[0]].name,
        versus=groups[order[-1]].name,
        simultaneous=True,
    )


def _largest_gap(rates: Sequence[str], groups: Sequence[Group]) -> Estimate:
    gaps = []
    for rate in rates:
        if empty := [group for group in groups if not group.profile.rates[rate].total]:
            reason = empty[0].profile.estimates[rate].note
            return undefined(f"{rate} is undefined for {listed((g.name for g in empty), 3)}: {reason}")
        gaps.append(_range([g.profile.rates[rate] for g in groups], groups, len(rates) * pairs(len(groups))))
    largest = max(gaps, key=lambda gap: gap.value or 0.0)
    largest.low, largest.high = max(gap.low or 0.0 for gap in gaps), min(1.0, max(gap.high or 0.0 for gap in gaps))
    return largest


def _undefined_ratios(name: str, groups: Sequence[Group], reason: str) -> Estimate:
    for group in groups:
        group.profile.estimates[name] = undefined(reason)
    return undefined(reason)


def _ratios(name: str, groups: Sequence[Group], reference: str | None) -> Estimate:
    """The attribute's lowest ratio. Each group's own is added to its profile."""
    known = [group for group in groups if group.known]
    rates = [group.profile.rates[RATIOS[name]] for group in known]
    compared = [place for place, group in enumerate(known) if group.compared]
    stated = next((place for place in compared if known[place].name == reference), None)
    worst = min(compared, key=lambda place: rates[place].value)
    base = max(compared, key=lambda place: rates[place].value) if stated is None else stated
    if not rates[base].hits:
        reason = f"the {RATIOS[name]} of {listed([known[base].name])}, with which groups are compared, is 0"
        return _undefined_ratios(name, groups, reason + "; set --threshold or --reference" * (name == "impact_ratio"))
    _undefined_ratios(name, [group for group in groups if not group.known], "unknown rows are left out of ratios")

    # Without a reference, any other group may truly be the highest, and any pair the worst.
    others = len(compared) - 1
    rivals, for_one, for_all = (compared, others, pairs(len(compared))) if stated is None else ([base], 1, others)
    (lows, _, _), (_, highs, joint_highs) = _ratio_bounds(rates, np.array(rivals), (1, for_one, for_all))
    for group, own, low, high in zip(known, rates, lows, highs, strict=True):
        value = own.over(rates[base])
        group.profile.estimates[name] = Estimate(
            value=value,
            low=min(low, value),
            high=finite(max(high, value)),
            rows=own.rows,
            p_value=None if group is known[base] else fisher_p_value(own, rates[base]),
            versus=known[base].name,
        )
    each = [known[place].profile.estimates[name] for place in compared]
    lowest = known[worst].profile.estimates[name]
    return replace(
        lowest,
        low=min(estimate.low or 0.0 for estimate in each),
        high=max(lowest.value or 0.0, min(joint_highs[place] for place in compared)),
        p_value=min(1.0, for_all * min(estimate.p_value for estimate in each if estimate.p_value is not None)),
        worst=known[worst].name,
        simultaneous=True,
    )


def _ratio_bounds(rates: Sequence[Rate], rivals: Ints, comparisons: Sequence[int]) -> list[list[list[float]]]:
    """The lower and the upper bounds of each rate over the highest of its rivals. Over itself, it is exactly 1."""
    own, others, itself = _against_rivals(rates, rivals, comparisons)
    ends = np.where(itself, np.inf, ratio_bounds(own, others)).min(axis=-1)
    ends[..., rivals] = np.minimum(ends[..., rivals], 1)
    return ends.tolist()
