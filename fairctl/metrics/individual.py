"""Individual fairness: whether similar people get similar scores and decisions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.base.runner import Runner
from fairctl.metrics.neighbours import Request, Survey, survey
from fairctl.metrics.rates import FN, FP, TN, TP
from fairctl.similarity.graph import EXACT_POINTS
from fairctl.similarity.points import Points
from fairctl.stats.estimate import UNIFORM, Estimate, undefined
from fairctl.stats.intervals import Rate, critical_value

ALL_PAIRS_ROWS = 2000
SAMPLED_PAIRS = 200_000
CONSTANT = "the score is constant, which is not a fair model but no model"
DECISION_METRICS = ("flip_rate", "consistency")
GAIN_METRICS = ("fairness_gain", "fairness_gain_all_pairs")
NFG_METRICS = ("nfg", "nfg_all_pairs")


@dataclass
class Judged:
    """One model's output for each row."""

    scores: Floats
    decisions: Bools | None


@dataclass
class Pairs:
    """Pairs of rows, by position."""

    first: Ints
    second: Ints
    distances: Floats
    sampled: bool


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
        counts: Floats | None = None,
        classes: Bools | None = None,
        labelled: Bools | None = None,
        baseline: Bools | None = None,
        min_similarity: float = 0.0,
        exact: bool = False,
        seed: int = 0,
    ) -> None:
        self._points, self._delta, self._judged = points, delta, judged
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
            self._confusion = self._per_point([self._judging * (kinds == k) for kinds in outcomes for k in range(4)])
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
        self.some_pairs = _some_pairs(points, rng, exact)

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

    def _own_and_near(self, column: int) -> tuple[Floats, Floats]:
        """Per anchor: the sums of w, wf, wf² and wd over its own rows, and their means over its neighbours."""
        wanted = [0, *_moment_columns(column)]
        return self._moments[self._survey.anchors][:, wanted].T, self._survey.weighted[:, wanted].T

    def _roughness(self, column: int) -> Estimate:
        (mass, first, second, _), (_, near_first, near_second, _) = self._own_and_near(column)
        variance = float(self._points.row_weights @ self._centred[column] ** 2) or 1.0
        gaps = np.maximum(second - 2 * first * near_first + mass * near_second, 0)
        return _ratio(gaps / (2 * variance), mass, self._survey.chances, most=math.inf)

    def _decision_metrics(self, column: int) -> dict[str, Estimate]:
        (mass, _, _, selected), (*_, near_selected) = self._own_and_near(column)
        flips = selected * (1 - near_selected) + (mass - selected) * near_selected
        # The nearest sums count the row itself, so a selected row's own part comes off.
        nearest = self._survey.nearest[:, 1 + column]
        agreement = selected * (nearest - self._survey.copy_share) + (mass - selected) * (1 - nearest)
        return {
            name: _ratio(values, mass, self._survey.chances)
            for name, values in zip(DECISION_METRICS, (flips, agreement), strict=True)
        }

    def _gains(self, column: int) -> dict[str, Estimate]:
        squares = self._points.sums(self._judging**2 / self._people)
        if self._local:
            own, near = self._confusion[self._survey.anchors], self._survey.similar
            squares, chances = squares[self._survey.anchors], self._survey.chances
        else:
            # Every pair is similar, so the whole table is one neighbourhood.
            own = near = self._confusion.sum(axis=0, keepdims=True)
            squares, chances = squares.sum(keepdims=True), np.ones(1)

        def gained(position: int) -> Floats:
            mine, theirs = own.T[4 * position :], near.T[4 * position :]
            return mine[TP] * theirs[FP] + mine[FP] * theirs[TP] + mine[TN] * theirs[FN] + mine[FN] * theirs[TN]

        unlike = (own.T[TN] + own.T[FP]) * (near.T[FN] + near.T[TP])
        unlike += (own.T[FN] + own.T[TP]) * (near.T[TN] + near.T[FP])
        every = own[:, :4].sum(axis=1) * near[:, :4].sum(axis=1) - squares
        counts = {GAIN_METRICS: gained(column)}
        if self._has_baseline:
            counts[NFG_METRICS] = gained(column) - gained(len(self._judged))
        return {
            name: _ratio(count, pairs, chances, least=-1.0 if names == NFG_METRICS else 0.0)
            if pairs.sum() > 1e-9 * squares.sum()
            else undefined("no similar pair" + (" has different labels" if pairs is unlike else ""))
            for names, count in counts.items()
            for name, pairs in zip(names, (unlike, every), strict=True)
        }

    def _lipschitz(self, column: int, tau: float) -> dict[str, Estimate]:
        scores, pairs = self._judged[column].scores, self.some_pairs
        ratios = np.sort(np.abs(scores[pairs.first] - scores[pairs.second]) / pairs.distances)
        partial = bool((self._survey.chances < 1).any())
        steepest = float(max([self._survey.steepest[:, column].max(), *ratios[-1:]]))
        note = "the largest among the sampled pairs, so a lower bound; --exact gives the maximum"
        estimates = {
            "lipschitz": Estimate(value=steepest, low=steepest, sampled=True, note=note)
            if partial
            else Estimate(value=steepest)
        }
        for name, level in (("lipschitz_p99", 0.99), ("lipschitz_p95", 0.95)):
            reach = critical_value() * math.sqrt(level * (1 - level) / max(1, len(ratios)))
            levels = np.clip([level, level - reach, level + reach], 0, 1)
            value, low, high = np.quantile(ratios, levels).tolist() if len(ratios) else (None,) * 3
            estimates[name] = Estimate(value=value, low=low, high=high, note=None if len(ratios) else "no pair")
        above = Rate(int((ratios > tau).sum()), len(ratios), len(ratios), len(scores))
        estimates["lipschitz_violations"] = above.estimate("no pair")
        for name in ("lipschitz_p99", "lipschitz_p95", "lipschitz_violations"):
            estimates[name] = (
                replace(estimates[name], sampled=True)
                if pairs.sampled
                else replace(estimates[name], low=None, high=None)
            )
        estimates["identical_conflicts"] = Estimate(value=_conflicts(self._points.of_row, scores))
        return estimates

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
        return Pairs(first[order], second[order], distances[order], bool((self._survey.chances < 1).any()))


