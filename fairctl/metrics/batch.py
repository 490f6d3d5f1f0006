"""Several sets of rows, laid out so that they are measured in the same few passes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick
from fairctl.metrics.rates import KINDS, decision_kinds
from fairctl.metrics.scored import Scored
from fairctl.stats.counts import Counts
from fairctl.stats.distribution import Distribution, Distributions
from fairctl.stats.intervals import Mean, Term
from fairctl.stats.order import is_sorted
from fairctl.stats.runs import Runs


@dataclass
class Batch:
    """Each set is a run of rows in the order of their scores. No run is empty, and every row has weight."""

    rows: Scored
    runs: Runs

    @classmethod
    def alone(cls, rows: Scored) -> "Batch":
        """Any rows, of which some have weight, as one set."""
        if not is_sorted(rows.scores) or not (rows.weights is None or rows.weights.all()):
            rows = rows.take(rows.rising_order())
        return cls(rows, Runs.of_lengths([len(rows.scores)]))

    def own(self, place: int) -> Scored:
        """One set's rows."""
        rows = self.rows.take(self.runs.slices[place])
        rows.distribution = self.distributions.each[place]
        return rows

    def labelled(self) -> tuple["Batch | None", Bools]:
        """The rows that have a label, if any does, and which sets they come from."""
        if self.rows.labelled is None:
            return self, np.ones(len(self.runs), dtype=bool)
        lengths = self.runs.totals(self.rows.labelled).astype(int)
        known = Batch(self.rows.with_labels(), Runs.of_lengths(lengths[lengths > 0])) if lengths.any() else None
        return known, lengths > 0

    @cached_property
    def people(self) -> list[int]:
        return [round(size) for size in self.runs.sizes(self.rows.counts).tolist()]

    @cached_property
    def distributions(self) -> Distributions:
        rows = self.rows
        if len(self.runs) == 1:
            return Distributions([rows.distribution])
        sets = zip(self.runs.slices, self.people, strict=True)
        return Distributions([Distribution.of(rows.scores[run], pick(rows.weights, run), size) for run, size in sets])

    @cached_property
    def places(self) -> Ints | None:
        """Where each row's score stands among the values of `distributions`. None if no two rows share a place."""
        scores = self.rows.scores
        if self.distributions.runs.bounds[-1] == len(scores):
            return None
        new = np.append(False, scores[1:] != scores[:-1])
        new[self.runs.bounds[1:-1]] = True
        return new.cumsum(dtype=np.uint32)

    @cached_property
    def outcomes(self) -> list[Counts]:
        """Each set's counts by decision and label."""
        return self.counts(decision_kinds(self.rows), KINDS)

    def counts(self, kinds: Ints, count: int) -> list[Counts]:
        weights, people = self.rows.weights, self.rows.counts
        return [Counts(kinds[run], count, pick(weights, run), pick(people, run)) for run in self.runs.slices]

    def means(self, term: Term, weights: Floats | None) -> list[Mean]:
        return Mean.of_each(term, self.runs, weights, self.rows.counts)
