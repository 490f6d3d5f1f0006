"""One impact ratio across segments, in which people are compared only with others in their own segment."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.metrics.review.comparison import ByGroup, Comparison, exp
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Rate


def pooled_ratios(rates: Sequence[Sequence[Rate | None]], comparison: Comparison) -> ByGroup:
    """Mantel and Haenszel's ratio, from each group's rate in each segment, if it has one there."""

    def ratio(group: int) -> Estimate:
        shared = [
            (own, other) for own, other in zip(rates[group], rates[comparison.reference], strict=True) if own and other
        ]
        if not shared:
            return undefined("no segment holds both this group and the reference")
        return replace(_pooled(shared, comparison), rows=sum(own.rows for own, _ in shared))

    return comparison.each(ratio, same=1.0)


def _pooled(pairs: Sequence[tuple[Rate, Rate]], comparison: Comparison) -> Estimate:
    figures = np.array([[(rate.value, rate.total, rate.size) for rate in pair] for pair in pairs])
    (own, other), totals, sizes = figures.transpose(2, 1, 0)
    shares = totals.prod(axis=0) / totals.sum(axis=0)
    top, bottom = float(shares @ own), float(shares @ other)
    if not bottom:
        return undefined("the reference has no favourable decision in the segments that it shares with this group")
    if not top:
        # With no event to go by, the bound is the count that a Poisson law would miss this rarely.
        missed = -math.log(math.erfc(comparison.z / math.sqrt(2)) / 2)
        return Estimate(value=0.0, low=0.0, high=missed * float((shares / sizes[0]).max()) / bottom)
    # Greenland and Robins's variance holds for many small segments as well as for a few large ones.
    variance = shares**2 @ (own * (1 - other) / sizes[1] + other * (1 - own) / sizes[0]) / (top * bottom)
    if not variance:
        return Estimate(value=top / bottom, note="within each segment every decision is the same")
    # The Cochran-Mantel-Haenszel test.
    size = sizes.sum(axis=0)
    common = (own * sizes[0] + other * sizes[1]) / size
    spread = shares**2 @ (common * (1 - common) * size**2 / (sizes.prod(axis=0) * np.maximum(size - 1, 1)))
    estimate = comparison.normal(math.log(top / bottom), float(variance), exp)
    # Rounding away the last bits lets a ratio of exactly 0.8 meet a limit of 0.8.
    return replace(estimate, value=round(top / bottom, 13), p_value=comparison.normal(top - bottom, spread).p_value)
