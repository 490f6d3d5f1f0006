"""The gaps that are left when legitimate factors are held equal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats, sigmoid
from fairctl.base.errors import listed
from fairctl.metrics.review.comparison import ByGroup, Comparison, exp, percent
from fairctl.metrics.review.design import Design, Term
from fairctl.metrics.review.regression import Fit, LeastSquares, logit
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import FEW_PEOPLE
from fairctl.stats.student import student_quantile
from fairctl.tables.columns.categories import Categories

GROUPS = ""
"""The name of the groups' term, which no column can have."""


def control_terms(controls: Mapping[str, Floats | Categories]) -> list[Term]:
    """Numbers as straight lines and text as levels. A blank is a level of its own, so that no row is lost."""
    terms = []
    for name, values in controls.items():
        if isinstance(values, Categories):
            present = values.compacted()
            terms.append(Term.of_levels(name, present.codes, len(present.names)))
        elif not (blank := np.isnan(values)).all():
            known = values[~blank] if blank.any() else values
            columns = [np.where(blank, 0, (values - known.mean()) / known.std())] if np.ptp(known) else []
            terms += [Term(name, np.array([column])) for column in columns + [blank] * bool(blank.any())]
    return terms


@dataclass
class Controlled:
    """One attribute's groups and the controls, on the rows whose group is known."""

    members: np.ndarray
    """Each row's group, or rows by groups of probabilities."""
    controls: list[Term]
    weights: Floats
    """0 for the rows that take no part."""
    counts: Floats | None
    comparison: Comparison
    sizes: list[float]
    """Each group's effective number of people."""

    def __post_init__(self) -> None:
        count, reference = len(self.comparison.names), self.comparison.reference
        others = [group for group in range(count) if group != reference]
        if self.members.ndim == 2:
            groups = Term(GROUPS, self.members.T[others].astype(float))
        else:
            groups = Term.of_levels(GROUPS, np.argsort([reference, *others])[self.members], count)
        self._design = Design([groups, *self.controls], len(self.weights))
        self._effects = np.zeros((count, self._design.width))
        """For each group, the sum of coefficients that is its difference from the reference."""
        self._effects[others, self._design.places[0]] = np.eye(count - 1)
        self._least_squares: LeastSquares | None = None

    def gaps(self, amounts: Floats) -> ByGroup:
        return self._contrasts(self._fitted(amounts), float, self.comparison, self._widening)

    def percent_gaps(self, amounts: Floats) -> ByGroup:
        """For positive amounts, from the regression of their logarithms."""
        return self._contrasts(self._fitted(np.log(amounts)), percent, self.comparison, self._widening)

    def logit(self, favoured: Bools) -> Fit:
        return logit(self._design, favoured, self.weights, self.counts)

    def odds_ratios(self, fit: Fit, comparison: Comparison) -> ByGroup:
        return self._contrasts(fit, exp, comparison, lambda group: 1.0)

    def rate_gaps(self, fit: Fit) -> ByGroup:
        """The mean change in the favourable rate, if everyone moved from the reference to the group."""
        design, groups = self._design, self._design.places[0]
        obstacles = [self._obstacle(fit, effect) for effect in self._effects]
        shares = self.weights
        if self.members.ndim == 1:
            shares = shares * np.array([obstacle is None for obstacle in obstacles])[self.members]
        # A row that the controls decide counts, with no change.
        shares = shares / shares.sum() * (1 if fit.separated is None else ~fit.separated)
        without_groups = fit.coefficients.copy()
        without_groups[groups] = 0
        logits = design.times(without_groups)
        before = sigmoid(logits)

        def gap(group: int) -> Estimate:
            if obstacle := obstacles[group]:
                return undefined(obstacle)
            after = sigmoid(logits + self._effects[group] @ fit.coefficients)
            slopes = shares * after * (1 - after)
            gradient = design.totals(slopes - shares * before * (1 - before))
            gradient[groups] = self._effects[group, groups] * slopes.sum()
            return self.comparison.normal(float(shares @ (after - before)), float(gradient @ fit.covariance @ gradient))

        return self.comparison.each(gap, same=0.0)

    def _fitted(self, values: Floats) -> Fit:
        self._least_squares = self._least_squares or LeastSquares(self._design, self.weights, self.counts)
        return self._least_squares.fit(values)

    def _widening(self, group: int) -> float:
        """HC3 takes a group's noise from its own rows, so a group of few needs Student's quantile."""
        size, z = min(self.sizes[group], self.sizes[self.comparison.reference]), self.comparison.z
        return student_quantile(z, size - 1) / z if 2 <= size < FEW_PEOPLE else 1.0

    def _contrasts(
        self, fit: Fit, scale: Callable[[float], float], comparison: Comparison, widening: Callable[[int], float]
    ) -> ByGroup:
        def contrast(group: int) -> Estimate:
            effect = self._effects[group] - self._effects[comparison.reference]
            if obstacle := self._obstacle(fit, effect):
                return undefined(obstacle)
            used = np.flatnonzero(effect)
            variance = effect[used] @ fit.covariance[np.ix_(used, used)] @ effect[used]
            return comparison.normal(float(effect @ fit.coefficients), variance * widening(group) ** 2, scale)

        return comparison.each(contrast, same=scale(0.0))

    def _obstacle(self, fit: Fit, effect: Floats) -> str | None:
        """Why the rows cannot show a difference between two groups, if they cannot."""
        free = fit.unidentified.along(effect)
        if free is None:
            return None
        aliased = [name for name in dict.fromkeys(self._design.terms_in(free)) if name != GROUPS]
        separating = [name for name in fit.separating if name != GROUPS]
        if GROUPS in fit.separating and not separating:
            return "every decision in this group, or in the reference, is the same"
        if separating:
            return f"the decisions follow from {listed(separating, 3)}, and leave no groups to compare"
        if aliased:
            return f"the group can be told from {listed(aliased, 3)}, so no one like it is in the reference"
        return "the probabilities do not tell this group from the reference"
