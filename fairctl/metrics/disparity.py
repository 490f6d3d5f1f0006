"""Groups compared: gaps, ratios and distances, with intervals that hold for all groups at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import listed
from fairctl.metrics import distances
from fairctl.metrics.performance import Profile, Scored, profile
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


@dataclass
class Group:
    name: str
    profile: Profile
    compared: bool
    """False for unknown rows, and for groups that the user left out as too small."""
    known: bool


def measure_group(rows: Ints, whole: Scored) -> Profile:
    own = whole.take(rows)
    subset = distances.Subset(whole.distribution, whole.places[rows], own.weights)
    own.distribution = subset.distribution
    result, size = profile(own, whole.distribution), own.distribution.rows
    result.estimates["share"] = Estimate(value=own.distribution.weight / whole.distribution.weight, rows=size)
    for name in distances.DISTANCES:
        result.estimates[name] = Estimate(value=getattr(subset, name)(), rows=size)
    return result


def compare_groups(
    groups: Sequence[Group], overall: Profile, chance: distances.Chance, reference: Group | None
) -> dict[str, Estimate]:
    """The attribute's metrics. Each group's own ratios and chance levels are added to its profile."""
    compared = [group for group in groups if group.compared]
    selected = {g.profile.rates["selection_rate"].value for g in compared if "selection_rate" in overall.rates}
    too_few = "fewer than two groups to compare" if len(compared) < 2 else None
    uniform = UNIFORM if selected in ({0}, {1}) else None
    constant = None if overall.mean.deviation else "every score is the same"
    result = {}
    for name, rate in RATIOS.items():
        if rate in overall.rates:
            obstacle = too_few or (uniform if name == "impact_ratio" else constant)
            result[name] = _ratios(name, rate, groups, reference, obstacle)
    for name, rates in GAPS.items():
        if rates[0] in overall.rates:
            obstacle = too_few or uniform
            result[name] = undefined(obstacle) if obstacle else _largest_gap(rates, compared)
    obstacle = too_few or constant
    result["smd"] = undefined(obstacle) if obstacle else _standardised_gap(compared, overall.mean.deviation)
    for name in distances.DISTANCES:
        estimate = _distance(name, groups, overall.mean, chance)
        result[name] = undefined(obstacle) if obstacle else estimate
    return result


def _bounded(items: Sequence[Rate | Mean], comparisons: int) -> Floats:
    z = critical_value(comparisons)
    return np.array([(item.value, *item.bounds(z)) for item in items]).T


def _pairs(count: int) -> int:
    return count * (count - 1) // 2


def _against_rivals(own: Floats, others: Floats) -> tuple[Bounded, Bounded]:
    """Each of `own` as a column, beside the highest of `others` as a row."""
    rivals = others[:, np.unique(np.argsort(-others, axis=1)[:, :RIVALS])]
    return (own[0, :, None], own[1, :, None], own[2, :, None]), (rivals[0], rivals[1], rivals[2])


def _range(items: Sequence[Rate | Mean], groups: Sequence[Group], comparisons: int) -> Estimate:
    """Highest less lowest. Bounding every pair at once is what lets the interval reach 0 for equal groups."""
    bounded = _bounded(items, comparisons)
    own, rivals = _against_rivals(bounded, bounded)
    low, high = difference_bounds(rivals, own)
    # A group is not uncertain about its gap to itself.
    itself = (own[0] == rivals[0]) & (own[1] == rivals[1])
    high = np.where(itself & (itself.cumsum(axis=1) == 1), 0, high)
    lowest, highest = int(bounded[0].argmin()), len(items) - 1 - int(bounded[0][::-1].argmax())
    top, bottom = items[highest], items[lowest]
    value = top.value - bottom.value
    if isinstance(top, Rate) and isinstance(bottom, Rate):
        value = top.less(bottom)
    return Estimate(
        value=value,
        low=max(0.0, float(low.max())),
        high=finite(high.max()),
        rows=bottom.rows,
        worst=groups[lowest].name,
        versus=groups[highest].name,
    )


def _largest_gap(rates: Sequence[str], groups: Sequence[Group]) -> Estimate:
    gaps = []
    for rate in rates:
        if empty := [group for group in groups if not group.profile.rates[rate].total]:
            reason = empty[0].profile.estimates[rate].note
            return undefined(f"{rate} is undefined for {listed((g.name for g in empty), 3)}: {reason}")
        gaps.append(_range([g.profile.rates[rate] for g in groups], groups, len(rates) * _pairs(len(groups))))
    low, high = max(gap.low or 0.0 for gap in gaps), max(gap.high or 0.0 for gap in gaps)
    return replace(max(gaps, key=lambda gap: gap.value or 0.0), low=low, high=min(1.0, high))


def _standardised_gap(groups: Sequence[Group], deviation: float) -> Estimate:
    gap = _range([group.profile.mean for group in groups], groups, _pairs(len(groups)))
    gap.value, gap.low, gap.high = (x if x is None else x / deviation for x in (gap.value, gap.low, gap.high))
    return gap


def _ratios(name: str, rate: str, groups: Sequence[Group], reference: Group | None, obstacle: str | None) -> Estimate:
    known = [group for group in groups if group.known]
    compared = [group for group in groups if group.compared]
    base = None if obstacle else reference or max(compared, key=lambda group: group.profile.rates[rate].value)
    if base and not base.profile.rates[rate].hits:
        cure = "; set --threshold or --reference" if name == "impact_ratio" else ""
        obstacle = f"the {rate} of {listed([base.name])}, with which groups are compared, is 0{cure}"
    for group in groups:
        group.profile.estimates[name] = undefined(obstacle or "unknown rows are left out of ratios")
    if obstacle or base is None:
        return undefined(obstacle or "")

    top = base.profile.rates[rate]
    comparisons = len(compared) - 1 if reference else _pairs(len(compared))
    rivals = [top] if reference else [group.profile.rates[rate] for group in compared]
    own, others = _against_rivals(
        _bounded([group.profile.rates[rate] for group in known], comparisons), _bounded(rivals, comparisons)
    )
    lows, highs = ratio_bounds(own, others)
    # A group's ratio to itself is 1, with no uncertainty.
    itself = (own[0] == others[0]) & (own[1] == others[1])
    among_rivals = np.array([[group is base if reference else group.compared] for group in known])
    itself &= (itself.cumsum(axis=1) == 1) & among_rivals
    lows, highs = np.where(itself, 1, lows).min(axis=1), np.where(itself, 1, highs).min(axis=1)
    for group, low, high in zip(known, lows.tolist(), highs.tolist(), strict=True):
        mine = group.profile.rates[rate]
        value = mine.over(top)
        group.profile.estimates[name] = Estimate(
            value=value,
            low=min(low, value),
            high=finite(max(high if reference or not group.compared else min(high, 1.0), value)),
            rows=mine.rows,
            p_value=None if group is base else fisher_p_value(mine, top),
            versus=base.name,
        )
    each = [group.profile.estimates[name] for group in compared]
    worst = min(range(len(each)), key=lambda position: each[position].value or 0.0)
    return replace(
        each[worst],
        low=min(estimate.low or 0.0 for estimate in each),
        high=min([1.0, *(estimate.high for estimate in each if estimate.high is not None)]),
        p_value=min(1.0, comparisons * min(1.0 if e.p_value is None else e.p_value for e in each)),
        worst=compared[worst].name,
    )


def _distance(name: str, groups: Sequence[Group], overall: Mean, chance: distances.Chance) -> Estimate:
    """By the triangle inequality, a distance is within chance's level of its true value."""
    compared = np.array([group.compared for group in groups])
    if not compared.any():
        return undefined("no group to compare")
    means = [group.profile.mean for group in groups]
    shares = np.array([group.profile.estimates["share"].value for group in groups])
    sizes = np.array([mean.size for mean in means])
    scales = np.sqrt(np.maximum((1 - 2 * shares) / sizes + 1 / overall.size, 1e-24))
    # A group that is more spread out than the whole is also noisier.
    wider = np.maximum(1, np.array([mean.deviation for mean in means]) / (overall.deviation or 1))
    noise = scales if name == "ks" else scales * wider
    draws = chance.draws(name, float(scales[compared].max()))
    alone = chance.level(draws, np.ones(1))
    ceiling = 1.0 if name == "ks" else np.inf
    estimates = [group.profile.estimates[name] for group in groups]
    values = np.array([estimate.value for estimate in estimates])
    for estimate, value, scale, margin in zip(
        estimates, values.tolist(), scales.tolist(), (alone * noise).tolist(), strict=True
    ):
        estimate.low, estimate.high = max(0.0, value - margin), min(ceiling, value + margin)
        estimate.chance = min(ceiling, alone * scale)
    margins = chance.level(draws, np.ones(compared.sum())) * noise
    worst = int(np.where(compared, values, -1).argmax())
    return replace(
        estimates[worst],
        low=max(0.0, float((values - margins)[compared].max())),
        high=min(ceiling, float((values + margins)[compared].max())),
        chance=min(ceiling, chance.level(draws, scales[compared])),
        worst=groups[worst].name,
    )
