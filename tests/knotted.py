"""A dense reference for positions along knots."""

import numpy as np


def knots_by_hand(values, weights=None, count=32):
    """For a column in which no value has more than a knot's share of the weight."""
    if len(set(values)) <= count:
        return np.unique(values)
    weights = np.ones(len(values)) if weights is None else weights
    levels = np.linspace(0.002, 0.998, count) * (1 - 1e-10)
    return np.unique(np.quantile(values, levels, weights=weights, method="inverted_cdf"))


def along_knots(matrix, weights=None):
    """The coordinates in which similarity is measured."""
    knots = [knots_by_hand(column, weights) for column in matrix.T]
    return np.column_stack([np.interp(x, k, np.linspace(0, 1, len(k))) for x, k in zip(matrix.T, knots, strict=True)])
