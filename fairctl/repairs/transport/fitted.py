"""A fitted transport, as saved in a fairctl.transport file."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from fairctl.base.arrays import Floats, Ints, pick
from fairctl.base.errors import InputError, counted, listed, require
from fairctl.base.notes import Notes
from fairctl.base.version import VERSION
from fairctl.models.parity.goals import epsilons_for
from fairctl.render.layout import Section
from fairctl.repairs.bounds import ceiling_of
from fairctl.repairs.choices import Epsilon
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.grouping import KnownAttribute, cell_name, read_matched, require_levels
from fairctl.repairs.repair import Findings, Repaired, SavedRepair
from fairctl.repairs.transport.schemes import Chain, StagedScores, draws_of
from fairctl.repairs.transport.stage import CellMap, Stage
from fairctl.repairs.transport.strata import match_strata, require_strata
from fairctl.repairs.transport.ties import tie_sections
from fairctl.repairs.transport.treatment import treatment_findings
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.table import Table, name_key

if TYPE_CHECKING:
    import polars as pl

    from fairctl.sql.query import Query


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Transport(SavedRepair):
    FORMAT: ClassVar[str] = "fairctl.transport"
    SCHEMA: ClassVar[str] = "fairctl.repairs.transport.schema"
    METHOD: ClassVar[str] = "transport"
    READS_GROUPS: ClassVar[bool] = True

    attributes: list[KnownAttribute]
    within: list[KnownAttribute]
    strata: list[list[int]]
    """Each stratum's level of each column in `within`. With no such column, one stratum holds all rows."""
    id: str | None
    """The column that splits ties, if they are split."""
    seed: int
    rows: int
    weight: str | None
    min_cell: int
    fairctl: str = VERSION
    chain: Chain

    def __post_init__(self) -> None:
        chain, everyone = self.chain, list(range(len(self.attributes)))
        same_length = 0 < len(everyone) == len(chain.stages) == len(chain.epsilons)
        require(same_length and sorted(chain.order) == everyone, "there must be one stage per attribute")
        require(all(0 <= epsilon <= 1 for epsilon in chain.epsilons), "each epsilon must be from 0 to 1")
        nested = chain.scheme == "nested"
        require(not nested or chain.epsilons == sorted(chain.epsilons), "the epsilons must rise")
        require(0 <= self.seed < 2**32, "the seed is out of range")
        require_strata(self.within, self.strata)
        require(self.cap is None or len(self.cap.factors) == len(self.strata), "the cap needs a factor per stratum")
        for depth, stage in enumerate(chain.stages):
            expected = sorted(chain.order[: depth + 1]) if nested else [chain.order[depth]]
            require(stage.attributes == expected, "a stage has the wrong attributes")
            known = all(0 <= cell.stratum < len(self.strata) for cell in stage.cells)
            require(known and len(stage.barycenters) == len(self.strata), "a stage has the wrong strata")
            keys = [[*self.strata[cell.stratum], *cell.levels] for cell in stage.cells]
            require_levels([*self.within, *(self.attributes[a] for a in expected)], keys)

    @property
    def stage_columns(self) -> list[str]:
        return [self.attributes[attribute].column for attribute in self.chain.order]

    def with_epsilon(self, epsilon: Epsilon) -> Self:
        """The same map with other ε, where that needs no new fit."""
        old = dict(zip(self.chain.order, self.chain.epsilons, strict=True))
        new = epsilons_for([a.column for a in self.attributes], epsilon, [old[attribute] for attribute in sorted(old)])
        staged = [new[attribute] for attribute in self.chain.order]
        order = listed(self.stage_columns)
        require(
            self.cap is None or staged == self.chain.epsilons,
            "This map keeps the total under --max-change for its own ε only. Fit again with the new --epsilon.",
        )
        if self.chain.scheme == "nested" and staged != sorted(staged):
            raise InputError(
                f"This map was fitted in the order {order}, and ε may not fall along it. "
                "Fit again with the new --epsilon."
            )
        if self.chain.scheme == "marginal" and staged[:-1] != self.chain.epsilons[:-1]:
            raise InputError(
                f"In a marginal map, fitted in the order {order}, only the last ε can change. "
                "Fit again with the new --epsilon."
            )
        return replace(self, chain=replace(self.chain, epsilons=staged))

    def with_options(self, given: Mapping[str, Any]) -> Self:
        require(self.id or "id" not in given or "join" in given, "--id is not used: this map does not split ties.")
        renamed = replace(super().with_options(given), id=self.id and given.get("id", self.id))
        return renamed.with_epsilon(given.get("epsilon"))

    def columns(self) -> list[str]:
        named = [attribute.column for attribute in (*self.attributes, *self.within)]
        return [self.score, *named, *([self.id] if self.id else [])]

    def ceiling(self) -> float | None:
        return ceiling_of(self.chain.bounds)

    def stratified_by(self) -> Sequence[Attribute]:
        return self.within

    def read(self, table: Table) -> tuple[Floats, list[Ints], Ints | None]:
        """Each row's score, levels and stratum."""
        table = table.read_as(self.conventions)
        scores, levels = read_matched(table, self.score, self.chain.bounds, self.attributes)
        return scores, levels, match_strata(table, self.within, self.strata)

    def _staged(self, table: Table) -> tuple[Floats, Ints | None, StagedScores]:
        scores, levels, strata = self.read(table)
        return scores, strata, StagedScores(self.chain, scores, levels, draws_for(table, self.id, self.seed), strata)

    def uncapped(self, table: Table) -> Repaired:
        scores, strata, staged = self._staged(table)
        values = staged.after(len(self.attributes))
        return Repaired(scores, values, strata, {"rows": len(scores), "unseen": staged.unseen, "beyond": staged.beyond})

    def stages(self, table: Table) -> dict[str, Floats]:
        if len(self.attributes) == 1:
            return {}
        _, _, staged = self._staged(table)
        return {column: staged.after(depth) for depth, column in enumerate(self.stage_columns[:-1], 1)}

    def with_swapped_groups(self, table: Table) -> Callable[[Floats, Ints, Mapping[str, Ints]], Floats]:
        """The fair scores of some rows, given their scores and, by attribute, the rows whose groups they take."""
        table = table.read_as(self.conventions)
        levels = {name_key(attribute.column): attribute.match(table) for attribute in self.attributes}
        strata, draws = match_strata(table, self.within, self.strata), draws_for(table, self.id, self.seed)

        def moved(scores: Floats, rows: Ints, donors: Mapping[str, Ints]) -> Floats:
            swapped, own = [codes[donors.get(key, rows)] for key, codes in levels.items()], pick(strata, rows)
            staged = StagedScores(self.chain, scores, swapped, draws_of(draws, rows), own)
            return self.capped(scores, staged.after(len(levels)), own)

        return moved

    def remark(self, counts: Mapping[str, int], notes: Notes) -> None:
        if small := self.small_cells():
            shown = listed((f"{cell} ({counted(rows, 'row')})" for cell, rows in small.items()), 5)
            alone = ", or with no other group beside them in their stratum," if self.within else ""
            notes.warn(
                f"Cells under --min-cell {self.min_cell}{alone} are not mapped, "
                f"and keep the score of the stage before: {shown}."
            )
        if counts["unseen"]:
            notes.warn(
                f"{counted(counts['unseen'], 'row')} with a combination of groups unseen at fit: "
                "corrected only as far as the last stage that knows it."
            )
        if counts["beyond"] > self._beyond_by_chance(counts["rows"]):
            notes.note(
                f"{counted(counts['beyond'], 'row')} beyond the range of their group's calibration scores, "
                "where the map is extrapolated. If the scores have shifted, fit again."
            )

    def _beyond_by_chance(self, rows: int) -> float:
        """New rows like the old ones pass each end of each cell about as often as one old row stood there."""
        per_end = rows / max(self.rows, 1)
        expected = 2 * max(len(stage.cells) for stage in self.chain.stages) * per_end
        return expected + 3 * math.sqrt(expected * (1 + per_end))

    def findings(self, sample: Sample) -> Findings:
        _, levels, strata = self.read(sample.table)

        def fair(scores: Floats, levels: Sequence[Ints], strata: Ints | None) -> Floats:
            return self.capped(
                scores, StagedScores(self.chain, scores, levels, None, strata).after(len(levels)), strata
            )

        stratum_names = [cell_name(self.within, levels) for levels in self.strata]
        findings = treatment_findings(sample, self.attributes, levels, strata, stratum_names, fair)
        findings.sections += tie_sections(sample, split=self.id is not None)
        return findings

    def small_cells(self) -> dict[str, int]:
        """The cells that have no map, with their rows."""
        return {
            self._name(stage, cell): cell.rows
            for stage in self.chain.stages
            for cell in stage.cells
            if not len(cell.scores)
        }

    def _name(self, stage: Stage, cell: CellMap) -> str:
        columns = [*self.within, *(self.attributes[attribute] for attribute in stage.attributes)]
        return cell_name(columns, [*self.strata[cell.stratum], *cell.levels])

    def sql_result(self, query: "Query") -> str:
        from fairctl.repairs.transport.sql import map_sql

        require(self.id is None, "A map with --ties split cannot be written as SQL: its hash has no portable form.")
        return map_sql(query, self.score, self.attributes, self.within, self.strata, self.chain, self.cap)

    def sections(self) -> list[Section]:
        stages = zip(self.stage_columns, self.chain.epsilons, self.chain.stages, strict=True)
        rows = [[column, f"{epsilon:g}", f"{len(stage.cells):,}"] for column, epsilon, stage in stages]
        title = f"A {self.chain.scheme} map of {self.score}, fitted on {counted(self.rows, 'row')}"
        lines = []
        if self.within:
            lines.append(f"Repaired within {listed(column.column for column in self.within)}.")
        if self.chain.level_up:
            lines.append(f"Levelled up, with {self.chain.level_up} scores favourable.")
        if self.cap:
            lines.append(f"No row moves by more than {self.cap.share:.4g} of its score.")
        return [Section(title, ["stage", "epsilon", "cells"], rows, lines)]

    def table(self) -> "pl.DataFrame":
        """The knots of every cell's map."""
        import polars as pl

        return pl.concat(
            pl.DataFrame({"score": cell.scores, "target": cell.targets}).select(
                pl.lit(depth).alias("stage"), pl.lit(self._name(stage, cell)).alias("cell"), pl.all()
            )
            for depth, stage in enumerate(self.chain.stages, 1)
            for cell in stage.cells
        )
