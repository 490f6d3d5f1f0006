"""95% intervals and tests in closed form, from counts and moments. No row is ever resampled."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, pick
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.runs import Piece, Runs
from fairctl.stats.student import student_quantile

Term = Callable[[Any], Floats]
"""A value for each row of a slice or an array of positions. It is asked for in pieces, to bound memory."""
FEW_PEOPLE = 30
"""Fewer make a small sample."""


@cache
def critical_value(comparisons: int = 1) -> float:
    """The normal quantile at which this many two-sided intervals all hold 95% of the time (Bonferroni)."""
    return NormalDist().inv_cdf(1 - 0.025 / max(1, comparisons))


def pairs(count: int) -> int:
    return count * (count - 1) // 2


def _score_bound(share: float, reach: float) -> float:
    """The larger p at which (share - p)² = reach · p(1 - p)."""
    if share >= 1:
        return 1.0
    return (share + reach / 2 + math.sqrt(reach * (share * (1 - share) + reach / 4))) / (1 + reach)


@lru_cache(1024)
def _wilson(share: float, size: float, z: float, correction: float) -> tuple[float, float]:
    """Cached, since one rate goes by several names, and into several gaps and ratios."""
    step, reach = correction * 0.5 / size, z * z / size
    return 1 - _score_bound(1 - share + step, reach), _score_bound(share + step, reach)


def squared_weights(weights: Floats, counts: Floats | None) -> Floats:
    """The sum of each row's people's squared weights."""
    return weights * weights if counts is None else weights * (weights / np.maximum(counts, 1e-300))


@dataclass(slots=True)
class Rate:
    hits: float
    total: float
    size: float
    """The effective sample size, which is the number of people if there are no weights."""
    rows: int

    @property
    def value(self) -> float:
        return self.hits / self.total if self.hits < self.total else 1.0

    def over(self, other: "Rate") -> float:
        """One division of whole numbers, so that 2/3 over 5/6 is exactly 0.8."""
        return (self.hits * other.total) / (other.hits * self.total)

    def bounds(self, z: float) -> tuple[float, float]:
        """Bounds from which to build those of a gap or ratio.

        Two rates' steps smooth each other out, so the continuity correction fades away between 50 and 100 rows.
        """
        return _wilson(self.value, self.size, z, 0.0 if self.size >= 100 else min(1.0, 2 - self.size / 50))

    def own_bounds(self) -> tuple[float, float]:
        """With the whole continuity correction, which holds the level even for a rare outcome in a group of 20."""
        return _wilson(self.value, self.size, critical_value(), 1.0)

    def estimate(self, if_empty: str = "no rows") -> Estimate:
        if not self.total:
            return undefined(if_empty, 0)
        low, high = self.own_bounds()
        return Estimate(value=self.value, low=low, high=high, rows=self.rows)


@dataclass(slots=True)
class Mean:
    value: float
    deviation: float
    skewness: float
    size: float
    rows: int

    @classmethod
    def of(cls, term: Term, rows: int, weights: Floats | None, counts: Floats | None = None) -> "Mean":
        """`counts` are the people that each row stands for, and are a factor of its weight."""
        return cls.of_each(term, Runs.of_lengths([rows]), weights, counts)[0]

    @classmethod
    def of_each(cls, term: Term, runs: Runs, weights: Floats | None, counts: Floats | None) -> "list[Mean]":
        # Moments are about a middling one of a run's own values, so that a constant has no spread at all.
        samples = runs.bounds[:-1, None] + runs.lengths[:, None] * np.arange(7) // 7
        centres = np.sort(term(samples), axis=1)[:, 3]
        centre_of_row = runs.spread(centres)

        def sums_in(piece: Piece) -> list[Floats]:
            centred = term(piece.rows) - centre_of_row[piece.rows]
            own = pick(weights, piece.rows)
            weighted = centred if own is None else own * centred
            sums = [piece.sums(weighted), piece.sums(weighted, centred), piece.sums(weighted, centred * centred)]
            if own is None:
                return sums
            squares = squared_weights(own, pick(counts, piece.rows))
            return [*sums, piece.sums(squares), piece.sums(squares, centred), piece.sums(squares * centred, centred)]

        totals = runs.sizes(weights)
        moments = runs.added(sums_in, 3 if weights is None else 6) / totals
        each = zip(centres.tolist(), totals.tolist(), runs.sizes(counts).tolist(), moments.T.tolist(), strict=True)
        return [cls._of_moments(centre, total, round(people), own) for centre, total, people, own in each]

    @classmethod
    def _of_moments(cls, centre: float, total: float, people: int, moments: list[float]) -> "Mean":
        """From the mean first, second and third powers. With weights, those of 0 to 2 under the squared ones follow."""
        first, second, third, *under_squares = moments
        variance = max(0.0, second - first * first)
        cube = variance * math.sqrt(variance)
        skewness = (third - 3 * first * second + 2 * first * first * first) / cube if 0 < cube < math.inf else 0.0
        size = total
        if under_squares:
            # Kish's size is too large if the heavy rows are also the outlying ones.
            squares, heavy_first, heavy_second = under_squares
            spread = squares * first * first - 2 * first * heavy_first + heavy_second
            size /= max(squares, spread / variance if 0 < variance < math.inf else 0.0)
        return cls(centre + first, math.sqrt(variance), skewness, size, people)

    def bounds(self, z: float) -> tuple[float, float]:
        """Student's interval, widened on the side of the long tail."""
        if self.size < 1.5:
            return -math.inf, math.inf
        freedom = max(1.0, self.size - 1)
        t = student_quantile(z, freedom)
        # Four times the Edgeworth correction, since a small sample understates its skew.
        lean = self.skewness * (2 * z * z + 1) / (1.5 * math.sqrt(self.size))
        error = self.deviation / math.sqrt(freedom)
        return self.value - (t + max(0.0, -lean)) * error, self.value + (t + max(0.0, lean)) * error

    def estimate(self, least: float = -math.inf) -> Estimate:
        low, high = self.bounds(critical_value())
        return Estimate(value=self.value, low=finite(max(low, least)), high=finite(high), rows=self.rows)


