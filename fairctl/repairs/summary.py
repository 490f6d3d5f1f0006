"""Figures before and after a repair, gathered while the rows stream by."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick, sample_rows, tally
from fairctl.metrics.performance import Scored, cost
from fairctl.metrics.record import Metric, placed
from fairctl.repairs.settings import MitigateSettings
from fairctl.stats.estimate import Estimate
from fairctl.tables.columns.labels import outcomes
from fairctl.tables.columns.numbers import weights
from fairctl.tables.table import Table

SUMMARY_ROWS = 250_000
BEFORE, AFTER = "before", "after"


class Sample:
    """A bounded random sample of the rows, with their weights and labels."""

    def __init__(self, table: Table, settings: MitigateSettings) -> None:
        self.wanted = settings.summary
        self._fitted_elsewhere = settings.calibration is not None
        self.all_weights = weights(table, self._present(table, settings.weight))
        self.rows = sample_rows(table.rows, SUMMARY_ROWS if self.wanted else 0, np.random.default_rng(0))
        if self.all_weights is not None:
            self.rows = self.rows[self.all_weights[self.rows] > 0]
        self.wanted &= len(self.rows) > 0
        self.partial = table.rows > SUMMARY_ROWS
        self.weights = pick(self.all_weights, self.rows)
        self.labels = None
        label, positive = settings.label, settings.positive
        if label is None:
            settings.refuse("needs --label", "positive")
        if settings.method == "thresholds":
            label = self._present(table, label)
        if label:
            found = outcomes(table, label, positive, amounts=None, probabilities=False)
            self.labels = found[self.rows]
        self._kept: dict[int, list[np.ndarray]] = {}

    def _present(self, table: Table, column: str | None) -> str | None:
        """New rows need not have the columns that only the calibration rows were fitted with."""
        return None if column is None or (self._fitted_elsewhere and not table.has(column)) else column

    def within(self, batch: Table) -> Ints:
        start, stop = np.searchsorted(self.rows, [batch.first_row, batch.first_row + batch.rows])
        return self.rows[start:stop] - batch.first_row

    def keep(self, batch: Table, columns: list[np.ndarray]) -> None:
        self._kept[batch.first_row] = columns

    def columns(self) -> list[np.ndarray]:
        return [np.concatenate(part) for part in zip(*(self._kept[start] for start in sorted(self._kept)), strict=True)]

    def metric(
        self, stage: str, name: str, value: float | None, attribute: str | None = None, group: str | None = None
    ) -> list[Metric]:
        return placed({name: Estimate(value=value, rows=len(self.rows), sampled=self.partial)}, stage, attribute, group)

    def performance(self, stage: str, scores: Floats) -> list[Metric]:
        return [] if self.labels is None else self.metric(stage, *cost(Scored(scores, self.weights, self.labels)))

    def by_group(
        self,
        stage: str,
        name: str,
        values: Floats,
        attribute: str,
        labels: Sequence[str],
        codes: Ints,
        among: Floats | None = None,
    ) -> list[Metric]:
        """The weighted mean of `values` in each group, over the rows marked by `among`."""
        mass = (np.ones(len(values)) if self.weights is None else self.weights) * (1 if among is None else among)
        totals, sums = tally(codes, len(labels), mass), tally(codes, len(labels), mass * values)
        return [
            metric
            for label, total, own in zip(labels, totals.tolist(), sums.tolist(), strict=True)
            if total
            for metric in self.metric(stage, name, own / total, attribute, label)
        ]
