"""A block's records as columns. Every cell is read as text, so that values pass through unchanged."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairctl.base.errors import InputError, counted, quoted
from fairctl.tables.io.header import Header
from fairctl.tables.io.records import Block, text_of


@dataclass(frozen=True)
class Layout:
    name: str
    header: Header
    width: int
    """The cells in a row. It differs from the header's where only one of them ends in spare delimiters."""
    kept: list[int]
    """The cells that are columns. The others have no name, and are empty."""

    @classmethod
    def of(cls, block: Block, header: Header, name: str) -> "Layout":
        named = [position for position, cell in enumerate(header.names) if cell.strip()]
        first = len(cells_of(block.records[0].as_py(), header.delimiter))
        width = first if first > max(named, default=0) else len(header.names)
        every = cls(name, header, width, list(range(len(header.names))))
        unnamed = [position for position in every.kept if position not in named]
        columns = every.parse(block, unnamed) if unnamed else []
        empty = [position for position, column in zip(unnamed, columns, strict=True) if _first_value(column) < 0]
        return cls(name, header, width, [position for position in every.kept if position not in empty])

    @property
    def names(self) -> list[str]:
        return [self.header.names[cell] for cell in self.kept]

    def parse(self, block: Block, positions: Sequence[int]) -> list[pa.ChunkedArray]:
        """These columns of a block. All its rows are checked, whichever columns are asked for."""
        spare = sorted({*range(self.width)} - {*self.kept})
        wanted = [self.kept[position] for position in positions]
        try:
            columns = self._by_arrow(block, [*wanted, *spare] or [0])
        except pa.ArrowInvalid:
            columns = self._row_by_row(block, [*wanted, *spare])
        for cell, column in zip(spare, columns[len(wanted) :], strict=False):
            if (row := _first_value(column)) >= 0:
                raise self._stray_value(block, row, cell, column[row].as_py())
        return columns[: len(wanted)]

    def verbatim(self, block: Block) -> pa.Array | None:
        """The records without line ends and spare delimiters, if they then hold just the columns."""
        spare = self.width - len(self.kept)
        if not block.standard or block.ragged or spare < 0 or self.kept[-1] != len(self.kept) - 1:
            return None
        records = pc.ascii_rtrim(block.records, "\r\n")
        if not spare:
            return records
        if not pc.all(pc.ends_with(records, self.header.delimiter * spare)).as_py():
            return None
        return pc.binary_slice(records.view(pa.binary()), 0, -spare).view(pa.string())

    def _by_arrow(self, block: Block, cells: list[int]) -> list[pa.ChunkedArray]:
        text, wanted = text_of(block.records), list(map(str, cells))
        if text[:3].to_pybytes() == "\ufeff".encode():
            # Arrow would take it for the file's byte-order mark, and drop it from the cell.
            text = pa.py_buffer(b"\n" + text.to_pybytes())
        return pyarrow.csv.read_csv(
            text,
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(self.width))), block_size=len(text) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=self.header.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                include_missing_columns=True,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        ).columns

    def _row_by_row(self, block: Block, cells: list[int]) -> list[pa.ChunkedArray]:
        """For a block whose rows differ in width. Only the first row's width and the header's are sound: in a row of
        any other, values may have shifted."""
        block.ragged, rows = True, []
        for row, record in enumerate(block.records.to_pylist()):
            rows.append(cells_of(record, self.header.delimiter))
            if len(rows[-1]) not in (self.width, len(self.header.names)):
                raise self._wrong_width(block, row, len(rows[-1]))
            for cell in range(self.width, len(rows[-1])):
                if rows[-1][cell].strip() and cell not in self.kept:
                    raise self._stray_value(block, row, cell, rows[-1][cell])
        columns = ([(row[cell] or None) if cell < len(row) else None for row in rows] for cell in cells)
        return [pa.chunked_array([column], pa.string()) for column in columns]

    def _wrong_width(self, block: Block, row: int, cells: int) -> InputError:
        return InputError(
            f"{block.place(self.name, row)} has {counted(cells, 'cell')} where the header has "
            f"{len(self.header.names)}. Is the file cut off, or does a value hold an unquoted delimiter?"
        )

    def _stray_value(self, block: Block, row: int, cell: int, value: str) -> InputError:
        if cell >= len(self.header.names):
            return self._wrong_width(block, row, self.width)
        return InputError(
            f"{block.place(self.name, row)} has {quoted(value)} in column {cell + 1}, which has no name and is empty "
            "above. Name the column, or remove the value."
        )


def cells_of(record: str, delimiter: str) -> list[str]:
    return next(csv.reader([record], delimiter=delimiter))


def _first_value(column: pa.ChunkedArray) -> int:
    """The first row that is not blank, or -1."""
    if column.null_count == len(column):
        return -1
    return pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
