"""Each group against the reference, in the terms that lenders and pay analysts use: odds, money and per cent."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.metrics.review.comparison import ByGroup, Comparison, exp
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean, Rate, difference_bounds, finite, ratio_bounds
from fairctl.stats.median import Median


def gaps(items: Sequence[Rate | Mean], comparison: Comparison, unit: float = 1.0) -> ByGroup:
    """Each group less the reference."""
    base, z = items[comparison.reference], comparison.z
    bounded = (base.value, *base.bounds(z))

    def gap(group: int) -> Estimate:
        own = items[group]
        value = own.less(base) if isinstance(own, Rate) and isinstance(base, Rate) else own.value - base.value
        low, high = (finite(float(end) / unit) for end in difference_bounds((own.value, *own.bounds(z)), bounded))
        return Estimate(value=value / unit, low=low, high=high, rows=own.rows)

    return comparison.each(gap, same=0.0)


def percent_gaps(items: Sequence[Mean | Median], comparison: Comparison) -> ByGroup:
    """Each group over the reference, less 1, for amounts that are never negative."""
    base = items[comparison.reference]

    def relative(item: Mean | Median) -> tuple[float, float, float]:
        low, high = item.bounds(comparison.z)
        # An inferred group's estimate can fall below 0.
        return max(item.value, 0) / base.value, max(low, 0) / base.value, max(high, 0) / base.value

    def gap(group: int) -> Estimate:
        if base.value <= 0:
            return undefined("the reference's amount is 0")
        own, other = relative(items[group]), relative(base)
        ends = ratio_bounds(own, other) if math.isfinite(own[2] + other[2]) else (0.0, math.inf)
        low, high = (finite(float(end) - 1) for end in ends)
        return Estimate(
            value=(max(items[group].value, 0) - base.value) / base.value, low=low, high=high, rows=items[group].rows
        )

    return comparison.each(gap, same=0.0)


def odds_ratios(rates: Sequence[Rate], comparison: Comparison) -> ByGroup:
    """Woolf's interval, which is also the logit's. An empty cell counts as half a row in it."""

    def ratio(group: int) -> Estimate:
        own, other = rates[group], rates[comparison.reference]
        top, bottom = own.hits * (other.total - other.hits), other.hits * (own.total - own.hits)
        if bottom <= 0:
            reason = "the reference has no" if other.hits <= 0 else "the group has only"
            return undefined(f"{reason} favourable decisions, so the odds cannot be divided", own.rows)
        cells = np.array([[rate.value * rate.size, (1 - rate.value) * rate.size] for rate in (own, other)])
        cells += 0.5 * (top <= 0)
        odds = cells[:, 0] / cells[:, 1]
        estimate = comparison.normal(math.log(odds[0] / odds[1]), float((1 / cells).sum()), exp)
        return replace(estimate, value=top / bottom, low=estimate.low if top > 0 else 0.0, rows=own.rows)

    return comparison.each(ratio, same=1.0)
