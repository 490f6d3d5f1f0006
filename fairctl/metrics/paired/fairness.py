"""How far apart an attribute's groups are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.metrics.paired.figure import Decisions, Figure, shares_of
from fairctl.metrics.review.inferred import Unmixing
from fairctl.metrics.scored import Scored
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.membership import InferredGroups


@dataclass(frozen=True)
class Shares:
    """For each group that is compared, the row weights whose sum with any values is that group's mean of them."""

    rates: list[Floats]
    """For inferred groups, the regression's, which can be negative. Groups that the proxy is too weak for have none."""
    distances: list[Floats]
    """Never negative."""

    @classmethod
    def of(cls, groups: Categories | InferredGroups, scored: Scored, least: float = 0.0) -> Self:
        """Groups with a share under `least` are left out."""
        shares = shares_of(scored)
        if isinstance(groups, Categories):
            masses = (shares * (groups.codes == code) for code in range(groups.known))
            each = [own / own.sum() for own in masses if own.any() and own.sum() >= least]
            return cls(each, each)
        unmixed = Unmixing(groups.probabilities, shares, scored.counts)
        large = (unmixed.totals >= least) & (unmixed.totals > 0)
        regression, weighted = unmixed.regression.row_weights.T, unmixed.weighted.row_weights.T
        return cls(list(regression[large & unmixed.estimable]), list(weighted[large]))


def decision_gaps(scored: Scored, decisions: Decisions, shares: Shares) -> dict[str, Figure]:
    """The impact ratio and the gaps in rates, by the audit's names, where they are defined."""
    figures = {}
    if extremes := _extreme_rates(decisions, shares, np.ones(len(scored.scores), dtype=bool)):
        lowest, highest = extremes
        figures["parity_gap"] = highest - lowest
        if highest.value > 0:
            figures["impact_ratio"] = lowest / highest
    if scored.classes is not None:
        deserving = scored.outcome.deserving(scored.classes)
        known = True if scored.labelled is None else scored.labelled
        sides = [_extreme_rates(decisions, shares, among & known) for among in (deserving, ~deserving)]
        opportunity, undeserved = (side and side[1] - side[0] for side in sides)
        if opportunity:
            figures["equal_opportunity_gap"] = opportunity
        if opportunity and undeserved:
            figures["equalized_odds_gap"] = max(opportunity, undeserved, key=_value)
    return figures


def w1(scored: Scored, shares: Shares) -> Figure | None:
    """The largest over the groups. While the distribution functions cross where they do, it is a gap in means."""
    whole, places, everyone = scored.distribution, scored.places, shares_of(scored)

    def of_group(own: Floats) -> Figure:
        gaps = np.cumsum(np.bincount(places, everyone - own, len(whole.values)))[:-1]
        signed = np.append(0, np.cumsum(np.sign(gaps) * np.diff(whole.values)))[places]
        return Figure.mean(signed, own) - Figure.mean(signed, everyone)

    return max(map(of_group, shares.distances), key=_value) if len(shares.distances) > 1 else None


def deviation(scored: Scored) -> Figure:
    variance = Figure.mean((scored.scores - scored.distribution.mean) ** 2, shares_of(scored))
    root = variance.value**0.5
    return Figure(root, variance.influence / (2 * root or 1.0))


def _extreme_rates(decisions: Decisions, shares: Shares, among: Bools) -> tuple[Figure, Figure] | None:
    def rates() -> Iterator[Figure]:
        for own in shares.rates:
            if (total := own @ among) > 0:
                rate = decisions.figure(decisions.favoured * 1.0, own * among / total, np.ones(len(own)))
                yield Figure(min(1.0, max(0.0, rate.value)), rate.influence)

    found = sorted(rates(), key=_value)
    return (found[0], found[-1]) if found[1:] else None


def _value(figure: Figure) -> float:
    return figure.value
