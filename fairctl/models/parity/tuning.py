"""Finding the least penalty μ that brings each attribute's unfairness down to what was asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import quoted
from fairctl.base.notes import Notes
from fairctl.models.engine.objective import Predictor, Sum, Term
from fairctl.models.engine.regression import Fit, reporting
from fairctl.models.engine.solver import gauss_newton, inverted
from fairctl.models.parity.cohorts import Cohorts, Distances
from fairctl.models.parity.goals import Goal
from fairctl.models.parity.sham import is_sham
from fairctl.models.parity.term import Parity
from fairctl.stats.families import Family

MOST_ROUNDS = 14
MOST_STEPS = 10
TOLERANCE = 5e-4
"""A share of the penalty. Closer to the optimum, steps only shuffle rows between slices."""
OVERSHOOT = 0.02
"""Unfairness may end this share under its goal."""
LONGEST_STRIDE = 5.0
STRONGEST = 100.0
"""The largest μ, over the one that should halve unfairness."""
STALLED = 0.04
"""The features have no more to give once unfairness falls more slowly than this power of μ."""


class Fitter(Protocol):
    """A regression on labels, or the memory of one in fine-tuning."""

    family: Family
    weights: Floats

    @property
    def predictor(self) -> Predictor: ...

    def penalised(self, *penalties: Term) -> Fit: ...

    def calibration(self, linear: Floats) -> tuple[float, float]: ...


@dataclass(frozen=True)
class Trial:
    fit: Fit
    """It is not recalibrated."""
    strengths: Floats
    scores: Floats
    distances: list[Distances]


@dataclass(frozen=True)
class Attained:
    """What a fit did for one attribute, on the fitting rows."""

    attribute: str
    goal: Goal
    strength: float
    kept: float
    """The share of the unfairness that is left."""
    w1: float
    reached: bool

    def remark(self, notes: Notes) -> None:
        name, goal = quoted(self.attribute), self.goal
        if goal.w1 is not None and not self.reached:
            notes.warn(f"The features cannot bring w1 for {name} to {goal.w1:g}. They go as far as {self.w1:.3g}.")
        elif not self.reached:
            notes.warn(
                f"The features cannot bring {name} to --epsilon {goal.epsilon:g}. They go as far as {self.kept:.2f}."
            )
        elif goal.w1 is None and goal.epsilon < 1 and self.kept > goal.epsilon + OVERSHOOT:
            notes.note(
                f"The groups of {name} differ by no more than chance would part them, so they are brought no closer."
            )


@dataclass(frozen=True)
class Tuned:
    fit: Fit
    """It is not recalibrated."""
    attained: list[Attained]


class Tuner:
    """Unfairness is `w1` over the scores' standard deviation, so that shrinking the scores earns nothing.

    `finish` gives a θ's scores as they would be used: by default, recalibrated. Unfairness is kept as a share of that
    in `before`, by default the fit with the `others` alone. Each search starts where the last one ended.
    """

    def __init__(
        self,
        regression: Fitter,
        cohorts: Sequence[Cohorts],
        others: Sequence[Term] = (),
        *,
        finish: Callable[[Floats], Floats] | None = None,
        before: Floats | None = None,
    ) -> None:
        self._regression, self._cohorts = regression, cohorts
        self._finish = finish or self._recalibrated
        self._free = self._last = self._measured(regression.penalised(*others), np.zeros(len(cohorts)))
        self._before = self._free if before is None else self._trial(self._free.fit, self._free.strengths, before)
        self._curvature = self._free.fit.objective.curvature(self._free.fit.theta)
        self._units = np.array([self._halving_strength(own) for own in cohorts])
        self._ceilings = STRONGEST * self._units
        self._shams = np.full(len(cohorts), np.inf)
        """Each attribute's μ in the last fit that it took too far."""
        self._elasticities = np.full(len(cohorts), 0.5)

    def reach(self, goals: Sequence[Goal], overshoot: float = OVERSHOOT) -> Tuned:
        """The least penalised fit that meets the goals or, if none does, the one that comes nearest."""
        tried = [self._free, self._last]
        for _ in range(MOST_ROUNDS if (self._excess(self._free, goals) > 1).any() else 0):
            last, excess = tried[-1], self._excess(tried[-1], goals)
            spent = (self._elasticities < STALLED) | (last.strengths >= self._ceilings)
            stalled = (excess > 1) & spent
            settled = stalled | ((excess <= 1) & ((excess >= 1 - overshoot) | (last.strengths == 0)))
            if settled.all():
                break
            strengths = self._next(last.strengths, excess / (1 - overshoot / 2))
            trial = self._fitted(np.where(stalled, last.strengths, strengths), last.fit.theta)
            kept = list(map(Distances.kept_of, trial.distances, self._free.distances))
            if is_sham(self._free.scores, trial.scores, kept, self._regression.weights, self._cohorts):
                raised = trial.strengths > last.strengths
                self._shams = np.where(raised, trial.strengths, self._shams)
                self._ceilings = np.where(raised, self._short_of_sham(last.strengths), self._ceilings)
            else:
                tried.append(trial)
                self._ceilings = np.maximum(self._ceilings, self._short_of_sham(trial.strengths))
                self._learn(last, trial, goals)
        self._last = self._best(tried, goals)
        return self._tuned(self._last, goals)

    def _next(self, strengths: Floats, excess: Floats) -> Floats:
        """Unfairness falls about as 1 / (1 + μ) at first, and then as the power of μ that was last seen."""
        first = self._units * np.clip(excess - 1, 0, LONGEST_STRIDE)
        stride = np.log(np.maximum(excess, 1e-9)) / np.clip(self._elasticities, STALLED, 1.2)
        later = strengths * np.exp(np.clip(stride, -np.log(LONGEST_STRIDE), np.log(LONGEST_STRIDE)))
        later = np.where((later < self._units / 100) & (excess < 1), 0, later)
        return np.minimum(np.where(strengths == 0, first, later), self._ceilings)

    def _short_of_sham(self, sound: Floats) -> Floats:
        """Halfway from a sound μ to the one that went too far, unless the two are close."""
        halfway = np.sqrt(np.maximum(sound, self._shams / 16) * self._shams)
        worthwhile = np.isfinite(halfway) & (self._shams > 1.3 * sound) & (halfway > self._units / 50)
        return np.where(worthwhile, halfway, sound)

    def _learn(self, old: Trial, new: Trial, goals: Sequence[Goal]) -> None:
        """Update how fast each attribute's unfairness falls with its μ."""
        falls = np.log(np.maximum(self._excess(old, goals), 1e-9) / np.maximum(self._excess(new, goals), 1e-9))
        for attribute, (start, end) in enumerate(zip(old.strengths, new.strengths, strict=True)):
            if start == 0 or end == 0:
                self._elasticities[attribute] = max(0.1, 1 - np.exp(-falls[attribute]))
            elif abs(stride := np.log(end / start)) > 0.02:
                # A short stride, or a weak penalty, cannot show that the features are used up.
                telling = stride > 1 and end > 10 * self._units[attribute]
                self._elasticities[attribute] = max(falls[attribute] / stride, 0.0 if telling else 2 * STALLED)

    def _fitted(self, strengths: Floats, start: Floats) -> Trial:
        predictor = self._regression.predictor
        parity = Parity(predictor, self._cohorts, strengths.tolist())
        objective = Sum(self._free.fit.objective, parity)
        solution = gauss_newton(
            objective,
            start,
            reporting(predictor.design.runner, "Fitting"),
            tolerance=TOLERANCE * parity.evaluate(start)[0],
            most_steps=MOST_STEPS,
            curvature=self._curvature + parity.curvature(start),
        )
        return self._measured(Fit(solution, objective), strengths)

    def _halving_strength(self, cohorts: Cohorts) -> float:
        """The μ that would halve the groups' gaps, if they went on closing as fast as they begin to."""
        value, gradient = Parity(self._regression.predictor, [cohorts], [1.0]).evaluate(self._free.fit.theta)
        rate = float(gradient @ inverted(self._curvature) @ gradient)
        return 2 * value / rate if rate > 0 else 1.0

    def _recalibrated(self, theta: Floats) -> Floats:
        linear = self._regression.predictor.linear(theta)
        intercept, slope = self._regression.calibration(linear)
        return self._regression.family.mean(intercept + slope * linear)

    def _measured(self, fit: Fit, strengths: Floats) -> Trial:
        return self._trial(fit, strengths, self._finish(fit.theta))

    def _trial(self, fit: Fit, strengths: Floats, scores: Floats) -> Trial:
        return Trial(fit, strengths, scores, [own.distances(scores) for own in self._cohorts])

    def _excess(self, trial: Trial, goals: Sequence[Goal]) -> Floats:
        """Each attribute's unfairness over what its goal allows. No group is asked to come closer than chance would."""

        def own(goal: Goal, before: Distances, now: Distances) -> float:
            if goal.w1 is not None:
                return float(now.w1.max()) / max(goal.w1, 1e-9 * now.deviation)
            if goal.epsilon == 1:
                return 0.0
            allowed = np.maximum(goal.epsilon * before.w1[before.telling].max(), before.floor)
            return float((now.w1 / now.deviation / np.maximum(allowed / before.deviation, 1e-9)).max())

        return np.array(list(map(own, goals, self._before.distances, trial.distances)))

    def _best(self, tried: list[Trial], goals: Sequence[Goal]) -> Trial:
        near = [trial for trial in tried if (self._excess(trial, goals) <= 1).all()]
        if not near:
            left = [sum(map(_share_left, goals, self._before.distances, trial.distances)) for trial in tried]
            # Short of the goal, the last few per cent of fairness would cost most of the accuracy.
            near = [trial for trial, own in zip(tried, left, strict=True) if own <= 1.03 * min(left)]
        return min(near, key=lambda trial: float(trial.strengths @ (1 / self._units)))

    def _tuned(self, trial: Trial, goals: Sequence[Goal]) -> Tuned:
        attained = []
        for place, (goal, excess) in enumerate(zip(goals, self._excess(trial, goals).tolist(), strict=True)):
            before, now = self._before.distances[place], trial.distances[place]
            name, strength = self._cohorts[place].attribute, float(trial.strengths[place])
            attained.append(Attained(name, goal, strength, now.kept_of(before), float(now.w1.max()), excess <= 1))
        return Tuned(trial.fit, attained)


def _share_left(goal: Goal, before: Distances, now: Distances) -> float:
    """Of an attribute's unfairness. Going past the goal earns nothing."""
    if goal.w1 is None:
        return 1.0 if goal.epsilon == 1 else max(now.kept_of(before), goal.epsilon)
    return max(float(now.w1.max()), goal.w1) / max(float(before.w1.max()), 1e-9 * before.deviation)
