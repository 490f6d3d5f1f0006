"""A fixed random number for each identifier, the same in every batch, file format and release."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fairctl.base.arrays import Floats, scramble
from fairctl.tables.columns.identifiers import identifiers
from fairctl.tables.table import Table


def identifier_hashes(table: Table, name: str) -> NDArray[np.uint64]:
    """FNV-1a of each identifier's UTF-8 text."""
    text = identifiers(table, name).combine_chunks()
    offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset :][: len(text) + 1]
    lengths = np.diff(offsets)
    if not 0 < lengths.min() <= lengths.max() <= 1000:
        row = int(((lengths == 0) | (lengths > 1000)).argmax())
        raise table.error(name, row, "the identifier is missing, or longer than 1,000 bytes.")
    content = np.frombuffer(text.buffers()[2], np.uint8)
    hashes = np.full(len(text), 0xCBF29CE484222325, dtype=np.uint64)
    shortest = lengths.min()
    for position in range(lengths.max()):
        rows = slice(None) if position < shortest else np.flatnonzero(lengths > position)
        hashes[rows] = (hashes[rows] ^ content[offsets[:-1][rows] + position]) * np.uint64(0x100000001B3)
    return hashes


def uniform_draws(hashes: NDArray[np.uint64], salt: int) -> Floats:
    """Numbers in [0, 1). Different salts give unrelated numbers."""
    mixed = scramble(hashes ^ scramble(np.array([salt + 1], dtype=np.uint64)))
    return (mixed >> np.uint64(11)) * 2.0**-53


def draws_for(table: Table, id: str | None, seed: int) -> Callable[[int], Floats] | None:
    """Each row's draw, by salt."""
    if id is None:
        return None
    hashes = identifier_hashes(table, id)
    return cache(lambda salt: uniform_draws(hashes, seed << 8 | salt))
