"""Fits that only look fairer. Features that know nothing of the groups can still lower `w1`, in two ways."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.paired.accuracy import mass_below
from fairctl.models.parity.cohorts import Cohorts

OVER_NOISE = 2.0
"""A fit must lower unfairness this many times as much as noise of its size would."""
SLACK = 0.03
STRETCHED = 1.05
IN_RANKS = 0.6
"""If it stretches the scores, at least this share of its gain must show in their ranks."""


def is_sham(before: Floats, after: Floats, kept: float, weights: Floats, cohorts: Sequence[Cohorts]) -> bool:
    """`kept` is the least share of any attribute's unfairness that is left."""
    (old_variance, covariance), (_, new_variance) = np.cov(before, after, aweights=weights, ddof=0).tolist()
    # Noise lowers unfairness as fast as it lowers the correlation with the scores that it is added to.
    if 1 - kept + SLACK < OVER_NOISE * (1 - covariance / ((old_variance * new_variance) ** 0.5 or 1.0)):
        return True
    # Driving scores to their extremes hides a gap there, and leaves people in much the same order.
    if new_variance <= STRETCHED**2 * old_variance:
        return False
    old, new = mass_below(before, weights), mass_below(after, weights)
    return 1 - min(own.distances(new).kept_of(own.distances(old)) for own in cohorts) < IN_RANKS * (1 - kept)
