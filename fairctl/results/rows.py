"""Adding columns to a table batch by batch, and the result that holds them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from fairctl.base.errors import counted, require
from fairctl.base.files import PathLike, is_stream, whole_output
from fairctl.base.memory import reuse_large_buffers
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.results.display import Displayed
from fairctl.results.settings import RowSettings
from fairctl.tables.appending import require_free_names
from fairctl.tables.columns.numbers import is_numeric
from fairctl.tables.io.folder import refuse_part
from fairctl.tables.io.source import open_table
from fairctl.tables.io.writer import Piece, full_schema, piece_of, row_format, write_rows, writing
from fairctl.tables.table import Table, is_text

if TYPE_CHECKING:
    import polars as pl


SHOWN_ROWS = 5
SHOWN_COLUMNS = 8


@dataclass(frozen=True)
class Written(os.PathLike[str]):
    """The file that rows went to, and their types, which CSV does not keep."""

    path: PathLike
    kinds: dict[str, pa.DataType]

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__

    def read(self) -> pa.Table:
        data = open_table(self.path, self.kinds, Notes()).arrow()
        for position, column in enumerate(data.schema):
            kind = self.kinds.get(column.name, column.type)
            if is_text(column.type) and is_numeric(kind) and kind != pa.null():
                data = data.set_column(position, column.name, data.column(position).cast(kind))
        return data


@dataclass(repr=False)
class Rows(Displayed):
    """The input rows with their new columns, and what was learned on the way."""

    data: "pa.Table | PathLike"
    notes: Notes = field(default_factory=Notes)
    fitted: Any = None
    """For `mitigate`: the repair, which can be saved and applied to other rows."""
    summary: list[Metric] = field(default_factory=list)
    """For `mitigate`: figures before, at each stage, and after."""
    in_sample: bool = False
    summary_sections: list[Section] = field(default_factory=list)

    @classmethod
    def load(cls, path: PathLike) -> "Rows":
        return cls(open_table(path, [], Notes()).arrow())

    def to_arrow(self) -> pa.Table:
        if isinstance(self.data, pa.Table):
            return self.data
        require(not is_stream(os.fspath(self.data)), "These rows were written to a stream, and are gone.")
        return self.data.read() if isinstance(self.data, Written) else Rows.load(self.data).data

    def table(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def sections(self) -> list[Section]:
        notes = [note.text for note in self.notes]
        if not isinstance(self.data, pa.Table):
            return [Section(f"Rows written to {os.fspath(self.data)}", lines=notes), *self.summary_sections]
        # New columns come last, and a wide table would hide them.
        head = self.data.slice(0, SHOWN_ROWS).select(range(self.data.num_columns)[-SHOWN_COLUMNS:])
        cells = zip(*(map(_cell, column.to_pylist()) for column in head.columns), strict=True)
        title = f"{counted(self.data.num_rows, 'row')} and {counted(self.data.num_columns, 'column')}, beginning"
        rows = [[str(row), *line] for row, line in enumerate(cells, 1)]
        return [Section(title, ["row", *head.schema.names], rows, notes), *self.summary_sections]

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def save(self, path: PathLike, format: str | None = None) -> None:
        chosen = row_format(path, format)
        data = self.to_arrow()
        with whole_output(path) as file:
            write_rows([data], file, chosen)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """This lets one result be the next call's input."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)[:40]


def decision_name(score_name: str) -> str:
    """`decision` for `score`, `fair_decision` for `fair_score`, and `risk_decision` for `risk`."""
    return score_name.removesuffix("score") + "decision" if score_name.endswith("score") else f"{score_name}_decision"


def with_columns(
    table: Table, names: list[str], compute: Callable[[Table], list[np.ndarray]], settings: RowSettings, runner: Runner
) -> "pa.Table | PathLike":
    """Append computed columns, and a decision on the last if there is a threshold.

    Every row is written, also those that --where left out of `table`. `compute` runs on several batches at once.
    """
    table = table.whole
    reuse_large_buffers()
    threshold, output = settings.threshold, settings.output
    names = names if threshold is None else [*names, decision_name(names[-1])]
    require_free_names(table, names)

    format = "parquet" if output is None else row_format(output, settings.format)
    own = pa.schema(list(table.schema)[: len(table.own_names)], table.schema.metadata)
    kinds = dict(zip(own.names, own.types, strict=True))

    def extend(batch: Table) -> tuple[int, Piece]:
        columns = compute(batch)
        if threshold is not None:
            columns.append((columns[-1] >= threshold).view(np.int8))
        added = pa.table(columns, names)
        kinds.update(zip(names, added.schema.types, strict=True))
        return batch.rows, piece_of(batch, added, format)

    def pieces() -> Iterator[Piece]:
        done = 0
        for rows, piece in runner.map(extend, table.batches(last=True)):
            yield piece
            done += rows
            runner.report("Writing rows", done, table.known_rows)
        runner.report("Writing rows", done, done)

    if output is None:
        data = pa.concat_tables(list(pieces()))
        schema = full_schema(own, data)
        return data if data.schema == schema else pa.Table.from_arrays(data.columns, schema=schema)
    refuse_part(output, table.origin.parts, table.origin.name)
    with whole_output(output) as file, writing(own, names, file, format) as write:
        runner.in_turn(write, pieces())
    return Written(output, kinds)
