"""What a summary needs, gathered while the rows stream by. It holds a bounded sample, and sums of the rest."""

from dataclasses import replace
from functools import reduce
from operator import add

from fairctl.metrics.outcome import Outcome
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.effects.totals import Totals
from fairctl.repairs.reading import scored_rows
from fairctl.repairs.repair import Repair, Repaired
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.sampling import RowSample
from fairctl.tables.table import Table

SUMMARY_ROWS = 250_000


class Gathering:
    def __init__(self, table: Table, repair: Repair, settings: MitigateSettings) -> None:
        self._table, self._repair, self._settings = table, repair, settings
        named = [*(a.column for a in (*repair.attributes, *repair.stratified_by())), settings.label]
        present = [name for name in (*named, *settings.weight_columns) if name and table.has(name)]
        self._sample = RowSample(table, SUMMARY_ROWS, [*repair.columns(), *present])
        self._totals: dict[int, Totals] = {}

    def add(self, batch: Table, rows: Repaired) -> None:
        """Batches may come in any order, and from several threads."""
        chosen = self._table.includes(batch)
        kept = self._sample.candidates(batch, chosen)
        arrays = [rows.scores, rows.values, *([] if rows.uncapped is None else [rows.uncapped])]
        self._sample.keep(batch, kept, [values[kept] for values in arrays])
        weights = read_weights(batch, self._settings, optional=True, batch=True)
        if not chosen.all():
            rows, weights = Repaired(rows.scores[chosen], rows.values[chosen]), weights.take(chosen)
        if len(rows.scores):
            self._totals[batch.first_row] = Totals.of(rows, weights.mass, weights.counts)

    def totals(self) -> Totals:
        return reduce(add, (self._totals[start] for start in sorted(self._totals)))

    def sample(self) -> Sample:
        table, (before, after, *uncapped) = self._sample.result()
        table, repair = table.read_as(self._repair.conventions), self._repair
        scored = scored_rows(
            table, before, read_weights(table, self._settings, optional=True), self._settings, allow_blank=True
        )
        return Sample(
            table,
            table.positions,  # type: ignore[attr-defined]
            replace(scored, outcome=Outcome(repair.favourable)),
            after,
            next(iter(uncapped), None),
            {a.column: a.read(table) for a in repair.attributes if table.has(a.column)},
            partial=len(before) < self._sample.offered,
        )
