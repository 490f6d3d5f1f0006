"""How well scores predict their labels. Every row has a label and some weight."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.paired.figure import Decisions, Figure, shares_of
from fairctl.metrics.scored import Scored
from fairctl.stats.families import Family


def auc(scored: Scored) -> Figure | None:
    """The variance of a difference of two is that of DeLong, DeLong and Clarke-Pearson (1988)."""
    classes, shares = scored.classes, shares_of(scored)
    if classes is None or min(classes.sum(), (~classes).sum()) < 2:
        return None
    positives, negatives = (shares * side / shares[side].sum() for side in (classes, ~classes))
    beaten = Figure.mean(_below(scored.scores, negatives), positives)
    beating = Figure.mean(1 - _below(scored.scores, positives), negatives)
    sizes = np.where(classes, classes.sum(), (~classes).sum())
    return Figure(beaten.value, (beaten + beating).influence * np.sqrt(sizes / (sizes - 1)))


def accuracy(scored: Scored, decisions: Decisions) -> Figure:
    assert scored.classes is not None
    deserving = scored.outcome.deserving(scored.classes)
    return decisions.figure((decisions.favoured == deserving) * 1.0, decisions.shares, 2.0 * deserving - 1)


def gini(scored: Scored) -> Figure | None:
    rates, shares = _rates(scored), shares_of(scored)
    return _concordance(scored.scores, rates, shares) / _concordance(rates, rates, shares) if np.ptp(rates) else None


def deviance(scored: Scored, family: Family) -> Figure | None:
    each = family.deviance(_rates(scored), scored.scores)
    return Figure.mean(each, shares_of(scored)) if np.isfinite(each).all() else None


def _concordance(order: Floats, rates: Floats, shares: Floats) -> Figure:
    """The mean over pairs of rows of the difference in their rates, signed by their order."""
    centred = rates - shares @ rates
    pairs = Figure.mean(centred * (2 * _below(order, shares) - 1) - 2 * _below(order, shares * centred), shares)
    # A row is in a pair as its first member, and again as its second.
    return Figure(pairs.value, 2 * pairs.influence)


def _below(values: Floats, masses: Floats) -> Floats:
    """The mass of the rows below each, with ties counted half."""
    places = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(places, masses)
    return (np.cumsum(totals) - totals / 2)[places]


def _rates(scored: Scored) -> Floats:
    assert scored.labels is not None
    return scored.labels / (1.0 if scored.exposure is None else scored.exposure)
