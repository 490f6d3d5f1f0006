"""A table whose columns are found by the names users type, and read only when needed."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from fairctl.base.errors import InputError, quoted, suggestion


def name_key(name: str) -> str:
    """Names and values match whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).lower()


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


@dataclass
class Origin:
    """Where a table came from, for messages and for reading its numbers."""

    name: str
    decimal: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    """Set only when each row is one line below the header, so that a row's line is known."""
    remarks: list[str] = field(default_factory=list)


class Table:
    """Rows in memory. A subclass may keep them on disk."""

    def __init__(self, data: pa.Table, origin: Origin, first_row: int = 0) -> None:
        self._data = data
        self.origin = origin
        self.first_row = first_row
        self.rows: int = data.num_rows
        self.schema: pa.Schema = data.schema
        self.names: list[str] = data.schema.names
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._positions.setdefault(name_key(name), []).append(position)

    def has(self, name: str) -> bool:
        return name_key(name) in self._positions

    def resolve(self, name: str) -> str:
        """The table's own spelling of a column name."""
        return self.names[self._matches(name)[0]]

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

    def batches(self) -> Iterator["Table"]:
        yield self

    def error(self, name: str, row: int | None, problem: str) -> InputError:
        """An error that names file, row and column. Rows count from 1, below the header."""
        place = ""
        if row is not None:
            number = self.first_row + int(row) + 1
            place = f", row {number}"
            if self.origin.header_line is not None:
                place += f" (line {self.origin.header_line + number})"
        return InputError(f"{self.origin.name}{place}, column {quoted(name.strip())}: {problem}")

    def _read(self, position: int) -> pa.ChunkedArray:
        return self._data.column(position)

    def _matches(self, name: str) -> list[int]:
        positions = self._positions.get(name_key(name))
        if not positions:
            raise InputError(f"{self.origin.name} has no column {quoted(name)}. {suggestion(name, self.names)}")
        return [position for position in positions if self.names[position] == name] or positions