def _ratio(tops: Floats, bottoms: Floats, chances: Floats, least: float = 0.0, most: float = 1.0) -> Estimate:
    """A ratio of two sums over all points, from anchors drawn with known chances (Hájek's estimator)."""
    total = float((bottoms / chances).sum())
    value = min(most, max(least, float((tops / chances).sum()) / total))
    if (chances == 1).all():
        return Estimate(value=value)
    error = math.sqrt(((1 - chances) * ((tops - value * bottoms) / chances) ** 2).sum()) / total
    margin = critical_value() * error
    return Estimate(value=value, low=max(least, value - margin), high=min(most, value + margin), sampled=True)


def _some_pairs(points: Points, rng: np.random.Generator, exact: bool) -> Pairs:
    """Every pair of unlike rows in a small table, and pairs drawn independently in a large one."""
    rows = len(points.of_row)
    if rows <= (EXACT_POINTS if exact else ALL_PAIRS_ROWS):
        kernel = points.kernel(0.0, np.float64)
        first, second = np.triu_indices(rows, 1)
        distances = kernel.distances(slice(0, len(points)))[points.of_row[first], points.of_row[second]]
        sampled = False
    else:
        first, second = rng.integers(rows, size=(2, SAMPLED_PAIRS))
        distances = points.distances_of_rows(first, second)
        sampled = True
    unlike = (distances > 0) & np.isfinite(distances)
    return Pairs(first[unlike], second[unlike], distances[unlike], sampled)


def _conflicts(of_row: Ints, scores: Floats) -> int:
    """Pairs of identical rows, less those that also share a score."""
    order = np.lexsort([scores, of_row])
    changes = (np.diff(of_row[order]) != 0) | (np.diff(scores[order]) != 0)
    agreeing, copies = np.diff(np.flatnonzero(np.concatenate([[True], changes, [True]]))), np.bincount(of_row)
    return int(copies @ copies - agreeing @ agreeing) // 2
