"""A bounded, even sample of rows that stream by, the same however they are cut into batches."""

import math
import threading
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fairctl.base.arrays import Bools, Ints
from fairctl.tables.table import Table, View, is_repetitive, is_text, value_type


class RowSample:
    """Each position has a fixed rank, and the rows of lowest rank are kept. Threads may share one."""

    def __init__(self, table: Table, most: int, columns: Sequence[str | None] = ()) -> None:
        """`columns` of the table are kept unread, for those that need all their values at once, as labels do."""
        self.offered = 0
        self._table, self._most = table.whole, most
        self._names = list(dict.fromkeys(table.resolve(name) for name in columns if name))
        # Where the rows are counted, nearly all of them can be ruled out from the start.
        share = (most + 10 * math.sqrt(most) + 50) / (table.known_rows or 1)
        self._cut = np.uint64(min(int(share * 2**64), 2**64 - 1))
        self._kept: list[pa.Table] = []
        self._lock = threading.Lock()

    def candidates(self, batch: Table, among: Bools | None = None) -> Ints:
        """The rows of this batch that may end up in the sample. `among` marks those that --where chose."""
        with self._lock:
            self.offered += batch.rows if among is None else int(np.count_nonzero(among))
        low = _ranks(np.arange(batch.first_row, batch.first_row + batch.rows, dtype=np.uint64)) <= self._cut
        return np.flatnonzero(low if among is None else low & among)

    def keep(self, batch: Table, rows: Ints, arrays: Sequence[np.ndarray]) -> None:
        """`arrays` hold one value for each of `rows`, the batch's candidates."""
        unread = [column.take(rows).cast(value_type(column)) for column in map(batch.column, self._names)]
        columns = [rows + batch.first_row, *unread, *arrays]
        with self._lock:
            self._kept.append(pa.table(columns, names=list(map(str, range(len(columns))))))
            if sum(map(len, self._kept)) > 2 * self._most:
                self._kept = [self._lowest()]

    def result(self) -> tuple[Table, list[np.ndarray]]:
        """In the file's order: the sample's `columns`, as a table whose errors name the file's rows, and its arrays."""
        positions, *columns = self._lowest().sort_by("0").columns
        unread = pa.table(list(map(_coded, columns[: len(self._names)])), names=self._names)
        return _Sampled(self._table, unread, np.asarray(positions)), list(map(np.array, columns[len(self._names) :]))

    def _lowest(self) -> pa.Table:
        kept = pa.concat_tables(self._kept)
        if len(kept) <= self._most:
            return kept
        ranks = _ranks(np.asarray(kept[0]))
        self._cut = np.partition(ranks, self._most)[self._most]
        return kept.filter(ranks < self._cut)


class _Sampled(View):
    def __init__(self, parent: Table, data: pa.Table, positions: Ints) -> None:
        super().__init__(parent, data)
        self.positions = positions

    @property
    def rows(self) -> int:
        return len(self.positions)

    def _parent_row(self, row: int) -> int:
        return int(self.positions[row])


def _coded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The groups are read several times."""
    return column.dictionary_encode() if is_text(column.type) and is_repetitive(column) else column


def _ranks(positions: Ints) -> NDArray[np.uint64]:
    """Multiples of the golden ratio, which spread evenly over rows that repeat with any period."""
    return positions.astype(np.uint64, copy=False) * np.uint64(0x9E3779B97F4A7C15)
