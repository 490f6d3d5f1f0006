"""Columns as levels. Spellings that differ in case, spacing, a full stop or a trailing .0 are one level."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import pyarrow as pa

from fairctl.base.arrays import Ints, code_type, relabelled, tally
from fairctl.tables.table import Table, as_text, is_text, name_key, value_type

BLANK = ""
_PLAIN_DECIMAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+|,\d\d?)")
_SIGNED = re.compile(r"-?\d+(\.\d+)?")


def level_name(text: str) -> str:
    name = " ".join(text.split())
    return name.replace(",", ".").rstrip("0").rstrip(".") if _PLAIN_DECIMAL.fullmatch(name) else name


def level_key(text: str) -> str:
    key = name_key(level_name(text))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


@dataclass(frozen=True)
class Categories:
    names: list[str]
    """Sorted, numbers by value. The blank level, if there is one, comes last."""
    codes: Ints

    @property
    def counts(self) -> Ints:
        return tally(self.codes, len(self.names))

    @property
    def known(self) -> int:
        """How many levels are not blank. Their codes come first."""
        return len(self.names) - (BLANK in self.names)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])

    def compacted(self) -> "Categories":
        """Without the levels that no row has."""
        present = self.counts > 0
        lookup: Ints = (np.cumsum(present) - present).astype(self.codes.dtype)
        return Categories(list(compress(self.names, present)), relabelled(self.codes, lookup))

    def positions_in(self, known: Sequence[str]) -> Ints:
        """For each level, its place among `known`, or len(known) if it is not there."""
        places = {level_key(name): place for place, name in enumerate(known)}
        found = [places.get(level_key(name), len(known)) for name in self.names]
        return np.array(found, dtype=code_type(len(known)))

    def first_row(self, level: int) -> int:
        return int((self.codes == level).argmax())


def coded(table: Table, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with one dictionary for all its chunks."""
    kind = value_type(column)
    try:
        if not is_text(kind) and not pa.types.is_integer(kind):
            column = as_text(column)
        return column.dictionary_encode().unify_dictionaries()
    except pa.ArrowException as error:
        raise table.error(name, None, f"it holds {kind} values, which cannot be used here.") from error


def categories(table: Table, name: str, *, most: int | None = None, cure: str = "") -> Categories:
    """A column's levels. With `most`, a column with more of them is refused before they are tidied."""
    column = table.column(name)
    nan_is_blank = pa.types.is_floating(value_type(column))
    column = coded(table, name, column)
    dictionary = column.chunk(0).dictionary
    raw = np.empty(len(column), dtype=code_type(len(dictionary)))
    start = 0
    for chunk in column.chunks:
        indices = chunk.indices.cast(pa.int32()).fill_null(len(dictionary)) if chunk.null_count else chunk.indices
        raw[start : start + len(chunk)] = np.asarray(indices)
        start += len(chunk)
    counts = tally(raw, len(dictionary) + 1)
    used = np.flatnonzero(counts)
    too_many = f"it has {len(used):,} different values, and the limit is {most or 0:,}. {cure}".strip()
    if most is not None and len(used) > 10 * most + 100:
        raise table.error(name, None, too_many)

    used = used[np.argsort(-counts[used], kind="stable")]
    positions = pa.array([None if code == len(dictionary) else code for code in used.tolist()], pa.int64())
    spellings = dictionary.take(positions).cast(pa.string()).to_pylist()
    tidy = [BLANK if text is None or (nan_is_blank and text == "nan") else level_name(text) for text in spellings]
    keys = [level_key(text) for text in tidy]
    commonest = dict(zip(reversed(keys), reversed(tidy), strict=True))
    if most is not None and len(commonest) > most:
        raise table.error(name, None, too_many)
    places = {key: place for place, key in enumerate(sorted(commonest, key=_level_order))}
    lookup = np.zeros(len(counts), dtype=code_type(len(places)))
    lookup[used] = [places[key] for key in keys]
    return Categories([commonest[key] for key in places], relabelled(raw, lookup))


def _level_order(key: str) -> tuple[int, float, str, str]:
    if _SIGNED.fullmatch(key):
        return 0, float(key), "", key
    # Padding puts "band 2" before "band 10".
    return (2 if key == BLANK else 1), 0.0, re.sub(r"\d+", lambda digits: digits[0].zfill(12), key), key
