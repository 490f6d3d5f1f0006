"""A table whose columns are found by the names users type, and read only when needed."""

import unicodedata
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.arrays import Bools, Ints
from fairctl.base.errors import InputError, quoted, suggestion
from fairctl.base.notes import Notes
from fairctl.tables.conventions import Conventions, Ledger


def name_key(name: str) -> str:
    """Names and values match whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).lower()


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def value_type(column: pa.ChunkedArray) -> pa.DataType:
    return column.type.value_type if pa.types.is_dictionary(column.type) else column.type


def is_repetitive(column: pa.ChunkedArray) -> bool:
    """Such a column is smaller, and quicker to work on, as codes."""
    start = column.slice(0, 4096)
    try:
        return len(start.unique()) <= len(start) / 2
    except pa.ArrowNotImplementedError:
        return False


@dataclass
class Origin:
    """Where a table came from, for messages and for reading its numbers."""

    name: str
    decimal: str | None = None
    delimiter: str | None = None
    remarks: Notes = field(default_factory=Notes)
    parts: list[Path] = field(default_factory=list)
    """The files of a folder."""


@lru_cache(maxsize=8)
def _positions_by_key(names: tuple[str, ...]) -> dict[str, list[int]]:
    """Cached, as every batch of a wide table would ask again."""
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(name_key(name), []).append(position)
    return positions


class Table:
    """Rows in memory. A subclass may keep them on disk, where `rows` and `column` cost a pass and `batches` streams."""

    first_row = 0
    """For a batch, the position of its first row in the table that it came from."""

    def __init__(self, data: pa.Table, origin: Origin, ledger: Ledger | None = None) -> None:
        self._data = data
        self.origin = origin
        self.ledger = ledger or Ledger()
        self.schema: pa.Schema = data.schema
        self.names: list[str] = data.schema.names
        self.own_names = self.names
        """Without the columns that --join adds, which are features only if named, and are never written."""
        self._positions = _positions_by_key(tuple(self.names))

    @property
    def rows(self) -> int:
        return self._data.num_rows

    @property
    def known_rows(self) -> int | None:
        """The number of rows, unless the file would have to be read to count them."""
        return self.rows

    @property
    def whole(self) -> "Table":
        """All the rows, with those that --where leaves out."""
        return self

    def includes(self, batch: "Table") -> Bools:
        """Which rows of a batch of `whole` are among these."""
        return np.ones(batch.rows, dtype=bool)

    def has(self, name: str) -> bool:
        return name_key(name) in self._positions

    def resolve(self, name: str) -> str:
        """The table's own spelling of a column name."""
        return self.names[self._matches(name)[0]]

    def load(self, names: Iterable[str | None]) -> None:
        """Say which columns will be asked for, so that one pass over a CSV file reads them all."""

    def release(self) -> None:
        """Say that the columns have been read, so that a large file's text is freed. They can still be asked for."""
        # Arrow keeps what it has freed, which after 100 million rows is gigabytes.
        pa.default_memory_pool().release_unused()

    def column(self, name: str) -> pa.ChunkedArray:
        first, *others = (self._read(position) for position in self._matches(name))
        if not all(first.equals(other) for other in others):
            raise InputError(
                f"{self.origin.name} has {len(others) + 1} columns named {quoted(name)}, "
                "with different values. Rename or remove all but one."
            )
        return first

    def head(self, rows: int) -> pa.Table:
        return self._data.slice(0, rows)

    def arrow(self) -> pa.Table:
        return self._data

    def verbatim(self, delimiter: str) -> pa.Array | None:
        """Each row as the file has it, without its line end, if it can be written so with this delimiter."""
        return None

    def batches(self, *, last: bool = False) -> Iterator["Table"]:
        """The rows in order, in batches that are never empty. After the `last` pass, a pipe's rows are gone."""
        return self._numbered(self._pieces())

    def take(self, rows: Ints) -> "Table":
        """Some of the rows, by rising position. Errors still name the file's own row."""
        return Subset(self, rows)

    def conventions(self) -> Conventions:
        """How the columns have been read so far, for a fitted file to keep."""
        return Conventions(self.origin.delimiter, dict(self.ledger.decimals), dict(self.ledger.unknown))

    def read_as(self, conventions: Conventions) -> Self:
        """The same rows, to be read as a fit read its own."""
        if self.ledger.kept == conventions:
            return self
        view = copy(self)
        view.ledger = Ledger(self.ledger.notes, conventions)
        return view

    def file_of(self, name: str) -> "Table":
        """The whole file that a column comes from."""
        return self

    def file_row(self, row: int) -> int:
        """A row's position in the file, with the rows that --where leaves out."""
        return int(row)

    def place(self, row: int) -> str:
        """The file and its own row, counted from 1 below the header."""
        return f"{self.origin.name}, row {int(row) + 1}"

    def error(self, name: str, row: int | None, problem: str) -> InputError:
        """An error that names file, row and column."""
        place = self.origin.name if row is None else self.place(row)
        return InputError(f"{place}, column {quoted(name.strip())}: {problem}")

    def _numbered(self, pieces: Iterable[pa.Table]) -> Iterator["Table"]:
        done = 0
        for data in pieces:
            if data.num_rows:
                yield Batch(self, data, done)
                done += data.num_rows

    def _pieces(self) -> Iterator[pa.Table]:
        yield self.arrow()

    def _read(self, position: int) -> pa.ChunkedArray:
        return self._data.column(position)

    def _matches(self, name: str) -> list[int]:
        positions = self._positions.get(name_key(name))
        if not positions:
            raise InputError(f"{self.origin.name} has no column {quoted(name)}. {suggestion(name, self.names)}")
        return [position for position in positions if self.names[position] == name] or positions


