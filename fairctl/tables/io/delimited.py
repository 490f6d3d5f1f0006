"""A table of delimited text. It stays in its file or pipe, and only the columns that are asked for are held."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.errors import quoted, require
from fairctl.base.memory import require_memory
from fairctl.base.runner import Runner
from fairctl.tables.io.cells import Layout, cells_of
from fairctl.tables.io.data import Source
from fairctl.tables.io.header import read_header
from fairctl.tables.io.records import Block, record_blocks, text_of
from fairctl.tables.io.text import utf8_pieces
from fairctl.tables.table import Batch, Origin, Table, is_repetitive, without_rows

BLOCK_BYTES = 4 * 2**20
_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)


@dataclass
class _Learned:
    """What the passes so far have found. Every view of the table shares it."""

    wanted: set[int] = field(default_factory=set)
    columns: dict[int, pa.ChunkedArray] = field(default_factory=dict)
    rows: int | None = None
    lines: dict[int, int | None] = field(default_factory=dict)
    """By a block's first row, that row's line, if the others follow it line by line."""


class DelimitedTable(Table):
    def __init__(self, source: Source, origin: Origin, wanted: Sequence[str], threads: int | None) -> None:
        self.origin, self._source, self._threads, self._stamp = origin, source, threads, source.stamp()
        with source.unpacked() as file:
            start = next(utf8_pieces(file, origin.name, source.encoding, max(BLOCK_BYTES, 1 << 20)))
        require(start and not start.isspace(), f"{origin.name} is empty.")
        self._header = read_header(start, origin, wanted)
        origin.delimiter = self._header.delimiter
        self._learned = _Learned()
        blocks = list(islice(self._cut(BLOCK_BYTES), 2))
        require(blocks, f"{origin.name} has a header and no rows.")
        self._first, self._is_small = blocks[0], len(blocks) == 1
        self._layout = Layout.of(self._first, self._header, origin.name)
        super().__init__(without_rows(pa.schema((name, pa.string()) for name in self._layout.names)), origin)
        if self._is_small:
            self._scan(range(len(self.names)))

    @property
    def rows(self) -> int:
        if self._learned.rows is None:
            self._scan([])
        assert self._learned.rows is not None
        return self._learned.rows

    @property
    def known_rows(self) -> int | None:
        return self._learned.rows

    def load(self, names: Iterable[str | None]) -> None:
        self._learned.wanted.update(p for name in names if name and self.has(name) for p in self._matches(name))

    def release(self) -> None:
        if sum(column.nbytes for column in self._learned.columns.values()) > 64 * BLOCK_BYTES:
            self._learned.columns.clear()
            self._learned.wanted.clear()
        super().release()

    def head(self, rows: int) -> pa.Table:
        block = Block(self._first.records[:rows], 0, self._first.lines, self._first.standard)
        return self._batch(block).arrow()

    def arrow(self) -> pa.Table:
        return pa.concat_tables(batch.arrow() for batch in self.batches())

    def batches(self, *, last: bool = False) -> Iterator[Table]:
        return map(self._batch, self._blocks(last=last))

    def _batch(self, block: Block) -> Table:
        return _BlockBatch(self, block, self._layout, self._learned.wanted)

    def place(self, row: int) -> str:
        if row < len(self._first.lines):
            return self._first.place(self.origin.name, row)
        start = max(start for start in list(self._learned.lines) if start <= row)
        line = self._learned.lines[start]
        return super().place(row) + ("" if line is None else f" (line {line + row - start})")

    def _read(self, position: int) -> pa.ChunkedArray:
        if position not in self._learned.columns:
            self._scan([position])
        return self._learned.columns[position]

    def _scan(self, positions: Iterable[int]) -> None:
        """One pass, for these columns and all the others that are wanted."""
        missing = sorted({*positions, *self._learned.wanted} - self._learned.columns.keys())
        coded = [] if self._is_small else list(map(is_repetitive, self._layout.parse(self._first, missing)))

        def parse(block: Block) -> tuple[Block, list[pa.ChunkedArray]]:
            columns = self._layout.parse(block, missing)
            return block, [c.dictionary_encode() if coded and coded[k] else c for k, c in enumerate(columns)]

        chunks: list[list[pa.Array]] = [[] for _ in missing]
        held = read = 0
        with closing(Runner(self._threads)) as runner:
            for block, columns in runner.map(parse, self._blocks(), threaded=not self._is_small):
                for own, column in zip(chunks, columns, strict=True):
                    own += column.chunks
                held, read = held + sum(column.nbytes for column in columns), read + len(text_of(block.records))
                # A file's size foretells the whole from its first block.
                expected = held * max(1.0, self._stamp[0] / read if self._stamp and read > BLOCK_BYTES else 1.0)
                require_memory(expected, f"The columns that are used from {self.origin.name}")
        self._learned.columns.update(zip(missing, map(pa.chunked_array, chunks), strict=True))

    def _blocks(self, *, last: bool = False) -> Iterator[Block]:
        """One pass. Blocks grow with the columns in use, each of which has a fixed cost in every block."""
        size = BLOCK_BYTES * min(4, 1 + len(self._learned.wanted) // 32)
        lines, rows = self._learned.lines, 0
        recent: list[Block] = []
        for block in [self._first] if self._is_small else self._cut(size, last=last):
            rows += len(block.records)
            unbroken = block.lines[-1] - block.lines[0] == len(block.records) - 1
            lines[block.first_row] = int(block.lines[0]) if unbroken else None
            recent = [*recent[-1:], block]
            yield block
        require(
            self._is_small or (self._source.stamp() == self._stamp and self._learned.rows in (None, rows)),
            f"{self.origin.name} changed while it was being read. Run again once it is complete.",
        )
        self._learned.rows = rows
        if rows > 2:
            self._refuse_totals_row(recent)

    def _cut(self, size: int, *, last: bool = False) -> Iterator[Block]:
        header, name = self._header, self.origin.name
        with self._source.unpacked(last=last) as file:
            pieces = _after(utf8_pieces(file, name, self._source.encoding, size), header.size)
            yield from record_blocks(pieces, header.delimiter, name, header.lines + 1)

    def _refuse_totals_row(self, recent: list[Block]) -> None:
        """A spreadsheet's last row of sums would pass for one more person, unless other rows have the same word."""
        cells = cells_of(recent[-1].records[-1].as_py(), self._header.delimiter)
        values = [cells[cell] if cell < len(cells) else "" for cell in self._layout.kept]
        position, cell = next(((k, value) for k, value in enumerate(values) if value.strip()), (0, ""))
        if _TOTALS.fullmatch(cell.strip()):
            blocks = {block.first_row: block for block in chain([self._first], recent)}.values()
            if sum(pc.sum(pc.equal(self._layout.parse(b, [position])[0], cell)).as_py() or 0 for b in blocks) == 1:
                problem = f"{quoted(cell.strip())} marks a row of totals. Remove it."
                raise self.error(self.names[position], self.rows - 1, problem)


