"""How well scores rank amounts."""

import math

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import critical_value, squared_weights


def gini(scores: Floats, rates: Floats, weights: Floats | None = None) -> float | None:
    """The Gini index of the outcomes in the scores' order, over that in their own order. 1 is a perfect ranking.

    `rates` are outcomes per unit of weight. For outcomes of 0 and 1 it is 2·AUC - 1. None if outcomes do not vary.
    """
    return gini_estimate(scores, rates, weights).value


def gini_estimate(
    scores: Floats, rates: Floats, weights: Floats | None = None, counts: Floats | None = None
) -> Estimate:
    """The same, with an interval from each row's influence on it."""
    people = len(scores) if counts is None else round(float(counts.sum()))
    counted = rates if weights is None else rates[weights > 0]
    if not len(counted) or counted.min() == counted.max():
        return undefined("the outcomes do not vary", people)
    shares = np.full(len(scores), 1 / len(scores)) if weights is None else weights / weights.sum()
    value, influence = gini_influence(scores, rates, shares)
    margin = critical_value() * math.sqrt(squared_weights(influence, counts).sum())
    # A constant score ranks nothing, and what is left of its index is rounding.
    value, margin = round(value, 13) + 0.0, round(margin, 13)
    return Estimate(value=value, low=max(-1.0, value - margin), high=min(1.0, value + margin), rows=people)


def gini_influence(scores: Floats, rates: Floats, shares: Floats) -> tuple[float, Floats]:
    """For outcomes that vary, and shares that sum to 1: the index, and how far each row moves it."""
    excess = rates - shares @ rates
    (found, pulls), (best, best_pulls) = (_concentration(order, excess, shares) for order in (scores, rates))
    value = min(1.0, max(-1.0, found / best))
    return value, shares * (pulls - value * best_pulls) / best


def _concentration(order: Floats, excess: Floats, shares: Floats) -> tuple[float, Floats]:
    """The covariance of the outcomes with the ranks in some order, and each row's influence on it."""
    places = np.unique(order, return_inverse=True)[1]
    weights, totals = np.bincount(places, shares), np.bincount(places, shares * excess)
    ranks = np.cumsum(weights) - weights / 2 - 0.5
    above = totals / 2 - np.cumsum(totals)
    covariance = float(ranks @ totals)
    return covariance, excess * ranks[places] + above[places] - 2 * covariance
