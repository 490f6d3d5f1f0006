"""The result of a command that adds columns to a table."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fairctl.base.errors import counted, require
from fairctl.base.files import PathLike, is_stream, whole_output
from fairctl.base.notes import Notes
from fairctl.render.layout import Section
from fairctl.results.display import Displayed
from fairctl.tables.columns.numbers import is_numeric
from fairctl.tables.io.source import open_table
from fairctl.tables.io.writer import row_format, write_rows
from fairctl.tables.table import is_text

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
            return [Section(f"Rows written to {os.fspath(self.data)}", lines=notes)]
        # New columns come last, and a wide table would hide them.
        head = self.data.slice(0, SHOWN_ROWS).select(range(self.data.num_columns)[-SHOWN_COLUMNS:])
        cells = zip(*(map(_cell, column.to_pylist()) for column in head.columns), strict=True)
        title = f"{counted(self.data.num_rows, 'row')} and {counted(self.data.num_columns, 'column')}, beginning"
        rows = [[str(row), *line] for row, line in enumerate(cells, 1)]
        return [Section(title, ["row", *head.schema.names], rows, notes)]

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
