"""Covariate-shift weights: how much likelier each source row is in the target."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.runner import Runner
from fairctl.models.fitting import Logistic
from fairctl.models.objective import logits


@dataclass
class Shift:
    weights: Floats
    """The density ratio at each source row, with weighted mean 1."""
    overlap: float
    """The share of the two distributions that they have in common, from 0 to 1."""


def covariate_shift(both: Floats, weights: Floats, source_rows: int, runner: Runner) -> Shift:
    """`both` holds the source rows and then the target rows."""
    in_target = (np.arange(len(both)) >= source_rows).astype(float)
    odds = logits(both, Logistic(both, in_target, weights, runner).plain.coefficients)
    source, target = weights[:source_rows], weights[source_rows:]
    odds -= np.log(target.sum() / source.sum())
    ratios = np.exp(odds[:source_rows] - odds[:source_rows].max()) + 1e-12
    # Clipping at √n times the mean bounds the variance, and its bias vanishes as n grows (Ionides, 2008).
    ratios = np.minimum(ratios, np.sqrt(source_rows) * np.average(ratios, weights=source))
    confused = np.average(odds[:source_rows] > 0, weights=source) + np.average(odds[source_rows:] <= 0, weights=target)
    return Shift(ratios / np.average(ratios, weights=source), min(1.0, float(confused)))
