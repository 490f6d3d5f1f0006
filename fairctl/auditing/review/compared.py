"""One attribute's groups, each set against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fairctl.metrics.disparity import CONSTANT, TOO_FEW, Group, all_alike
from fairctl.metrics.performance import Profile
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.review.comparison import ByGroup, Comparison
from fairctl.metrics.review.gaps import gaps, odds_ratios, percent_gaps
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import UNIFORM, Estimate, undefined
from fairctl.stats.intervals import FEW_PEOPLE, Mean, Rate

NO_MEDIAN = "a median cannot be estimated from probabilities of groups"


@dataclass
class Figures:
    """Estimates for some groups, and for their attribute."""

    names: list[str]
    each: dict[str, ByGroup] = field(default_factory=dict)
    summary: dict[str, Estimate] = field(default_factory=dict)

    def add_ratios(self, metric: str, ratios: tuple[ByGroup, Estimate]) -> None:
        self.each[metric], self.summary[metric] = ratios

    def add_undefined(self, metric: str, reason: str, *, ratio: bool = False) -> None:
        self.each[metric] = [undefined(reason) for _ in self.names]
        if ratio:
            self.summary[metric] = undefined(reason)

    def metrics(self, score: str, attribute: str, segment: str | None) -> list[Metric]:
        found = placed(self.summary, score, attribute, segment=segment)
        for place, name in enumerate(self.names):
            own = {metric: estimates[place] for metric, estimates in self.each.items()}
            found += placed(own, score, attribute, name, segment=segment)
        return found


def favoured_level(profile: Profile) -> Rate | Mean:
    """What a gap is a gap in: the favourable rate where there are decisions, and else the mean score."""
    return profile.rates.get("favourable_rate", profile.mean)


def most_favoured(levels: Sequence[Rate | Mean], candidates: Sequence[int], scored: Scored) -> int:
    """The default reference. Small groups are passed over, since their noise would hide a gap between large ones."""
    large = [place for place in candidates if levels[place].rows >= FEW_PEOPLE]
    sign = scored.outcome.sign if scored.threshold is None else 1
    return max(large if len(large) > 1 else candidates, key=lambda place: sign * levels[place].value)


def comparison_of(groups: Sequence[Group], reference: str | None, scored: Scored) -> Comparison | None:
    """None if there are not two groups to compare."""
    candidates = [place for place, group in enumerate(groups) if group.compared]
    if len(candidates) < 2:
        return None
    stated = next((place for place in candidates if groups[place].name == reference), None)
    levels = [favoured_level(group.profile) for group in groups]
    chosen = most_favoured(levels, candidates, scored) if stated is None else stated
    return Comparison([g.name for g in groups], [g.compared for g in groups], chosen, stated is not None)


def decision_obstacle(groups: Sequence[Group], comparison: Comparison | None) -> str | None:
    """Why no gap in decisions can be given, if none can."""
    if comparison is None:
        return TOO_FEW
    return UNIFORM if all_alike(groups) else None


def in_per_cent(scored: Scored) -> bool:
    return scored.kind in ("amount", "rate") and scored.distribution.values[0] >= 0


def raw_figures(groups: Sequence[Group], comparison: Comparison | None, scored: Scored, overall: Profile) -> Figures:
    figures, profiles = Figures([group.name for group in groups]), [group.profile for group in groups]
    obstacle = decision_obstacle(groups, comparison)
    if comparison and not obstacle:
        figures.each["mean_gap"] = gaps([*map(favoured_level, profiles)], comparison)
    else:
        figures.add_undefined("mean_gap", obstacle or "")
    if scored.threshold is not None and comparison and not obstacle:
        rates = [profile.rates["favourable_rate"] for profile in profiles]
        figures.add_ratios("odds_ratio", comparison.ratios(lambda against: odds_ratios(rates, against)))
    elif scored.threshold is not None:
        figures.add_undefined("odds_ratio", obstacle or "", ratio=True)

    means = [profile.mean for profile in profiles]
    if comparison and overall.mean.deviation:
        figures.each["smd"] = gaps(means, comparison, overall.mean.deviation)
    else:
        figures.add_undefined("smd", CONSTANT if comparison else TOO_FEW)
    if in_per_cent(scored):
        for metric, level in (("percent_gap", "mean"), ("median_percent_gap", "median")):
            if comparison and level in profiles[0].estimates:
                figures.each[metric] = percent_gaps([profile.estimates[level] for profile in profiles], comparison)
            else:
                figures.add_undefined(metric, NO_MEDIAN if comparison else TOO_FEW)
    return figures


def spanning(estimate: Estimate, other: Estimate) -> Estimate:
    """The first estimate, with an interval that holds the other's too."""
    if estimate.value is None or other.value is None:
        return estimate
    low = None if estimate.low is None or other.low is None else min(estimate.low, other.low)
    high = None if estimate.high is None or other.high is None else max(estimate.high, other.high)
    return replace(estimate, low=low, high=high)
