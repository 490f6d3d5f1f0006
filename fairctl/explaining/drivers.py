"""Which features drive a gap: an additive model of the scores, and each term's difference between the groups."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.explaining.findings import UNEXPLAINED
from fairctl.explaining.sides import Sides
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.review.comparison import ByGroup
from fairctl.metrics.review.gaps import gaps
from fairctl.metrics.scored import Scored
from fairctl.models.engine.regression import Regression
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import inverted
from fairctl.stats.estimate import Estimate
from fairctl.stats.families import GAUSSIAN
from fairctl.stats.intervals import Mean, critical_value
from fairctl.tables.columns.features import Columns, Values, take_rows


class Surrogate:
    """The scores as a sum of one shape per feature. The groups are fitted too, and then left out.

    Without them, whatever the score takes from the attribute itself, or from a column that is missing here, would be
    put down to the features that predict the group.
    """

    def __init__(
        self, scored: Scored, features: Columns, groups: Sequence[Values], rows: Ints, notes: Notes, runner: Runner
    ) -> None:
        self._scored, self._features, self._rows = scored, features, rows
        scores, weights = scored.scores[rows], np.ones(len(rows)) if scored.weights is None else scored.weights[rows]
        own = take_rows(features, rows)
        self._shapes = Shapes.learn(own, weights, notes)
        # No feature's name is only spaces and a number.
        others = take_rows({f"  {place}": values for place, values in enumerate(groups)}, rows)
        everything = Shapes([*self._shapes.terms, *Shapes.learn(others, weights, Notes(), linear=True).terms])
        self._design = everything.design(own | others, runner)
        regression = Regression(everything, self._design, GAUSSIAN, scores, weights, counts=pick(scored.counts, rows))
        self._theta = regression.plain.theta
        curvature = regression.plain.objective.curvature(self._theta)
        noise = np.average((scores - self._design.times(self._theta)) ** 2, weights=weights) / regression.effective_rows
        # The intercept has no penalty, so its curvature is the scale of the loss.
        self._covariance = noise * curvature[0, 0] * inverted(curvature)

    def drivers(self, score: str, sides: Sequence[Sides]) -> tuple[list[Metric], float]:
        """Each group's mean and the parts of its gap, and the share of the scores' variance that the shapes capture."""
        scores, shapes = self._scored.scores, self._shapes
        left, parts = scores.copy(), []
        for name, values in shapes.contributions(self._features, self._theta):
            left -= values
            parts.append((name, [gaps(own.means(values), own.comparison) for own in sides]))
        parts.append((UNEXPLAINED, [gaps(own.means(left), own.comparison) for own in sides]))
        found = []
        for place, own in enumerate(sides):
            found += self._metrics(score, own, [(name, each[place]) for name, each in parts])
        missed, whole = (Mean.of(values.__getitem__, len(left), self._scored.weights) for values in (left, scores))
        return found, max(0.0, 1 - (missed.deviation / whole.deviation) ** 2)

    def _metrics(self, score: str, sides: Sides, parts: list[tuple[str, ByGroup]]) -> list[Metric]:
        comparison, found = sides.comparison, []
        spans = [*self._shapes.spans, slice(1, self._shapes.size)]
        centres = [self._centre(sides.groups.row_weights(self._rows, code)) for code in sides.codes]
        for group, (name, mean) in enumerate(zip(comparison.names, sides.means(self._scored.scores), strict=True)):
            count = Estimate(value=mean.rows, rows=mean.rows)
            found += placed({"count": count, "mean": mean.estimate()}, score, sides.attribute, name)
            if group == comparison.reference:
                continue
            apart = centres[group] - centres[comparison.reference]
            *each, rest = (
                (feature, _widened(estimates[group], float(apart[span] @ self._covariance[span, span] @ apart[span])))
                for (feature, estimates), span in zip(parts, spans, strict=True)
            )
            for feature, estimate in [*sorted(each, key=lambda part: -abs(part[1].value or 0.0)), rest]:
                found += placed({"gap_contribution": estimate}, score, sides.attribute, name, feature=feature)
        return found

    def _centre(self, row_weights: Floats) -> Floats:
        """A group's mean of each of the design's columns."""
        return self._design.sums(row_weights / (row_weights.sum() or 1))


def _widened(estimate: Estimate, variance: float) -> Estimate:
    """With the doubt about the shape itself, which matters where scores are noisy, as salaries and decisions are."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None or low is None or high is None:
        return estimate
    margin = critical_value() * math.sqrt(max(variance, 0))
    return replace(estimate, low=value - math.hypot(value - low, margin), high=value + math.hypot(high - value, margin))
