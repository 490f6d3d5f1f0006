"""Individual fairness: whether similar people get similar scores and decisions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.base.runner import Runner
from fairctl.metrics.neighbours import Request, Survey, survey
from fairctl.metrics.pairs import Pairs, identical_conflicts, slope_figures
from fairctl.metrics.rates import FN, FP, TN, TP
from fairctl.similarity.points import Points
from fairctl.stats.estimate import UNIFORM, Estimate, undefined
from fairctl.stats.intervals import critical_value

CONSTANT = "the score is constant, which is not a fair model but no model"
GAIN_METRICS = ("fairness_gain", "fairness_gain_all_pairs")
NFG_METRICS = ("nfg", "nfg_all_pairs")
_KINDS = len((TN, FP, FN, TP))


@dataclass
class Judged:
    """One model's output for each row."""

    scores: Floats
    decisions: Bools | None


class _Moments(NamedTuple):
    """What is summed over neighbours for each score."""

    score: Any
    square: Any
    decision: Any


def _moment_columns(column: int) -> _Moments:
    """Where a score's moments stand. Column 0 holds the weights."""
    count = len(_Moments._fields)
    return _Moments(*range(1 + count * column, 1 + count * (column + 1)))


class PairMetrics:
    """The individual metrics of several score columns over one set of people."""

    def __init__(
        self,
        points: Points,
        delta: float,
        judged: Sequence[Judged],
        runner: Runner,
        *,
        features: Sequence[Floats | Ints] = (),
        counts: Floats | None = None,
        classes: Bools | None = None,
        labelled: Bools | None = None,
        baseline: Bools | None = None,
        min_similarity: float = 0.0,
        exact: bool = False,
        seed: int = 0,
    ) -> None:
        self._points, self._features, self._delta, self._judged = points, features, delta, judged
        self._classes, self._local = classes, min_similarity > 0
        weights = points.row_weights
        self._people = np.ones(len(weights)) if counts is None else counts
        self._centred = [one.scores - weights @ one.scores for one in judged]
        self._decided = [np.zeros(len(weights)) if one.decisions is None else one.decisions * 1.0 for one in judged]
        self._ranges = [self._extreme_rows(one.scores) for one in judged]
        moments = [m for f, d in zip(self._centred, self._decided, strict=True) for m in _Moments(f, f * f, d)]
        self._moments = self._per_point([weights, *(weights * moment for moment in moments)])
        self._confusion: Floats = np.zeros((len(points), 0))
        self._has_baseline = baseline is not None
        self._judging = weights if labelled is None else weights * labelled
        if classes is not None:
            outcomes = [2 * classes + d for d in [*self._decided, *([] if baseline is None else [baseline])]]
            self._confusion = self._per_point(
                [self._judging * (kinds == k) for kinds in outcomes for k in range(_KINDS)]
            )
        # A few rows with outlying scores can carry most of the roughness, and a plain sample would miss them.
        squares = self._moments.take([_moment_columns(column).square for column in range(len(judged))], axis=1)
        outlying = (squares / np.maximum(squares.sum(axis=0), 1e-300)).mean(axis=1)
        request = Request(
            importance=points.mass + outlying,
            weighted=self._moments,
            similar=self._confusion if self._local else None,
            radius=-math.log(min_similarity) / delta if self._local else math.inf,
            nearest=self._per_point([self._people, *(self._people * decided for decided in self._decided)]),
            ranges=[(one.scores[low], one.scores[high]) for one, (low, high) in zip(judged, self._ranges, strict=True)],
        )
        rng = np.random.default_rng(seed)
        self._survey: Survey = survey(points, delta, request, runner, rng, exact=exact)
        self.some_pairs = Pairs.some(points, rng, exact=exact)

    def measure(self, column: int, tau: float = 1.0) -> dict[str, Estimate]:
        judged = self._judged[column]
        estimates = {"roughness": self._roughness(column)}
        if judged.decisions is not None:
            estimates |= self._decision_metrics(column)
            if self._classes is not None:
                estimates |= self._gains(column)
            if judged.decisions.all() or not judged.decisions.any():
                estimates |= {name: undefined(UNIFORM) for name in estimates if name != "roughness"}
        estimates |= self._lipschitz(column, tau)
        conflicts = identical_conflicts(self._points, self._features, judged.scores)
        estimates["identical_conflicts"] = Estimate(value=conflicts)
        if np.ptp(judged.scores) == 0:
            estimates = {name: undefined(CONSTANT) for name in estimates}
        rows = round(self._people.sum())
        return {name: replace(estimate, rows=rows) for name, estimate in estimates.items()}

    def _per_point(self, columns: Sequence[Floats]) -> Floats:
        return np.column_stack([self._points.sums(column) for column in columns])

    def _extreme_rows(self, scores: Floats) -> tuple[Ints, Ints]:
        """For each point, the rows with its least and its greatest score."""
        order = np.lexsort([scores, self._points.of_row])
        ends = np.cumsum(np.bincount(self._points.of_row))
        return order[np.append(0, ends[:-1])], order[ends - 1]

    def _own_and_near(self, column: int) -> tuple[Floats, _Moments, _Moments]:
        """Per anchor: its weight, the weighted sums over its own rows, and the means over its neighbours."""
        own, wanted = self._moments[self._survey.anchors].T, list(_moment_columns(column))
        return own[0], _Moments(*own[wanted]), _Moments(*self._survey.weighted.T[wanted])

    def _roughness(self, column: int) -> Estimate:
        mass, own, near = self._own_and_near(column)
        variance = float(self._points.row_weights @ self._centred[column] ** 2) or 1.0
        gaps = np.maximum(own.square - 2 * own.score * near.score + mass * near.square, 0)
        return _ratio(gaps / (2 * variance), mass, self._survey.chances, most=math.inf)

    def _decision_metrics(self, column: int) -> dict[str, Estimate]:
        mass, own, near = self._own_and_near(column)
        selected, chances = own.decision, self._survey.chances
        flips = selected * (1 - near.decision) + (mass - selected) * near.decision
        # The nearest sums count the row itself, so a selected row's own part comes off.
        nearest = self._survey.nearest[:, 1 + column]
        agreement = selected * (nearest - self._survey.copy_share) + (mass - selected) * (1 - nearest)
        return {"flip_rate": _ratio(flips, mass, chances), "consistency": _ratio(agreement, mass, chances)}

    def _gains(self, column: int) -> dict[str, Estimate]:
        squares = self._points.sums(self._judging**2 / self._people)
        if self._local:
            own, near = self._confusion[self._survey.anchors], self._survey.similar
            squares, chances = squares[self._survey.anchors], self._survey.chances
        else:
            # Every pair is similar, so the whole table is one neighbourhood.
            own = near = self._confusion.sum(axis=0, keepdims=True)
            squares, chances = squares.sum(keepdims=True), np.ones(1)

        def counts_of(model: int) -> tuple[Floats, Floats]:
            kinds = slice(_KINDS * model, _KINDS * (model + 1))
            return own.T[kinds], near.T[kinds]

        def gained(model: int) -> Floats:
            """Pairs with different labels and the same decision."""
            mine, theirs = counts_of(model)
            return mine[TP] * theirs[FP] + mine[FP] * theirs[TP] + mine[TN] * theirs[FN] + mine[FN] * theirs[TN]

        mine, theirs = counts_of(column)
        unlike = (mine[TN] + mine[FP]) * (theirs[FN] + theirs[TP]) + (mine[FN] + mine[TP]) * (theirs[TN] + theirs[FP])
        every = mine.sum(axis=0) * theirs.sum(axis=0) - squares

        def share(count: Floats, pairs: Floats, least: float) -> Estimate:
            if pairs.sum() > 1e-9 * squares.sum():
                return _ratio(count, pairs, chances, least=least)
            return undefined("no similar pair has different labels" if pairs is unlike else "no similar pair")

        gain = gained(column)
        estimates = {name: share(gain, pairs, 0.0) for name, pairs in zip(GAIN_METRICS, (unlike, every), strict=True)}
        if self._has_baseline:
            net = gain - gained(len(self._judged))
            estimates |= {
                name: share(net, pairs, -1.0) for name, pairs in zip(NFG_METRICS, (unlike, every), strict=True)
            }
        return estimates

    def _lipschitz(self, column: int, tau: float) -> dict[str, Estimate]:
        pairs = self.some_pairs
        slopes = np.sort(pairs.gaps(self._judged[column].scores) / pairs.distances)
        largest = Estimate(value=float(max([self._survey.steepest[:, column].max(), *slopes[-1:]])))
        if self._survey.sampled:
            note = "the largest among the sampled pairs, so a lower bound; --exact gives the maximum"
            largest = replace(largest, low=largest.value, sampled=True, note=note)
        return {"lipschitz": largest, **slope_figures(slopes, tau, sampled=pairs.sampled)}

    def worst_pairs(self, column: int) -> Pairs:
        """Each anchor with its worst partner, in falling order of similarity times score gap."""
        scores, (low, high) = self._judged[column].scores, self._ranges[column]
        tied = np.flatnonzero(scores[high] > scores[low])
        one = np.concatenate([self._survey.anchors, tied])
        other = np.concatenate([self._survey.partners[:, column], tied])
        rising = scores[high[other]] - scores[low[one]] >= scores[high[one]] - scores[low[other]]
        ends = np.column_stack([np.where(rising, low[one], low[other]), np.where(rising, high[other], high[one])])
        first, second = np.unique(ends[scores[ends[:, 1]] > scores[ends[:, 0]]], axis=0).T
        distances = self._points.distances_of_rows(first, second)
        order = np.argsort(self._delta * distances - np.log(scores[second] - scores[first]), kind="stable")
        return Pairs(first[order], second[order], distances[order], self._survey.sampled)


def _ratio(tops: Floats, bottoms: Floats, chances: Floats, least: float = 0.0, most: float = 1.0) -> Estimate:
    """A ratio of two sums over all points, from anchors drawn with known chances (Hájek's estimator)."""
    total = float((bottoms / chances).sum())
    value = min(most, max(least, float((tops / chances).sum()) / total))
    if (chances == 1).all():
        return Estimate(value=value)
    error = math.sqrt(((1 - chances) * ((tops - value * bottoms) / chances) ** 2).sum()) / total
    margin = critical_value() * error
    return Estimate(value=value, low=max(least, value - margin), high=min(most, value + margin), sampled=True)
