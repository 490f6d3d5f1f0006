"""Each group against the reference, in the terms that lenders and pay analysts use: odds, money and per cent."""

import math
from collections.abc import Sequence

import numpy as np

from fairctl.metrics.review.comparison import ByGroup, Comparison, exp
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean, Rate, difference, difference_bounds, finite, ratio_bounds


def gaps(items: Sequence[Rate | Mean], comparison: Comparison, unit: float = 1.0) -> ByGroup:
    """Each group less the reference."""
    base = items[comparison.reference]
    bounded = np.array([(item.value, *item.bounds(comparison.z)) for item in items])
    lows, highs = (np.array(difference_bounds(tuple(bounded.T), tuple(bounded[comparison.reference]))) / unit).tolist()

    def gap(group: int) -> Estimate:
        value = difference(items[group], base) / unit
        return Estimate(value=value, low=finite(lows[group]), high=finite(highs[group]), rows=items[group].rows)

    return comparison.each(gap, same=0.0)


def percent_gaps(amounts: Sequence[Estimate], comparison: Comparison) -> ByGroup:
    """Each group over the reference, less 1, for amounts that are never negative."""
    # An inferred group's estimate can fall below 0.
    bounded = np.maximum(0, [one.bounded() for one in amounts])
    base = float(bounded[comparison.reference, 0])

    def gap(group: int) -> Estimate:
        if not base:
            return undefined("the reference's amount is 0")
        own, other = bounded[[group, comparison.reference]] / base
        ends = ratio_bounds(tuple(own), tuple(other)) if np.isfinite([own, other]).all() else (0.0, math.inf)
        low, high = (finite(float(end) - 1) for end in ends)
        return Estimate(value=(float(bounded[group, 0]) - base) / base, low=low, high=high, rows=amounts[group].rows)

    return comparison.each(gap, same=0.0)


def odds_ratios(rates: Sequence[Rate], comparison: Comparison) -> ByGroup:
    """Woolf's interval, which is also the logit's. An empty cell counts as half a row in it."""

    def ratio(group: int) -> Estimate:
        own, other = rates[group], rates[comparison.reference]
        top, bottom = own.hits * (other.total - other.hits), other.hits * (own.total - own.hits)
        if bottom <= 0:
            reason = "the reference has no" if other.hits <= 0 else "the group has only"
            return undefined(f"{reason} favourable decisions, so the odds cannot be divided", own.rows)
        half = 0.5 * (top <= 0)
        cells = [share * rate.size + half for rate in (own, other) for share in (rate.value, 1 - rate.value)]
        log_ratio = math.log(cells[0] / cells[1] / (cells[2] / cells[3]))
        estimate = comparison.normal(log_ratio, sum(1 / cell for cell in cells), exp)
        estimate.value, estimate.low, estimate.rows = top / bottom, estimate.low if top > 0 else 0.0, own.rows
        return estimate

    return comparison.each(ratio, same=1.0)
