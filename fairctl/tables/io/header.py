"""The header row of delimited text, and its delimiter."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from fairctl.base.errors import InputError, counted, listed, quoted
from fairctl.tables.table import Origin, name_key

DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 50


@dataclass
class Header:
    delimiter: str
    names: list[str]
    above: list[list[str]]
    lines: int
    """Lines from the top of the file to the end of the header."""
    size: int = 0
    """Bytes likewise."""


def read_header(start: bytes, origin: Origin, wanted: Sequence[str]) -> Header:
    csv.field_size_limit(2**31 - 1)
    # The text may end in the middle of a character.
    lines = io.TextIOWrapper(io.BytesIO(start), encoding="utf-8", errors="ignore", newline="")
    top = list(islice(lines, 4 * HEADER_SEARCH_ROWS))
    header = _find_header(top, origin.delimiter or DELIMITERS, wanted)
    header.size = sum(len(line.encode()) for line in top[: header.lines])
    _account_for_rows_above(header, origin)
    if wanted and not {*map(name_key, wanted)} & {*map(name_key, header.names)}:
        _explain_mismatch(header, origin.name, wanted)
    return header


def _explain_mismatch(header: Header, name: str, wanted: Sequence[str]) -> None:
    """None of the columns that the user named is there. Say why, if it shows."""
    if sum(_holds_number([cell]) for cell in header.names) >= len(header.names) / 2:
        shown = listed(map(str.strip, header.names), 4)
        raise InputError(f"{name} has no header row: it begins with the values {shown}. Add a row of column names.")
    if len(header.names) == 1:
        for mark in sorted({*re.findall(r"[^\w\"']", header.names[0])}, key=header.names[0].count, reverse=True):
            if {*map(name_key, header.names[0].split(mark))} & {*map(name_key, wanted)}:
                between = "spaces" if mark == " " else quoted(mark)
                raise InputError(
                    f"{name} has {between} between its columns. Give --delimiter {quoted(mark)}, or save it as CSV."
                )


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _is_like(cells: list[str], header: list[str]) -> bool:
    return len(cells) == len(header) and _filled(cells) >= _filled(header)


def _holds_number(cells: list[str]) -> bool:
    return any(re.fullmatch(r"\s*-?[\d.,]+\s*", cell) for cell in cells)


def _find_header(top: list[str], delimiters: str, wanted: Sequence[str]) -> Header:
    """The row, under any delimiter, that holds most of the columns that the user named."""
    keys = {name_key(name) for name in wanted}
    ranked = []
    for delimiter in [mark for mark in delimiters if any(mark in line for line in top)] or delimiters[:1]:
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        records = [(cells, reader.line_num) for cells in islice(reader, HEADER_SEARCH_ROWS)]
        for position, (cells, lines) in enumerate(records):
            named = len(keys.intersection(map(str.strip, name_key("\0".join(cells)).split("\0"))))
            if (
                named
                and _holds_number(cells)
                and any(_is_like(other, cells) and not _holds_number(other) for other, _ in records[:position])
            ):
                # A row of data, in which a value was mistaken for a column's name.
                named = 0
            # Where no name matches, the first row of the commonest width gives the best error message.
            alike = sum(len(other) == len(cells) for other, _ in records) if _filled(cells) > 1 else 0
            rank = (named, bool(_filled(cells)), alike, len(cells), -position)
            ranked.append((rank, Header(delimiter, cells, [cells for cells, _ in records[:position]], lines)))
    return max(ranked, key=lambda entry: entry[0])[1]


def _account_for_rows_above(header: Header, origin: Origin) -> None:
    above = [cells for cells in header.above if _filled(cells)]
    for cells in above:
        if _is_like(cells, header.names) and _holds_number(cells):
            raise InputError(
                f"{origin.name} has rows of data above its header, which is on line {header.lines}. "
                "Move the header to the top."
            )
    if above:
        origin.remarks.note(f"{origin.name}: skipped {counted(len(above), 'line')} above the header.")
