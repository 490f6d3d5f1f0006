"""Which features drive a gap: an additive model of the scores, and each term's difference between the groups."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.explaining.findings import UNEXPLAINED
from fairctl.explaining.sides import Sides
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.review.gaps import gaps
from fairctl.metrics.scored import Scored
from fairctl.models.engine.regression import Regression
from fairctl.models.engine.shapes import Shapes
from fairctl.stats.estimate import Estimate
from fairctl.stats.families import GAUSSIAN
from fairctl.stats.intervals import Mean
from fairctl.tables.columns.features import Columns, Values, take_rows


def drivers(
    score: str,
    scored: Scored,
    sides: Sequence[Sides],
    features: Columns,
    groups: Sequence[Values],
    rows: Ints,
    notes: Notes,
    runner: Runner,
) -> tuple[list[Metric], float]:
    """Each group's mean and the parts of its gap, and the share of the scores' variance that the shapes capture."""
    shapes, theta = _fitted(scored, features, groups, rows, notes, runner)
    left, parts = scored.scores.copy(), {}
    for name, values in shapes.contributions(features, theta):
        left -= values
        parts[name] = [gaps(own.means(values), own.comparison) for own in sides]
    found = []
    for place, own in enumerate(sides):
        rest = gaps(own.means(left), own.comparison)
        for group, (name, mean) in enumerate(zip(own.comparison.names, own.means(scored.scores), strict=True)):
            count = Estimate(value=mean.rows, rows=mean.rows)
            found += placed({"count": count, "mean": mean.estimate()}, score, own.attribute, name)
            if group != own.comparison.reference:
                each = sorted(
                    ((f, part[place][group]) for f, part in parts.items()), key=lambda p: -abs(p[1].value or 0)
                )
                for feature, estimate in [*each, (UNEXPLAINED, rest[group])]:
                    found += placed({"gap_contribution": estimate}, score, own.attribute, name, feature=feature)
    missed, whole = (Mean.of(values.__getitem__, len(left), scored.weights) for values in (left, scored.scores))
    return found, max(0.0, 1 - (missed.deviation / whole.deviation) ** 2)


def _fitted(
    scored: Scored, features: Columns, groups: Sequence[Values], rows: Ints, notes: Notes, runner: Runner
) -> tuple[Shapes, Floats]:
    """The scores as a sum of one shape per feature. The groups are fitted too, and then left out.

    Without them, whatever the score takes from the attribute itself, or from a column that is missing here, would be
    put down to the features that predict the group.
    """
    weights = np.ones(len(rows)) if scored.weights is None else scored.weights[rows]
    own = take_rows(features, rows)
    shapes = Shapes.learn(own, weights, notes)
    # No feature's name is only spaces and a number.
    others = take_rows({f"  {place}": values for place, values in enumerate(groups)}, rows)
    everything = Shapes([*shapes.terms, *Shapes.learn(others, weights, Notes(), linear=True).terms])
    design = everything.design(own | others, runner)
    fit = Regression(everything, design, GAUSSIAN, scored.scores[rows], weights, counts=pick(scored.counts, rows)).plain
    return shapes, fit.theta[: shapes.size]
