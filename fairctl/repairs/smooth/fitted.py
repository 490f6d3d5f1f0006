"""Smoothed scores. They belong to one table's rows, so they cannot be saved for others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from fairctl.base.arrays import Floats, Ints
from fairctl.metrics.record import placed
from fairctl.repairs.effects.sample import AFTER, BEFORE, Sample
from fairctl.repairs.repair import Findings, Repair, Repaired
from fairctl.similarity.graph import Graph
from fairctl.stats.estimate import Estimate
from fairctl.tables.table import Subset, Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Smoothed(Repair):
    METHOD: ClassVar[str] = "smooth"

    scores: Floats
    values: Floats
    """One for each row of the whole table."""
    probabilities: bool
    measuring_graph: Callable[[], tuple[Ints, Graph]]
    """Some rows, and a graph over them that played no part in the fit. Only a summary needs it."""

    def columns(self) -> list[str]:
        return [self.score]

    def uncapped(self, table: Table) -> Repaired:
        rows = table.positions if isinstance(table, Subset) else slice(table.first_row, table.first_row + table.rows)
        return Repaired(self.scores[rows], self.values[rows])

    def ceiling(self) -> float | None:
        return 1.0 if self.probabilities else None

    def findings(self, sample: Sample) -> Findings:
        rows, graph = self.measuring_graph()
        before, after = self.scores[rows], self.values[rows]
        stages = {BEFORE: before, AFTER: after if self.cap is None else self.cap(before, after)}
        metrics = []
        for stage, scores in stages.items():
            roughness = Estimate(value=graph.roughness(scores), rows=len(rows), sampled=graph.sampled)
            metrics += placed({"roughness": roughness}, stage)
        return Findings(metrics)
