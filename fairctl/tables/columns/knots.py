"""Knots: values of a number that split its rows evenly, whatever its units and outliers."""

import numpy as np

from fairctl.base.arrays import Floats, pick, sample_rows

MOST_KNOTS = 32
SAMPLE = 100_000
TAIL = 0.002
"""The share of rows left beyond each end knot, so that one wild value is never a knot."""


def distinct_values(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The known values in rising order, and the weight of each. A large table gives a sample, with its extremes."""
    rows = sample_rows(len(values), SAMPLE, np.random.default_rng(0))
    sample = values[rows]
    known = ~np.isnan(sample)
    if weights is None:
        distinct, masses = np.unique(sample[known], return_counts=True)
    else:
        distinct, places = np.unique(sample[known], return_inverse=True)
        masses = np.bincount(places, pick(weights, rows)[known])
    if len(distinct) < 2 and len(rows) < len(values) and not np.isnan(values).all():
        return np.unique(values[~np.isnan(values)], return_counts=True)  # type: ignore[return-value]
    return distinct, masses * 1.0


def median_of(distinct: Floats, masses: Floats) -> float:
    return float(_quantiles(distinct, masses, np.array([0.5]))[0])


def knots_of(distinct: Floats, masses: Floats, most: int) -> Floats:
    """Up to `most` of the values, at even quantiles. A value that many rows share counts for one knot only."""
    if len(distinct) <= most:
        return distinct
    heaviest = np.sort(np.partition(masses, -most)[-most:])[::-1][: most - 1]
    # If the k heaviest take a knot each, this is the weight that is left for each other knot.
    shares = (masses.sum() - np.cumsum(np.append(0, heaviest))) / (most - np.arange(most))
    cap = shares[np.append(heaviest <= shares[:-1], True).argmax()]
    capped = np.minimum(masses, cap) if cap > 0 else np.ones(len(masses))
    return np.unique(_quantiles(distinct, capped, np.linspace(TAIL, 1 - TAIL, most)))


def positions(values: Floats, knots: Floats) -> Floats:
    """How far along the knots each value lies: 0 at or below the first, 1 at the second, and so on. NaN stays NaN."""
    if len(knots) == 1:
        return values * 0
    return np.interp(values, knots, np.arange(len(knots)))


def _quantiles(distinct: Floats, masses: Floats, levels: Floats) -> Floats:
    totals = np.cumsum(masses)
    # The margin keeps rounding in the weights from choosing between two values.
    return distinct[np.searchsorted(totals, levels * totals[-1] * (1 - 1e-10))]
