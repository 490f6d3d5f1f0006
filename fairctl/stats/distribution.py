"""The weighted empirical distribution: the one quantile primitive, under transport and metrics alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.stats.order import is_sorted, sorting_order
from fairctl.stats.runs import CHUNK, Runs, end_to_end

PERCENTILES = np.linspace(0.01, 0.99, 100)
RANK_ROUNDING = 1e-12
"""Sums of weights can miss a round rank by this much."""
_TENTHS = np.linspace(0.1, 1, 10)[:-1]


@dataclass
class Distribution:
    values: Floats
    """Distinct and rising."""
    ranks: Floats
    """One longer than `values`, from 0 to 1. The k-th value occupies ranks (ranks[k], ranks[k + 1]]."""
    weight: float
    people: int
    """How many stand behind it, whatever the unit of their weights."""

    @classmethod
    def of(cls, scores: Floats, weights: Floats | None = None, people: int | None = None) -> "Distribution":
        """At least one row must have weight. Those with none take no part. By default, each row is one person."""
        if weights is not None and not weights.all():
            scores, weights = scores[weights > 0], weights[weights > 0]
        if is_sorted(scores):
            ordered = scores
        elif weights is None:
            ordered = np.sort(scores)
        else:
            order = sorting_order(scores)
            ordered, weights = scores[order], weights[order]
            del order
        starts = np.empty(len(ordered) + 1, dtype=bool)
        starts[0] = starts[-1] = True
        np.not_equal(ordered[1:], ordered[:-1], out=starts[1:-1])
        values = ordered if starts.all() else ordered[starts[:-1]]
        del ordered
        if weights is None:
            totals = np.arange(len(starts), dtype=float)
        else:
            totals = np.zeros(len(starts))
            np.cumsum(weights, out=totals[1:])
        ranks = totals if len(values) == len(scores) else totals[starts]
        weight = float(ranks[-1])
        ranks /= weight
        return cls(values, ranks, weight, people or len(scores))

    def chunks(self) -> list[tuple[Floats, Floats, Floats]]:
        """The values with their lower and upper ranks, in pieces that bound the memory of a calculation."""
        lower, upper = self.ranks[:-1], self.ranks[1:]
        return [(self.values[part], lower[part], upper[part]) for part in blocks(len(self.values), CHUNK)]

    @cached_property
    def mean(self) -> float:
        return self._centre + self._moment(1, self._centre)

    @cached_property
    def deviation(self) -> float:
        return float(np.sqrt(self._moment(2, self.mean)))

    @cached_property
    def median(self) -> float:
        return Distributions([self]).medians.item()

    def share_at_most(self, scores: Floats) -> Floats:
        return self.ranks[np.searchsorted(self.values, scores, side="right")]

    def share_below(self, scores: Floats) -> Floats:
        return self.ranks[np.searchsorted(self.values, scores, side="left")]

    def step_at(self, ranks: Floats) -> Ints:
        """The position of the value that occupies each rank."""
        return self.ranks[1:-1].searchsorted(ranks)

    def quantile(self, ranks: Floats) -> Floats:
        return self.values[self.step_at(ranks)]

    def places_of(self, scores: Floats) -> Ints:
        """Each score's position in `values`."""
        kind = np.int32 if len(self.values) < 2**31 else np.int64
        if scores is self.values:
            return np.arange(len(scores), dtype=kind)
        places: np.ndarray = np.empty(len(scores), dtype=kind)
        # Searching a long list in order stays within the cache, which repays the sort.
        order = sorting_order(scores) if len(self.values) > 1024 and not is_sorted(scores) else None
        for block in blocks(len(scores), CHUNK):
            rows = block if order is None else order[block]
            own = scores[rows]
            start, stop = np.searchsorted(self.values, [own.min(), own.max()])
            places[rows] = start + np.searchsorted(self.values[start:stop], own)
        return places

    def means_between(self, edges: Floats) -> Floats:
        """The mean of the quantile function between each two neighbouring ranks in `edges`."""
        steps = np.searchsorted(self.ranks[1:-1], edges, side="right")
        into = edges - self.ranks[steps]
        values = self.values[steps]
        integrals = self._centred_integral[steps] + into * (values - self.mean)
        means = self.mean + np.diff(integrals) / np.maximum(np.diff(edges), 1e-300)
        # Clipping makes the result exact within one step, and keeps the order whatever the rounding.
        last = np.maximum(steps[1:] - (into[1:] == 0), steps[:-1])
        return np.clip(means, values[:-1], self.values[last])

    @cached_property
    def area(self) -> Floats:
        """The area under the distribution function, up to each value."""
        area = np.zeros(len(self.values))
        for block in blocks(len(self.values) - 1, CHUNK):
            area[1:][block] = self.ranks[1:][block] * (self.values[1:][block] - self.values[block])
        return np.cumsum(area, out=area)

    def binned(self, width: float) -> "Distribution":
        """Values that share a bin of this width merged into their mean."""
        if width <= 0:
            return self
        bins = np.floor((self.values - self.values[0]) / width)
        edges = np.flatnonzero(np.concatenate([[True], bins[1:] != bins[:-1], [True]]))
        del bins
        ranks = self.ranks[edges]
        totals = np.add.reduceat(np.diff(self.ranks) * self.values, edges[:-1])
        means = totals / np.maximum(np.diff(ranks), 1e-300)
        values = np.clip(means, self.values[edges[:-1]], self.values[edges[1:] - 1])
        return Distribution(values, ranks, self.weight, self.people)

    @property
    def _centre(self) -> float:
        return float(self.values[len(self.values) // 2])

    def _moment(self, power: int, about: float) -> float:
        total = 0.0
        for values, lower, upper in self.chunks():
            terms, centred = upper - lower, values - about
            for _ in range(power):
                terms *= centred
            total += float(terms.sum())
        return total

    @cached_property
    def _centred_integral(self) -> Floats:
        """The integral of (quantile - mean) up to each rank. Centring keeps the sums small and precise."""
        return np.append(0.0, np.cumsum(np.diff(self.ranks) * (self.values - self.mean)))


class Distributions:
    """Several distributions, taken together. Their values lie end to end, and quantiles have a line for each."""

    def __init__(self, each: list[Distribution]) -> None:
        self.each = each
        self.weights: Floats = np.array([one.weight for one in each])
        self.runs = Runs.of_lengths([len(one.values) for one in each])
        self.lower: Floats = end_to_end([one.ranks[:-1] for one in each])
        self.upper: Floats = end_to_end([one.ranks[1:] for one in each])
        """The ranks between which each value lies, in `runs`."""

    @cached_property
    def values(self) -> Floats:
        return end_to_end([one.values for one in self.each])

    @cached_property
    def area(self) -> Floats:
        return end_to_end([one.area for one in self.each])

    def step_at(self, ranks: Floats, starts: Ints) -> Ints:
        """The position of the value that occupies each rank, given one at or before it in the same distribution."""
        if len(self.each) == 1:
            return self.each[0].step_at(ranks)
        owners = self.runs.bounds.searchsorted(starts, side="right") - 1
        return self._stacked_ranks.searchsorted(ranks + owners).clip(starts)

    @cached_property
    def _stacked_ranks(self) -> Floats:
        """The k-th distribution's run from k to k + 1, so that one search serves them all."""
        return self.upper + self.runs.spread(np.arange(len(self.runs), dtype=float))

    def quantile(self, ranks: Floats) -> Floats:
        return np.array([one.quantile(own) for one, own in zip(self.each, ranks, strict=True)])

    def interpolated_quantile(self, levels: Floats) -> Floats:
        """numpy's default quantile, of as many equally weighted people as each distribution has."""
        people = np.array([[one.people] for one in self.each])
        position = levels * (people - 1)
        below = np.floor(position)
        neighbours = np.stack([(below + 0.5) / people, (below + 1.5) / people], axis=-1)
        low, high = self.quantile(neighbours).transpose(2, 0, 1)
        return low + (position - below) * (high - low)

    @cached_property
    def percentiles(self) -> Floats:
        return self.interpolated_quantile(PERCENTILES)

    @cached_property
    def deciles(self) -> Floats:
        """The greatest value in each tenth."""
        return np.array([[*one.quantile(_TENTHS), one.values[-1]] for one in self.each])

    @cached_property
    def medians(self) -> Floats:
        """Where half of the weight lies on each side, whatever unit the weights are in."""
        low, high = self.quantile(np.full((len(self.each), 2), (0.5 - RANK_ROUNDING, 0.5 + RANK_ROUNDING))).T
        return low + (high - low) / 2
