"""Fitted per-group thresholds, as saved in a fairctl.thresholds file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick
from fairctl.base.errors import InputError, counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.version import VERSION
from fairctl.render.layout import Section
from fairctl.repairs.choices import Bounds, Constraint
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.grouping import KnownAttribute, cell_name, read_matched, require_levels
from fairctl.repairs.repair import Findings, Repaired, SavedRepair
from fairctl.repairs.thresholds.rules import NEVER, Rule
from fairctl.repairs.thresholds.treatment import treatment_findings
from fairctl.stats.cells import Cells
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

    from fairctl.sql.query import Query

MOST_SHOWN = 20


@dataclass(frozen=True)
class CellRule:
    levels: list[int]
    rows: int
    rule: Rule


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Thresholds(SavedRepair):
    FORMAT: ClassVar[str] = "fairctl.thresholds"
    SCHEMA: ClassVar[str] = "fairctl.repairs.thresholds.schema"
    METHOD: ClassVar[str] = "thresholds"
    DECIDES: ClassVar[bool] = True
    READS_GROUPS: ClassVar[bool] = True

    attributes: list[KnownAttribute]
    id: str | None
    """The column that keys the lotteries, if there are any."""
    seed: int
    rows: int
    constraint: Constraint
    tolerance: float
    bounds: Bounds
    approve: float | None
    """The share of the calibration rows that was to get the favourable decision."""
    common: float | None
    """One threshold for everyone, which the summary compares these with."""
    fairctl: str = VERSION
    cells: list[CellRule]

    def __post_init__(self) -> None:
        require_levels(self.attributes, [cell.levels for cell in self.cells])
        require(self.id or all(len(cell.rule.shares) == 1 for cell in self.cells), "a lottery needs an id column")
        require(0 <= self.seed < 2**32, "the seed is out of range")

    def read(self, table: Table) -> tuple[Floats, list[Ints]]:
        return read_matched(table, self.score, self.bounds, self.attributes)

    def decide(self, table: Table, scores: Floats, levels: Sequence[Ints]) -> Ints:
        rules, draws = self._rules(), draws_for(table, self.id, self.seed)
        decisions = np.empty(len(scores), dtype=np.int8)
        cells = Cells.of(levels)
        for key, rows in zip(cells.keys, cells.rows(), strict=True):
            if key not in rules:
                raise InputError(
                    f"{table.place(rows[0])}: no calibration row had "
                    f"{cell_name(self.attributes, key)}, so it has no threshold. "
                    "Fit again on rows that include it."
                )
            decisions[rows] = rules[key].decide(scores[rows], pick(draws(0) if draws else None, rows))
        return decisions

    def with_options(self, given: Mapping[str, Any]) -> Self:
        # Whether a fit needs a lottery depends on its rows, so a script may name the identifier either way.
        return replace(super().with_options(given), id=self.id and given.get("id", self.id))

    def columns(self) -> list[str]:
        return [self.score, *(attribute.column for attribute in self.attributes), *([self.id] if self.id else [])]

    def uncapped(self, table: Table) -> Repaired:
        scores, levels = self.read(table)
        return Repaired(scores, self.decide(table, scores, levels))

    def cut_off_before(self) -> float | None:
        return self.common

    def remark(self, counts: Mapping[str, int], notes: Notes) -> None:
        if self.id:
            notes.note(f"Some decisions are settled by a lottery, fixed for each value of {quoted(self.id)}.")

    def findings(self, sample: Sample) -> Findings:
        _, levels = self.read(sample.table)
        findings = treatment_findings(sample, self.attributes, levels, self._rules(sample.least_rows), self.common)
        findings.sections[:0] = self.sections(sample.least_rows)
        return findings

    def sql_result(self, query: "Query") -> str:
        from fairctl.repairs.thresholds.sql import thresholds_sql

        return thresholds_sql(query, self.score, self.bounds, self.attributes, self._rules())

    def sections(self, least_rows: int = 0) -> list[Section]:
        lines = self._lines(least_rows)
        rows = [[group, _in_words(threshold), f"{share:.1%}"] for group, threshold, share in lines[:MOST_SHOWN]]
        title = f"Thresholds on {self.score} for {self.constraint}, fitted on {counted(self.rows, 'row')}"
        remarks = [f"And {len(lines) - MOST_SHOWN:,} more."] if len(lines) > MOST_SHOWN else []
        if self.favourable == "low":
            remarks.append("A decision of 1, at or above the threshold, is the unfavourable one.")
        return [Section(title, ["group", "threshold", "share of the group"], rows, remarks)]

    def table(self) -> "pl.DataFrame":
        """Each group's thresholds, with the share of its rows that gets each."""
        import polars as pl

        return pl.DataFrame(self._lines(), schema=["group", "threshold", "share"], orient="row")

    def _rules(self, least_rows: int = 0) -> dict[tuple[int, ...], Rule]:
        return {tuple(cell.levels): cell.rule for cell in self.cells if cell.rows >= least_rows}

    def _lines(self, least_rows: int = 0) -> list[tuple[str, float, float]]:
        return [
            (cell_name(self.attributes, levels), threshold, share)
            for levels, rule in self._rules(least_rows).items()
            for threshold, share in zip(rule.thresholds.tolist(), rule.shares.tolist(), strict=True)
        ]


def _in_words(threshold: float) -> str:
    return {NEVER: "nobody", -NEVER: "everybody"}.get(threshold, f"{threshold:.6g}")
