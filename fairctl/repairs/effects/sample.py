"""Rows before and after a repair, with what is known of each: all of them, or a sample of a large table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick, tally
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate
from fairctl.stats.membership import Members, Membership
from fairctl.tables.columns.categories import Categories
from fairctl.tables.table import Table

BEFORE, AFTER = "before", "after"


@dataclass
class Sample:
    table: Table
    """With the columns that the repair reads."""
    rows: Ints
    """Their positions in the input."""
    scored: Scored
    """The scores before the repair, with their weights and labels."""
    after: np.ndarray
    uncapped: Floats | None = None
    groups: dict[str, Categories] = field(default_factory=dict)
    """By attribute, for those that the rows have."""
    partial: bool = False
    least_rows: int = 0
    """A group of fewer people gets no figure. That is for pages which are passed on."""

    @property
    def before(self) -> Floats:
        return self.scored.scores

    @property
    def weights(self) -> Floats | None:
        return self.scored.weights

    @property
    def rate_name(self) -> str:
        """Of the share that is favoured. Where no end is stated, that is the share selected."""
        return "favourable_rate" if self.scored.outcome.favourable else "selection_rate"

    @cached_property
    def mass(self) -> Floats:
        return np.ones(len(self.before)) if self.weights is None else self.weights

    def shown(self, attribute: str) -> Bools:
        """Which of an attribute's groups may have figures."""
        groups = self.groups[attribute]
        if not self.least_rows:
            return np.ones(len(groups.names), dtype=bool)
        return tally(groups.codes, len(groups.names), self.scored.counts) >= self.least_rows

    def members(self, attribute: str, order: Ints | slice = slice(None)) -> list[Members]:
        """The known groups that have weight and may have figures. Their rows are places in `order`."""
        found = self.groups[attribute]
        groups = Membership.of_codes(found.codes[order], found.known, pick(self.weights, order)).groups
        return [group for group in compress(groups, self.shown(attribute)) if group.present]

    def take(self, rows: Ints) -> "Sample":
        groups = {name: found.take(rows) for name, found in self.groups.items()}
        arrays = self.rows[rows], self.scored.take(rows), self.after[rows], pick(self.uncapped, rows)
        return Sample(self.table.take(rows), *arrays, groups, self.partial, self.least_rows)

    def metric(
        self,
        stage: str,
        name: str,
        value: float | None,
        attribute: str | None = None,
        group: str | None = None,
        segment: str | None = None,
    ) -> list[Metric]:
        estimate = Estimate(value=value, rows=self.scored.people, sampled=self.partial)
        return placed({name: estimate}, stage, attribute, group, segment=segment)

    def by_group(
        self,
        stage: str,
        name: str,
        values: Floats,
        attribute: str,
        labels: Sequence[str],
        codes: Ints,
        among: Bools | None = None,
    ) -> list[Metric]:
        """The weighted mean of `values` in each group, over the rows marked by `among`."""
        mass = self.mass if among is None else self.mass * among
        totals, sums = tally(codes, len(labels), mass), tally(codes, len(labels), mass * values)
        shared: dict[str, Any] = {"rows": self.scored.people, "sampled": self.partial}
        return [
            Metric(score=stage, metric=name, attribute=attribute, group=label, value=own / total, **shared)
            for label, total, own in zip(labels, totals.tolist(), sums.tolist(), strict=True)
            if total
        ]
