"""How well scores predict their labels. Every row has some weight, and one with a blank label has no influence."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.paired.figure import Decisions, Figure, shares_of
from fairctl.metrics.review.gini import gini_influence
from fairctl.metrics.scored import Scored
from fairctl.stats.families import Family


def auc(scored: Scored) -> Figure | None:
    """The variance of a difference of two is that of DeLong, DeLong and Clarke-Pearson (1988)."""
    assert scored.classes is not None
    known = True if scored.labelled is None else scored.labelled
    positives, negatives = (shares_of(scored, side & known) for side in (scored.classes, ~scored.classes))
    sizes = np.where(scored.classes, np.count_nonzero(positives), np.count_nonzero(negatives))
    if sizes.min() < 2 or not positives.any() or not negatives.any():
        return None
    beaten = Figure.mean(mass_below(scored.scores, negatives), positives)
    beating = Figure.mean(1 - mass_below(scored.scores, positives), negatives)
    return Figure(beaten.value, (beaten + beating).influence * np.sqrt(sizes / (sizes - 1)))


def accuracy(scored: Scored, decisions: Decisions) -> Figure:
    assert scored.classes is not None
    deserving = scored.outcome.deserving(scored.classes)
    right = (decisions.favoured == deserving) * 1.0
    return decisions.figure(right, shares_of(scored, scored.labelled), 2.0 * deserving - 1)


def gini(scored: Scored) -> Figure | None:
    rates, shares = scored.outcome_rates, shares_of(scored, scored.labelled)
    if len(np.unique(rates[shares > 0])) < 2:
        return None
    return Figure(*gini_influence(scored.scores, rates, shares))


def deviance(scored: Scored, family: Family) -> Figure | None:
    shares = shares_of(scored, scored.labelled)
    each = np.zeros(len(shares))
    each[shares > 0] = family.deviance(scored.outcome_rates[shares > 0], scored.scores[shares > 0])
    return Figure.mean(each, shares) if np.isfinite(each).all() else None


def mass_below(values: Floats, masses: Floats) -> Floats:
    """The mass of the rows below each, with ties counted half."""
    places = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(places, masses)
    return (np.cumsum(totals) - totals / 2)[places]
