"""Fitting adjustments. The given score is both the offset and the soft label, so no true label is needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.engine.design import Design
from fairctl.models.engine.objective import Term
from fairctl.models.engine.regression import Regression, rescaled
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Line
from fairctl.models.parity.goals import Goal
from fairctl.models.parity.term import parity_of
from fairctl.models.parity.tuning import OVERSHOOT, Attained, Tuner
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.repairs.adjust.layout import Leaning
from fairctl.repairs.adjust.link import FAMILIES, linked
from fairctl.repairs.adjust.population import Population
from fairctl.repairs.cap import fit_cap
from fairctl.repairs.settings import MitigateSettings
from fairctl.stats.families import GAUSSIAN
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.groups import parse_attributes

FIT_ROWS = 120_000
KNOTS = 16
NEGLIGIBLE = 0.02
"""A feature is dropped if its points spread by less than this share of the largest spread."""
SMOOTHING_STIFFNESS = 30.0
FREE = 1e-6
"""The stiffness of a term that nothing should hold back."""


class Adjuster:
    """`strata` names the features whose levels each keep their total."""

    def __init__(
        self, population: Population, strata: Sequence[str], settings: MitigateSettings, runner: Runner, notes: Notes
    ) -> None:
        self._all, self._rows = population, population.thinned(FIT_ROWS, settings.seed)
        self.sampled = self._rows is not population
        self._strata, self._settings, self._runner = strata, settings, runner
        self._family, self._offset = FAMILIES[population.bounds], linked(population.bounds, self._rows.scores)
        bends = self._family.slope(self._rows.scores)
        self._bends = np.maximum(bends, 1e-9 * bends.max())
        self.shapes = Shapes.learn(self._rows.columns, self._rows.weights, notes, most_knots=KNOTS, runner=runner)
        self._design = self.shapes.design(self._rows.columns, runner)

    def reach(self, goals: Sequence[Goal], overshoot: float = OVERSHOOT) -> tuple[Adjustment, list[Attained]]:
        tuned = self._tuner.reach(goals, overshoot)
        theta, slope = self._levelled(tuned.fit.theta)
        features = Shapes(self._regression.shapes.terms[: len(self._useful)])
        return self._adjustment(features, theta, slope), tuned.attained

    def unchanged(self) -> Adjustment:
        shapes = Shapes(self.shapes.terms[:1])
        return self._adjustment(shapes, np.zeros(shapes.size))

    def without_drivers(self, most: int) -> list[Adjustment]:
        """The score with one feature's effect taken out, for each of those that widen the gaps the most."""
        rows, theta = self._rows, self._explained(self._offset).plain.theta
        pull = parity_of(rows.scores, rows.cohorts, [1.0] * len(rows.cohorts))[1] * self._bends
        pull -= rows.weights * self._bends * (pull.sum() / (rows.weights @ self._bends))
        widening = np.array([pull @ own for _, own in self.shapes.contributions(rows.columns, theta)])
        return [
            self._adjustment(Shapes([self.shapes.terms[place]]), np.append(0.0, -theta[self.shapes.spans[place]]))
            for place in np.argsort(-widening, kind="stable")[:most]
            if widening[place] > NEGLIGIBLE * np.abs(widening).max()
        ]

    def _explained(self, response: Floats) -> Regression:
        """The least-squares additive fit to a value for each fitting row. Rows count as far as points move them."""
        weights = self._rows.weights * self._bends
        return Regression(self.shapes, self._design, GAUSSIAN, response, weights, counts=self._rows.scored.counts)

    def _adjustment(self, shapes: Shapes, theta: Floats, slope: float = 1.0) -> Adjustment:
        """These points, with the total restored on every row, and then under the cap."""
        rows, settings = self._all, self._settings
        if theta[1:].any() or slope != 1:
            linear = slope * linked(rows.bounds, rows.scores) + shapes.linear(rows.columns, theta)
            theta = theta + self._balancing(rows, shapes, linear)[0]
        else:
            theta = np.zeros(len(theta))
        plain = Adjustment(
            score=settings.score,
            attributes=parse_attributes(settings.sensitive),
            favourable=settings.favourable,
            bounds=rows.bounds,
            shapes=shapes,
            coefficients=theta,
            slope=slope,
            constraint=settings.constraint or "parity",
            within=list(settings.within),
            where=list(settings.where),
            strength=settings.smoothing,
            rows=rows.scored.people,
            seed=settings.seed,
            leaning=self._leaning(shapes, theta),
        )
        if settings.max_change is None:
            return plain
        fair = plain.fair_scores(rows.scores, rows.columns)
        return replace(
            plain, cap=fit_cap(settings.max_change, rows.scores, fair, rows.weights, ceiling=plain.ceiling())
        )

    @cached_property
    def _useful(self) -> dict[int, float]:
        """The terms that can close a gap, by their place, and how stiff each should be.

        At first the points follow a regression of the penalty's pull on the features. That regression has noise from
        which smoothness can be chosen, which the fit to soft labels does not.
        """
        rows, count = self._rows, len(self.shapes.terms)
        smoothing = bool(self._settings.smoothing)
        stiffness = np.full(count, SMOOTHING_STIFFNESS if smoothing else np.inf)
        useful = np.array([smoothing or term.name in self._strata for term in self.shapes.terms])
        for cohorts in rows.cohorts:
            pull = parity_of(rows.scores, [cohorts], [1.0])[1] / rows.weights
            pilot = self._explained(pull / (pull.std() or 1.0))
            spreads = np.array([own.std() for _, own in self.shapes.contributions(rows.columns, pilot.plain.theta)])
            useful |= spreads >= NEGLIGIBLE * spreads.max()
            stiffness = np.minimum(stiffness, pilot.wiggle.stiffness)
        return {
            place: FREE if self.shapes.terms[place].name in self._strata else float(stiffness[place])
            for place in np.flatnonzero(useful).tolist()
        }

    @cached_property
    def _regression(self) -> Regression:
        rows, stiffness = self._rows, list(self._useful.values())
        terms = [self.shapes.terms[place] for place in self._useful]
        parts = [self._design.parts[place] for place in self._useful]
        if self._settings.smoothing:
            # Points cannot undo a score's own jaggedness. Smoothing must be able to trade the score for points.
            terms.append(Line(column="", low=0.0, high=1.0, median=0.0, indicator=False))
            parts += Shapes(terms[-1:]).design({"": self._offset}, self._runner).parts
            stiffness.append(FREE)
        return Regression(
            Shapes(terms),
            Design(parts, self._runner),
            self._family,
            rows.scores,
            rows.weights,
            offset=self._offset,
            counts=rows.scored.counts,
            stiffness=np.array(stiffness),
        )

    @cached_property
    def _tuner(self) -> Tuner:
        rows = self._rows

        def finish(theta: Floats) -> Floats:
            linear = self._regression.predictor.linear(theta)
            intercept, slope = self._calibration(linear)
            return self._balancing(rows, self._regression.shapes, intercept + slope * linear)[1]

        return Tuner(self._regression, rows.cohorts, self._smoothness(), finish=finish, before=rows.scores)

    def _smoothness(self) -> list[Term]:
        settings, rows = self._settings, self._rows
        if not settings.smoothing:
            return []
        from fairctl.models.engine.laplacian import neighbourhood

        coordinates = Encoding.learn(rows.columns, Notes(), rows.weights, self._runner)
        near = neighbourhood(
            coordinates,
            rows.columns,
            rows.weights,
            self._runner,
            delta=settings.fixed_delta,
            exact=settings.exact,
            seed=settings.seed,
        )
        return [near.penalty(self._regression.predictor, settings.smoothing)]

    def _calibration(self, linear: Floats) -> tuple[float, float]:
        """Smoothing pulls scores toward their mean, which a slope undoes. Parity alone gains nothing from one."""
        return self._regression.calibration(linear) if self._settings.smoothing else (0.0, 1.0)

    def _levelled(self, theta: Floats) -> tuple[Floats, float]:
        """The recalibrated points, and the slope on the score."""
        intercept, slope = self._calibration(self._regression.predictor.linear(theta))
        theta = rescaled(theta, intercept, slope)
        return (theta[:-1], max(1e-6, slope + float(theta[-1]))) if self._settings.smoothing else (theta, 1.0)

    def _balancing(self, rows: Population, shapes: Shapes, linear: Floats) -> tuple[Floats, Floats]:
        """What to add to θ so that the total is kept, in each level of the strata too, and the scores with it."""
        change = np.zeros(shapes.size)
        if places := [place for place, term in enumerate(shapes.terms) if term.name in self._strata]:
            own = Shapes([shapes.terms[place] for place in places])
            design = own.design(rows.columns, self._runner)
            levels = Regression(own, design, self._family, rows.scores, rows.weights, offset=linear, stiffness=FREE)
            change[np.r_[0, *(shapes.spans[place] for place in places)]] = levels.plain.theta
            linear = levels.predictor.linear(levels.plain.theta)
        shift = self._family.balance(rows.scores, linear, rows.weights)
        change[0] += shift
        return change, self._family.mean(linear + shift)

    def _leaning(self, shapes: Shapes, theta: Floats) -> list[Leaning]:
        rows = self._rows
        if not theta[1:].any():
            return []
        points = shapes.linear(rows.columns, theta)
        centred = rows.weights * (points - np.average(points, weights=rows.weights))
        variance = float(centred @ points) or 1.0
        found = [
            Leaning(name, float(centred @ own) / variance) for name, own in shapes.contributions(rows.columns, theta)
        ]
        return sorted(found, key=lambda own: -own.share)
