"""Fits that only look fairer. Features that know nothing of the groups can still lower `w1`, in three ways."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.paired.accuracy import mass_below
from fairctl.models.parity.cohorts import Cohorts

SLACK = 0.03
STRETCHED = 1.05
IN_RANKS = 0.6
"""If it stretches the scores, at least this share of its gain must show in their ranks."""


def is_sham(before: Floats, after: Floats, kept: Sequence[float], weights: Floats, cohorts: Sequence[Cohorts]) -> bool:
    """`kept` is the share of each attribute's unfairness that is left."""
    (old_variance, covariance), (_, new_variance) = np.cov(before, after, aweights=weights, ddof=0).tolist()
    # Noise lowers unfairness as fast as it lowers the correlation with the scores that it is added to.
    by_noise = 1 - covariance / ((old_variance * new_variance) ** 0.5 or 1.0)
    # Exaggerating what the features say drowns a gap, about twice as fast as it steepens the scores.
    unearned = by_noise + 2 * max(covariance / (old_variance or 1.0) - 1, 0.0)
    # A fit must gain as much again. Each attribute's repair moves the scores, so each one's gain counts.
    if sum(max(1 - own - unearned, 0.0) for own in kept) + SLACK < unearned:
        return True
    # Driving scores to their extremes hides a gap there, and leaves people in much the same order.
    if new_variance <= STRETCHED**2 * old_variance:
        return False
    old, new = mass_below(before, weights), mass_below(after, weights)
    return 1 - min(own.distances(new).kept_of(own.distances(old)) for own in cohorts) < IN_RANKS * (1 - min(kept))
