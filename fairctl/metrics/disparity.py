"""Groups compared: gaps and ratios, with their intervals.

An attribute's figure is that of its worst pair of groups, so its interval must hold for all groups at once. Only the
end that claims a disparity needs widening for that: the other end is wrong only if the truly worst pair's is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.base.errors import listed
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.performance import Profile
from fairctl.metrics.ratios import ratio_ends
from fairctl.stats.estimate import UNIFORM, Estimate, undefined
from fairctl.stats.intervals import (
    Bounded,
    Mean,
    Rate,
    critical_value,
    difference_bounds,
    finite,
    fisher_p_value,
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
    uniform = UNIFORM if _all_alike(compared, GAPS["parity_gap"]) else None
    result = {}
    for name, rate in RATIOS.items():
        if rate in overall.rates:
            obstacle = uniform if name == "impact_ratio" else None if overall.mean.deviation else CONSTANT
            result[name] = _ratios(name, rate, groups, reference, too_few or obstacle)
    # If only the approved have outcomes, every group's error rates are 1, and a gap of 0 would pass for fairness.
    one_sided = ONE_SIDED_LABELS if _all_alike(compared, GAPS["equalized_odds_gap"]) else None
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


def pairs(count: int) -> int:
    return count * (count - 1) // 2


def _all_alike(groups: Sequence[Group], names: Sequence[str]) -> bool:
    rates = [group.profile.rates.get(name) for group in groups for name in names]
    return {rate.value for rate in rates if rate and rate.total} in ({0}, {1})


def _bounded(items: Sequence[Rate | Mean], comparisons: int) -> Floats:
    z = critical_value(comparisons)
    return np.array([(item.value, *item.bounds(z)) for item in items]).T


def _against_rivals(bounded: Floats, candidates: Ints) -> tuple[Bounded, Bounded, Bools]:
    """All groups as a column, the highest of the candidates as a row, and where a group meets itself."""
    if len(candidates) > RIVALS:
        candidates = candidates[np.unique(np.argsort(-bounded[:, candidates], axis=1)[:, :RIVALS])]
    itself = np.arange(bounded.shape[1])[:, None] == candidates
    return tuple(bounded[:, :, None]), tuple(bounded[:, candidates]), itself


def _range(items: Sequence[Rate | Mean], groups: Sequence[Group], comparisons: int) -> Estimate:
    """Highest less lowest. Bounding every pair at once is what lets the interval reach 0 for equal groups."""
    ends = {}
    for count in {1, comparisons}:
        own, rivals, itself = _against_rivals(_bounded(items, count), np.arange(len(items)))
        ends[count] = [float(end[~itself].max(initial=0.0)) for end in difference_bounds(rivals, own)]
    order = sorted(range(len(items)), key=lambda place: items[place].value)
    top, bottom = items[order[-1]], items[order[0]]
    return Estimate(
        value=top.less(bottom) if isinstance(top, Rate) and isinstance(bottom, Rate) else top.value - bottom.value,
        low=ends[comparisons][0],
        high=finite(ends[1][1]),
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
    low, high = max(gap.low or 0.0 for gap in gaps), max(gap.high or 0.0 for gap in gaps)
    return replace(max(gaps, key=lambda gap: gap.value or 0.0), low=low, high=min(1.0, high))


def _ratios(name: str, rate: str, groups: Sequence[Group], reference: str | None, obstacle: str | None) -> Estimate:
    known = [group for group in groups if group.known]
    rates = [group.profile.rates[rate] for group in known]
    compared = np.flatnonzero([group.compared for group in known])
    stated = next((place for place, group in enumerate(compared) if known[group].name == reference), None)
    if not obstacle:
        ends = ratio_ends(np.array([rates[group].value for group in compared]), stated)
        worst, base = (compared[end].item() for end in ends)
        if not rates[base].hits:
            cure = "; set --threshold or --reference" if name == "impact_ratio" else ""
            obstacle = f"the {rate} of {listed([known[base].name])}, with which groups are compared, is 0{cure}"
    for group in groups:
        group.profile.estimates[name] = undefined(obstacle or "unknown rows are left out of ratios")
    if obstacle:
        return undefined(obstacle)

    # Without a reference, any other group may truly be the highest, and any pair the worst.
    rivals = compared if stated is None else np.array([base])
    for_one, for_all = (len(compared) - 1, pairs(len(compared))) if stated is None else (1, len(compared) - 1)
    bounds = {count: _ratio_bounds(rates, rivals, count) for count in {1, for_one, for_all}}
    for place, (group, own) in enumerate(zip(known, rates, strict=True)):
        value = own.over(rates[base])
        group.profile.estimates[name] = Estimate(
            value=value,
            low=min(bounds[1][0][place], value),
            high=finite(max(bounds[for_one][1][place], value)),
            rows=own.rows,
            p_value=None if place == base else fisher_p_value(own, rates[base]),
            versus=known[base].name,
        )
    each = [known[place].profile.estimates[name] for place in compared]
    lowest = known[worst].profile.estimates[name]
    return replace(
        lowest,
        low=min(estimate.low or 0.0 for estimate in each),
        high=max(lowest.value or 0.0, min(bounds[for_all][1][place] for place in compared)),
        p_value=min(1.0, for_all * min(1.0 if e.p_value is None else e.p_value for e in each)),
        worst=known[worst].name,
        simultaneous=True,
    )


def _ratio_bounds(rates: Sequence[Rate], rivals: Ints, comparisons: int) -> list[list[float]]:
    """The lower and the upper bounds of each rate over the highest of its rivals. Over itself, it is exactly 1."""
    own, others, itself = _against_rivals(_bounded(rates, comparisons), rivals)
    return [np.where(itself, 1, end).min(axis=1).tolist() for end in ratio_bounds(own, others)]
