"""Delimited text cut into blocks of whole records, without blank rows or padding around quotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base import limits
from fairctl.base.arrays import Bools, Ints
from fairctl.base.errors import InputError, require
from fairctl.tables.io.quotes import Bytes, Quoting, line_ends, quoting

UNCLOSED = 'a quote is opened and not closed. Write a quote in text as "".'


@dataclass
class Block:
    records: pa.Array
    """Each with its line end, so that the array's bytes are the block's text."""
    first_row: int
    lines: Ints
    """The file's line on which each record begins."""
    standard: bool
    """Whether its quotes are as the standard has them."""
    ragged: bool = False
    """Set once its rows are found to differ in width."""

    def place(self, name: str, row: int) -> str:
        return f"{name}, row {self.first_row + row + 1} (line {self.lines[row]})"


def strings(content: object, ends: Ints) -> pa.Array:
    """The text up to and with each end, without a copy."""
    offsets = np.zeros(len(ends) + 1, dtype=np.int32)
    np.add(ends, 1, out=offsets[1:], casting="unsafe")
    return pa.Array.from_buffers(pa.string(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(content)])


def text_of(array: pa.Array) -> pa.Buffer:
    """All the strings, end to end."""
    _, offsets, content = array.buffers()
    start, stop = np.frombuffer(offsets, np.int32)[[array.offset, array.offset + len(array)]].tolist()
    return content.slice(start, stop - start)


def record_blocks(pieces: Iterable[bytes], delimiter: str, name: str, line: int) -> Iterator[Block]:
    """`pieces` begin on `line`, below the header. No block is empty."""
    rest, row = b"", 0
    for piece, following in pairwise(chain(filter(None, pieces), [None])):
        at_end = following is None
        content = rest + (piece or b"")
        if at_end and not content.endswith(b"\n"):
            content += b"\n"
        text = np.frombuffer(content, np.uint8)
        ends = line_ends(content, text)
        quoted = Quoting(ends[:0])
        if b'"' in content and len(ends):
            quoted = quoting(text[: ends[-1] + 1], ord(delimiter))
        outside = _outside_quotes(ends, quoted)
        used = int(outside[-1]) + 1 if len(outside) else 0
        rest = content[ends[used - 1] + 1 :] if used else content
        if used:
            block = _block(text, ends[outside], line + np.append(0, outside[:-1] + 1), row, quoted, delimiter)
            row, line = row + len(block.records), line + used
            if len(block.records):
                yield block
        place = f"{name}, row {row + 1} (line {line})"
        if quoted.fault is not None or (len(quoted.changes) % 2 and (at_end or len(rest) > limits.ROW_BYTES)):
            raise InputError(f"{place}: {UNCLOSED}")
        require(len(rest) <= limits.ROW_BYTES, f"{place} is over the limit of {limits.ROW_BYTES >> 20} MB for a row.")


def _outside_quotes(ends: Ints, quoted: Quoting) -> Ints:
    """Which line ends also end a record, up to the first fault."""
    if quoted.fault is not None:
        ends = ends[ends < quoted.fault]
    changes = quoted.changes
    if not len(changes):
        return np.arange(len(ends))
    # Most files have as many quotes on each line, and then a look at the neighbours spares the search.
    each, spare = divmod(len(changes), len(ends) or 1)
    alike = len(ends) and not spare and each % 2 == 0
    if alike and (changes[each - 1 :: each] < ends).all() and (changes[each::each] > ends[:-1]).all():
        return np.arange(len(ends))
    return np.flatnonzero(np.searchsorted(changes, ends) % 2 == 0)


def _block(text: Bytes, ends: Ints, lines: Ints, first_row: int, quoted: Quoting, delimiter: str) -> Block:
    if quoted.padding is not None:
        text, ends = np.delete(text, quoted.padding), ends - np.searchsorted(quoted.padding, ends)
    records = strings(text, ends)
    if (blank := _blank(records, text, ends, delimiter)).any():
        records, lines = records.filter(~blank), lines[~blank]
    return Block(records, first_row, lines, quoted.standard)


def _blank(records: pa.Array, text: Bytes, ends: Ints, delimiter: str) -> Bools:
    """Rows of nothing but delimiters, spaces and empty quotes. Their first bytes rule out nearly all others."""
    filler = np.zeros(256, dtype=bool)
    filler[list(f'{delimiter}" \t\r\n\u00a0'.encode())] = True
    starts = np.append(0, ends[:-1] + 1)
    rows = np.flatnonzero(filler[text[starts]])
    for step in (1, 2, 3):
        rows = rows[filler[text[np.minimum(starts[rows] + step, ends[rows])]]]
    blank = np.zeros(len(ends), dtype=bool)
    if len(rows):
        space, mark = r"[\s\x{a0}]", re.escape(delimiter) if delimiter.isprintable() else rf"\x{ord(delimiter):02x}"
        cell = f'(?:{space}*|"{space}*"{space}*)'
        blank[rows] = np.asarray(pc.match_substring_regex(records.take(rows), f"^{cell}(?:{mark}{cell})*$"))
    return blank
