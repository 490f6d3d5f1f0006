"""--join: columns that are kept in a file of their own, matched on the row identifier."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.errors import InputError, counted, quoted, require
from fairctl.tables.columns.identifiers import identifiers
from fairctl.tables.table import Table, View, name_key, without_rows


def joined(table: Table, other: Table, id: str) -> Table:
    own, keys = identifiers(table, id), identifiers(other, id).combine_chunks()
    keys = pc.if_else(pc.equal(keys, ""), None, keys)
    firsts = np.asarray(pc.index_in(keys, keys, skip_nulls=True).fill_null(-1))
    if (repeated := (firsts >= 0) & (firsts != np.arange(len(keys)))).any():
        row = int(repeated.argmax())
        problem = f"{quoted(keys[row].as_py())} is also in row {firsts[row] + 1}."
        raise other.error(id, row, f"{problem} --join needs one row for each identifier.")
    matches = pc.index_in(own, keys, skip_nulls=True).combine_chunks()
    found = len(matches) - matches.null_count
    require(
        found,
        f"No {quoted(id)} of {table.origin.name} is in {other.origin.name}. "
        f"They begin with {quoted(own[0].as_py())} and {quoted(keys[0].as_py() or '')}.",
    )
    # Rounded down, so that 100% means all.
    share = f"{found * 1000 // len(matches) / 10:g}%"
    said = f"--join matched {found:,} of {counted(len(matches), 'row')} ({share}) in {other.origin.name}."
    if matches.null_count:
        table.ledger.notes.warn(f"{said} Its columns are unknown for the other {matches.null_count:,}.")
    else:
        table.ledger.notes.note(said)
    return Joined(table, other, id, matches)


class Joined(View):
    def __init__(self, table: Table, other: Table, id: str, matches: pa.Array) -> None:
        self._added = [position for position, name in enumerate(other.names) if name_key(name) != name_key(id)]
        require(self._added, f"{other.origin.name} has no column but {quoted(id)}, so --join adds nothing.")
        fields = [*table.schema, *(other.schema.field(position).with_nullable(True) for position in self._added)]
        super().__init__(table, without_rows(pa.schema(fields, table.schema.metadata)))
        self._other = other
        self._other_rows = matches

    @property
    def rows(self) -> int:
        return len(self._other_rows)

    def load(self, names: Iterable[str | None]) -> None:
        names = list(names)
        self._parent.load(names)
        self._other.load(names)

    def head(self, rows: int) -> pa.Table:
        return next(self._pieces()).slice(0, rows)

    def arrow(self) -> pa.Table:
        return pa.concat_tables(self._pieces())

    def file_of(self, name: str) -> Table:
        return self._parent if self._parent.has(name) else self._other

    def error(self, name: str, row: int | None, problem: str) -> InputError:
        if self._parent.has(name):
            return self._parent.error(name, row, problem)
        if row is None or self._other_rows[row].is_valid:
            return self._other.error(name, None if row is None else self._other_rows[row].as_py(), problem)
        return self._parent.error(name, row, f"the row has no match in {self._other.origin.name}, and {problem}")

    def _pieces(self) -> Iterator[pa.Table]:
        added = self._other.arrow().select(self._added).combine_chunks()
        for batch in self._parent.batches():
            matched = added.take(self._other_rows.slice(batch.first_row, batch.rows))
            yield pa.Table.from_arrays([*batch.arrow().columns, *matched.columns], schema=self.schema)

    def _read(self, position: int) -> pa.ChunkedArray:
        if position < len(self.own_names):
            return self._parent._read(position)
        return self._other._read(self._added[position - len(self.own_names)]).take(self._other_rows)

    def _matches(self, name: str) -> list[int]:
        if self._parent.has(name) and any(p >= len(self.own_names) for p in self._positions[name_key(name)]):
            raise InputError(
                f"Both {self.origin.name} and {self._other.origin.name} have a column {quoted(name)}. "
                "Rename or remove one."
            )
        return super()._matches(name)