class View(Table):
    """Rows of another table, in whose terms errors are given."""

    def __init__(self, parent: Table, data: pa.Table) -> None:
        super().__init__(data, parent.origin, parent.ledger)
        self.own_names = parent.own_names
        self._parent = parent

    def load(self, names: Iterable[str | None]) -> None:
        self._parent.load(names)

    def release(self) -> None:
        self._parent.release()

    def file_of(self, name: str) -> Table:
        return self._parent.file_of(name)

    def file_row(self, row: int) -> int:
        return self._parent.file_row(self._parent_row(row))

    def place(self, row: int) -> str:
        return self._parent.place(self._parent_row(row))

    def error(self, name: str, row: int | None, problem: str) -> InputError:
        return self._parent.error(name, None if row is None else self._parent_row(row), problem)

    def _parent_row(self, row: int) -> int:
        return row


class Batch(View):
    def __init__(self, parent: Table, data: pa.Table, first_row: int) -> None:
        super().__init__(parent, data)
        self.first_row = first_row

    def _parent_row(self, row: int) -> int:
        return self.first_row + row


class Subset(View):
    def __init__(self, parent: Table, positions: Ints) -> None:
        super().__init__(parent, without_rows(parent.schema))
        self.positions = positions

    @property
    def rows(self) -> int:
        return len(self.positions)

    @property
    def whole(self) -> Table:
        whole = copy(self._parent)
        whole.ledger = self.ledger
        return whole

    def includes(self, batch: Table) -> Bools:
        return self._mask(batch.first_row, batch.rows)

    def head(self, rows: int) -> pa.Table:
        return next(self.batches()).head(rows)

    def arrow(self) -> pa.Table:
        return pa.concat_tables(self._pieces())

    def _pieces(self) -> Iterator[pa.Table]:
        for batch in self._parent.batches():
            yield batch.arrow().filter(self.includes(batch))

    def _read(self, position: int) -> pa.ChunkedArray:
        column = self._parent._read(position)
        return column.filter(self._mask(0, len(column)))

    def _mask(self, first: int, rows: int) -> Bools:
        start, stop = np.searchsorted(self.positions, [first, first + rows])
        mask = np.zeros(rows, dtype=bool)
        mask[self.positions[start:stop] - first] = True
        return mask

    def _parent_row(self, row: int) -> int:
        return int(self.positions[row])


def without_views(schema: pa.Schema) -> pa.Schema:
    """Few of Arrow's functions take string views."""
    plain = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    return pa.schema([column.with_type(plain.get(str(column.type), column.type)) for column in schema], schema.metadata)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values as they would be written. Arrow alone gives a decimal zero as 0E-10."""
    text = column.cast(value_type(column)).cast(pa.string())
    if not pa.types.is_decimal(value_type(column)):
        return text
    odd = text.filter(pc.match_substring(text, "E")).unique()
    plain = pa.array([f"{Decimal(value):f}" for value in odd.to_pylist()], pa.string())
    return pc.coalesce(plain.take(pc.index_in(text, odd)), text) if len(odd) else text


def without_rows(schema: pa.Schema) -> pa.Table:
    return pa.Table.from_batches([], schema)
