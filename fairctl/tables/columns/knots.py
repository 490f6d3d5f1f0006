"""Knots: values of a number that split its rows evenly, whatever its units and outliers."""

from functools import lru_cache

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks, code_type, pick, sample_rows

MOST_KNOTS = 32
SAMPLE = 100_000
LEAST_STEP = 1e-150
"""Between closer knots a slope could overflow."""
TAIL = 0.002
"""The share of rows left beyond each end knot, so that one wild value is never a knot."""


def distinct_values(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The known values in rising order, and the weight of each. A large table gives a sample."""
    rows = _sampled_rows(len(values))
    distinct, masses = _tallied(values[rows], pick(weights, rows))
    if len(distinct) < 2 and len(values) > SAMPLE:
        return _tallied(values, None)
    return distinct, masses


def _tallied(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    if weights is None or not np.ptp(weights):
        distinct, masses = np.unique(values, return_counts=True)
    else:
        distinct, places = np.unique(values, return_inverse=True)
        masses = np.bincount(places, weights)
    # All the missing values are one, which comes last.
    known = np.searchsorted(distinct, np.nan)
    return distinct[:known], masses[:known] * 1.0


def median_of(distinct: Floats, masses: Floats) -> float:
    return float(_quantiles(distinct, masses, np.array([0.5]))[0])


def knots_of(distinct: Floats, masses: Floats, most: int) -> Floats:
    """Up to `most` of the values, at even quantiles. A value that many rows share counts for one knot only."""
    knots = distinct if len(distinct) <= most else _even_quantiles(distinct, masses, most)
    return knots[np.diff(knots, prepend=-np.inf) >= LEAST_STEP]


def _even_quantiles(distinct: Floats, masses: Floats, most: int) -> Floats:
    heaviest = np.sort(np.partition(masses, -most)[-most:])[::-1][: most - 1]
    # If the k heaviest take a knot each, this is the weight that is left for each other knot.
    shares = (masses.sum() - np.cumsum(np.append(0, heaviest))) / (most - np.arange(most))
    cap = shares[np.append(heaviest <= shares[:-1], True).argmax()]
    capped = np.minimum(masses, cap) if cap > 0 else np.ones(len(masses))
    return _quantiles(distinct, capped, np.linspace(TAIL, 1 - TAIL, most))


def positions(values: Floats, knots: Floats) -> Floats:
    """How far along the knots each value lies: 0 at or below the first, 1 at the second, and so on."""
    return interpolated(values, knots, np.arange(float(len(knots))))


def interpolated(values: Floats, knots: Floats, heights: Floats) -> Floats:
    """As np.interp, and NaN stays NaN. Counting the knots passed is several times quicker than its search."""
    slopes, found = np.append(np.diff(heights) / np.diff(knots), 0), np.empty(len(values))
    for block in blocks(len(values), 1 << 15):
        inside = np.clip(values[block], knots[0], knots[-1], out=found[block])
        passed = (inside >= knots[1:, None]).view(np.uint8).sum(axis=0, dtype=code_type(len(knots))).astype(np.intp)
        inside -= knots.take(passed, mode="wrap")
        inside *= slopes.take(passed, mode="wrap")
        inside += heights.take(passed, mode="wrap")
    return found


@lru_cache(maxsize=1)
def _sampled_rows(length: int) -> Ints | slice:
    return slice(None) if length <= SAMPLE else sample_rows(length, SAMPLE, np.random.default_rng(0))


def _quantiles(distinct: Floats, masses: Floats, levels: Floats) -> Floats:
    totals = np.cumsum(masses)
    # The margin keeps rounding in the weights from choosing between two values.
    return distinct[np.searchsorted(totals, levels * totals[-1] * (1 - 1e-10))]