class _BlockBatch(Batch):
    """Its cells are parsed when they are first asked for, and so in the thread that works on them."""

    def __init__(self, parent: Table, block: Block, layout: Layout, wanted: set[int]) -> None:
        super().__init__(parent, parent._data, block.first_row)
        self._block, self._layout, self._wanted = block, layout, wanted
        self._columns: dict[int, pa.ChunkedArray] = {}

    @property
    def rows(self) -> int:
        return len(self._block.records)

    def head(self, rows: int) -> pa.Table:
        return self.arrow().slice(0, rows)

    def arrow(self) -> pa.Table:
        self._parse(range(len(self.names)))
        return pa.Table.from_arrays([self._columns[position] for position in range(len(self.names))], self.names)

    def verbatim(self, delimiter: str) -> pa.Array | None:
        # Parsing is what checks the rows.
        self._read(min(self._columns, default=0))
        return self._layout.verbatim(self._block) if delimiter == self.origin.delimiter else None

    def _read(self, position: int) -> pa.ChunkedArray:
        if position not in self._columns:
            # The next batches will be asked for it too.
            self._wanted.add(position)
            self._parse(self._wanted.copy())
        return self._columns[position]

    def _parse(self, positions: Iterable[int]) -> None:
        if missing := sorted({*positions} - self._columns.keys()):
            self._columns.update(zip(missing, self._layout.parse(self._block, missing), strict=True))


def _after(pieces: Iterable[bytes], skipped: int) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[skipped:]
        skipped = max(0, skipped - len(piece))
