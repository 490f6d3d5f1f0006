"""Medians, with intervals from the order statistics, which assume no shape."""

import numpy as np

from fairctl.stats.distribution import Distributions
from fairctl.stats.estimate import Estimate
from fairctl.stats.intervals import Mean, critical_value


def median_estimates(scores: Distributions, means: list[Mean]) -> list[Estimate]:
    """The `means` of the same rows give the sample sizes."""
    z, sizes = critical_value(), np.array([mean.size for mean in means])
    reach = z / (2 * np.sqrt(sizes)) + 0.5 / sizes
    ends = scores.interpolated_quantile(np.column_stack([0.5 - reach, 0.5 + reach]).clip(0, 1))
    return [
        Estimate(value=median, low=min(low, median), high=max(high, median), rows=mean.rows)
        if mean.size >= z * z
        else Estimate(value=median, rows=mean.rows)
        for median, (low, high), mean in zip(scores.medians.tolist(), ends.tolist(), means, strict=True)
    ]
