"""Covariate-shift weights: how much likelier each source row is in the target."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.runner import Runner
from fairctl.models.engine.regression import Regression
from fairctl.models.engine.shapes import Shapes
from fairctl.models.plain import usual_stiffness
from fairctl.stats.families import LOGISTIC
from fairctl.tables.columns.feature_rows import FeatureRows
from fairctl.tables.columns.features import stacked


@dataclass
class Shift:
    weights: Floats
    """The density ratio at each source row, with weighted mean 1."""
    overlap: float
    """The share of the two distributions that they have in common, from 0 to 1."""


def pooled(source: FeatureRows, target: FeatureRows) -> FeatureRows:
    """The source's rows and then the target's, labelled 0 and 1. A person in either weighs the same on average."""
    of_source, of_target = (rows.weights.sum() / rows.people for rows in (source, target))
    weights = np.concatenate([source.weights, target.weights * (of_source / of_target)])
    sides = np.repeat([0.0, 1.0], [len(source), len(target)])
    counts = np.concatenate([np.ones(len(rows)) if rows.counts is None else rows.counts for rows in (source, target)])
    return FeatureRows(stacked(source.columns, target.columns), weights, sides, counts)


def covariate_shift(shapes: Shapes, both: FeatureRows, runner: Runner, *, linear: bool) -> Shift:
    stiffness = usual_stiffness(LOGISTIC, both, linear=linear)
    design, in_target = shapes.design(both.columns, runner), both.outcomes > 0
    regression = Regression(
        shapes, design, LOGISTIC, both.outcomes, both.weights, counts=both.counts, stiffness=stiffness
    )
    source, target = both.weights[~in_target], both.weights[in_target]
    odds = design.times(regression.plain.theta) - np.log(target.sum() / source.sum())
    own = odds[~in_target]
    ratios = np.exp(own - own.max()) + 1e-12
    # Clipping at √n times the mean bounds the variance, and its bias vanishes as n grows (Ionides, 2008).
    people = len(source) if both.counts is None else both.counts[~in_target].sum()
    ratios = np.minimum(ratios, np.sqrt(people) * np.average(ratios, weights=source))
    confused = np.average(own > 0, weights=source) + np.average(odds[in_target] <= 0, weights=target)
    return Shift(ratios / np.average(ratios, weights=source), min(1.0, float(confused)))