def difference(first: Rate | Mean, second: Rate | Mean) -> float:
    if isinstance(first, Rate) and isinstance(second, Rate):
        # One division of whole numbers, so that a gap of exactly 0.1 meets a limit of 0.1.
        return (first.hits * second.total - second.hits * first.total) / (first.total * second.total)
    return first.value - second.value


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def auc_bounds(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """Newcombe's score interval (2006, method 5), which needs only the AUC and the class sizes."""
    others, scale = max(0.0, (positives + negatives) / 2 - 1), critical_value() ** 2 / (positives * negatives)

    def upper(share: float) -> float:
        # The variance is p(1 - p) times a factor that changes slowly with p, so a few rounds settle it.
        area = share
        for _ in range(8):
            factor = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
            area = _score_bound(share, scale * factor)
        return area

    return 1 - upper(1 - auc), upper(auc)


Bounded = tuple[Any, Any, Any]
"""Values with their lower and upper bounds, as arrays that broadcast."""


def difference_bounds(first: Bounded, second: Bounded) -> tuple[Floats, Floats]:
    """Bounds for first - second, from each one's own bounds (Newcombe, 1998)."""
    (a, a_low, a_high), (b, b_low, b_high) = first, second
    return a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)


def ratio_bounds(first: Bounded, second: Bounded) -> tuple[Floats, Floats]:
    """Bounds for first / second, likewise (Donner and Zou, 2012). They hold for a rate of 0 too."""

    def lower(top: Bounded, bottom: Bounded) -> Floats:
        (a, a_low, _), (b, _, b_high) = top, bottom
        inner, product = a_low * (2 * a - a_low), a * b
        root = np.sqrt(np.maximum(product * product - inner * b_high * (2 * b - b_high), 0))
        return np.where(inner > 0, inner / (product + root), 0.0)

    with np.errstate(divide="ignore", invalid="ignore"):
        return lower(first, second), 1 / lower(second, first)


def fisher_p_value(first: Rate, second: Rate) -> float:
    """Fisher's exact test, two-sided. Weighted rates use their effective counts.

    SciPy has it, but importing that would triple the time of a small audit.
    """
    size, other = max(1, round(first.size)), max(1, round(second.size))
    hits = round(first.value * size)
    total = hits + round(second.value * other)
    centre, root = total * size // (size + other), math.isqrt(min(size, other))
    # Further from the expected count, outcomes weigh nothing in float64: beside the one that was seen, or at all.
    reach = 40 + min(2 * abs(hits - centre) + 5 * root, 20 * root)
    least, most = max(0, total - other, centre - reach), min(size, total, centre + reach)
    if not least <= hits <= most:
        return 0.0
    counts = np.arange(least, most, dtype=float)
    steps = np.log((size - counts) * (total - counts) / ((counts + 1) * (other - total + counts + 1)))
    logs = np.zeros(len(steps) + 1)
    steps.cumsum(out=logs[1:])
    masses = np.exp(logs - logs.max())
    return float(masses[logs <= logs[hits - least] + 1e-7].sum() / masses.sum())
