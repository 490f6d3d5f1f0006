"""How well scores rank amounts."""

import numpy as np

from fairctl.base.arrays import Floats


def gini(scores: Floats, rates: Floats, weights: Floats | None = None) -> float | None:
    """The Gini index of the outcomes in the scores' order, over that in their own order. 1 is a perfect ranking.

    `rates` are outcomes per unit of weight. For outcomes of 0 and 1 it is 2·AUC - 1. None if outcomes do not vary.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    counted = rates[weights > 0]
    if not len(counted) or counted.min() == counted.max():
        return None
    excess = weights * (rates - np.average(rates, weights=weights))
    return float(np.clip((excess @ mid_ranks(scores, weights)) / (excess @ mid_ranks(rates, weights)), -1, 1))


def mid_ranks(values: Floats, weights: Floats) -> Floats:
    """The share of weight below each value, with ties counted half."""
    places = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(places, weights) / weights.sum()
    return (np.cumsum(shares) - shares / 2)[places]
