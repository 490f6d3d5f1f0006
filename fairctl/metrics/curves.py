"""Curves for figures. Each is an aggregate over many rows, so none shows an individual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats, Ints, tally
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.pairs import Pairs
from fairctl.metrics.scored import Scored
from fairctl.stats.distribution import Distribution
from fairctl.stats.intervals import critical_value

DENSITY_BINS = 60


def density(scores: Distribution, edges: Floats) -> Floats:
    """A lightly smoothed histogram."""
    below = np.append(scores.share_below(edges[:-1]), scores.share_at_most(edges[-1:]))
    return np.convolve(
        np.pad(np.diff(below) / np.diff(edges), 2, mode="symmetric"), np.array([1, 4, 6, 4, 1]) / 16, "valid"
    )


def lowest_ratios(groups: Sequence[Distribution], thresholds: Floats, outcome: Outcome) -> Floats:
    """The lowest favourable rate over the highest, at each threshold. NaN where every decision is the same."""
    shares = np.array([outcome.favoured_share(group, thresholds) for group in groups])
    lowest, highest = shares.min(axis=0), shares.max(axis=0)
    return np.divide(lowest, highest, out=np.full(len(lowest), np.nan), where=(highest > 0) & (lowest < 1))


@dataclass
class Bands:
    """Outcomes beside scores, both per unit of exposure, in the bands of score that hold enough rows."""

    positions: Ints
    expected: Floats
    actual: Floats
    error: Floats
    """The standard error of `actual`."""

    @property
    def actual_to_expected(self) -> Floats:
        return self._over_expected(self.actual)

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        margin = critical_value() * self.error
        return self._over_expected(self.actual - margin), self._over_expected(self.actual + margin)

    def _over_expected(self, values: Floats) -> Floats:
        return np.divide(values, self.expected, out=np.full(len(values), np.nan), where=self.expected > 0)


def by_band(scored: Scored, whole: Distribution, count: int, least_rows: int) -> Bands:
    """The bands hold equal shares of `whole`, as far as tied scores allow."""
    rows = scored.with_labels()
    bands = np.searchsorted(whole.quantile(np.arange(1, count) / count), rows.scores)
    ones = np.ones(len(bands))
    weights, label_weights = (ones if given is None else given for given in (rows.weights, rows.label_weights))
    outcomes, people = label_weights * np.asarray(rows.labels), ones if rows.counts is None else rows.counts
    kept = np.flatnonzero(tally(bands, count, people * (weights > 0)) >= least_rows)
    totals = np.maximum(tally(bands, count, weights), 1e-300)
    expected, actual = (tally(bands, count, sums) / totals for sums in (weights * rows.scores, outcomes))
    squares = (outcomes - weights * actual[bands]) ** 2 / np.maximum(people, 1)
    return Bands(kept, expected[kept], actual[kept], (np.sqrt(tally(bands, count, squares)) / totals)[kept])


def gap_by_distance(pairs: Pairs, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """In bands of distance, finer among the closest pairs: the mean distance, mean gap and 95th percentile gap."""
    order = np.argsort(pairs.distances, kind="stable")
    gaps = pairs.gaps(scores)[order]
    ends = np.unique(np.geomspace(max(30, len(order) / 1000), max(30, len(order)), 14).astype(int))
    bands = [band for band in map(slice, np.append(0, ends[:-1]), ends) if len(gaps[band]) >= 20]
    lines = [(pairs.distances[order[b]].mean(), gaps[b].mean(), np.quantile(gaps[b], 0.95)) for b in bands]
    distance, mean, high = np.array(lines).reshape(-1, 3).T
    return distance, mean, high
