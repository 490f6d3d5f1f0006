"""A fitted transport, as saved in a fairctl.transport file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.document import Document
from fairctl.base.errors import InputError, counted, listed, quoted, require, require_range, suggestion
from fairctl.base.version import VERSION
from fairctl.render.layout import Section
from fairctl.repairs.choices import Epsilon
from fairctl.repairs.grouping import KnownAttribute, cell_name, read_matched, require_levels
from fairctl.repairs.transport.schemes import Chain, StagedScores
from fairctl.repairs.transport.sql import transport_sql
from fairctl.results.display import Displayed
from fairctl.tables.appending import AnyFrame, apply_to_frame
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.table import Table, name_key

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Transport(Document, Displayed):
    FORMAT: ClassVar[str] = "fairctl.transport"
    SCHEMA: ClassVar[str] = "fairctl.repairs.transport.schema"

    score: str
    attributes: list[KnownAttribute]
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
        for depth, stage in enumerate(chain.stages):
            expected = sorted(chain.order[: depth + 1]) if nested else [chain.order[depth]]
            require(stage.attributes == expected, "a stage has the wrong attributes")
            require_levels([self.attributes[a] for a in expected], [cell.levels for cell in stage.cells])

    @property
    def stage_columns(self) -> list[str]:
        """The attribute that each stage adds."""
        return [self.attributes[attribute].column for attribute in self.chain.order]

    def with_epsilon(self, epsilon: Epsilon) -> "Transport":
        """The same map with other ε, where that needs no new fit."""
        old = dict(zip(self.chain.order, self.chain.epsilons, strict=True))
        new = epsilons_for(self.attributes, epsilon, [old[attribute] for attribute in sorted(old)])
        staged = [new[attribute] for attribute in self.chain.order]
        order = listed(self.stage_columns)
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

    def read(self, table: Table) -> tuple[Floats, list[Ints]]:
        return read_matched(table, self.score, self.chain.bounds, self.attributes)

    def staged(self, table: Table, scores: Floats, levels: Sequence[Ints]) -> StagedScores:
        return StagedScores(self.chain, scores, levels, draws_for(table, self.id, self.seed))

    def fair_scores(self, table: Table) -> Floats:
        return self.staged(table, *self.read(table)).after(len(self.attributes))

    def apply(self, frame: AnyFrame, name: str = "fair_score") -> AnyFrame:
        """A polars, pandas or pyarrow batch, with its fair scores added."""
        return apply_to_frame(frame, {name: np.empty(0)}, lambda table: [self.fair_scores(table)])

    def small_cells(self) -> dict[str, int]:
        """The cells that were too small to map, with their rows."""
        return {
            cell_name([self.attributes[attribute] for attribute in stage.attributes], cell.levels): cell.rows
            for stage in self.chain.stages
            for cell in stage.cells
            if not len(cell.scores)
        }

    def to_sql(self, table: str = "scores", name: str = "fair_score") -> str:
        require(self.id is None, "A map with --ties split cannot be written as SQL: its hash has no portable form.")
        return transport_sql(self.score, self.attributes, self.chain, table, name)

    def sections(self) -> list[Section]:
        stages = zip(self.stage_columns, self.chain.epsilons, self.chain.stages, strict=True)
        rows = [[column, f"{epsilon:g}", f"{len(stage.cells):,}"] for column, epsilon, stage in stages]
        title = f"A {self.chain.scheme} map of {self.score}, fitted on {counted(self.rows, 'row')}"
        return [Section(title, ["stage", "epsilon", "cells"], rows)]

    def table(self) -> "pl.DataFrame":
        """The knots of every cell's map."""
        import polars as pl

        return pl.concat(
            pl.DataFrame({"score": cell.scores, "target": cell.targets}).select(
                pl.lit(depth).alias("stage"),
                pl.lit(cell_name([self.attributes[a] for a in stage.attributes], cell.levels)).alias("cell"),
                pl.all(),
            )
            for depth, stage in enumerate(self.chain.stages, 1)
            for cell in stage.cells
        )


def epsilons_for(attributes: Sequence[Attribute], epsilon: Epsilon, defaults: Sequence[float]) -> list[float]:
    """One ε per attribute, from one number for all or from some by name."""
    columns = [attribute.column for attribute in attributes]
    given = epsilon if isinstance(epsilon, Mapping) else {} if epsilon is None else dict.fromkeys(columns, epsilon)
    values = dict(zip(map(name_key, columns), defaults, strict=True))
    for name, value in given.items():
        require(
            name_key(name) in values,
            f"--epsilon names {quoted(name)}, which is not sensitive. {suggestion(name, columns)}",
        )
        require_range("--epsilon", value, 0, 1)
        values[name_key(name)] = float(value)
    return list(values.values())
