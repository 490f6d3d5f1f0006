"""Delimited text. Every column is read as text, so that values pass through unchanged."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairctl.base.errors import InputError, counted, quoted, require
from fairctl.tables.table import Origin, Table, name_key

DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 50
_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)


@dataclass
class Header:
    delimiter: str
    names: list[str]
    above: list[list[str]]
    lines: int
    """Lines from the top of the file to the end of the header."""


def read_delimited(raw: bytes, origin: Origin, encoding: str | None, wanted: Sequence[str]) -> Table:
    content = _as_utf8(raw, origin.name, encoding)
    require(content and not content.isspace(), f"{origin.name} is empty.")
    header = _find_header(content, origin.delimiter or DELIMITERS, wanted)
    _account_for_rows_above(header, origin)
    origin.delimiter = header.delimiter
    start = sum(len(line.encode()) for line in islice(_lines(content), header.lines))
    data = _parse(content, start, header, origin.name)
    parsed_rows = data.num_rows
    data = _without_blank_rows(data)
    if data.num_rows == parsed_rows == _line_count(content, start):
        origin.header_line = header.lines
    if b'"' in content and (origin.header_line is None or content.count(b'"') % 2):
        # Arrow lets an unclosed quote swallow the rows after it, so a strict reader has a look too.
        _raise_first_fault(content, header, origin.name)
    kept = [i for i, name in enumerate(data.schema.names) if name.strip() or not _blank(data[i]).all()]
    table = Table(data.select(kept), origin)
    _refuse_totals_row(table)
    return table


def _refuse_totals_row(table: Table) -> None:
    """A spreadsheet's last row of sums would pass for one more person."""
    for name, column in zip(table.names, table.arrow().columns, strict=True):
        if table.rows > 2 and (cell := (column[-1].as_py() or "").strip()):
            if _TOTALS.fullmatch(cell) and pc.index(column, column[-1]).as_py() == table.rows - 1:
                raise table.error(name, table.rows - 1, f"{quoted(cell)} marks a row of totals. Remove it.")
            return


def _as_utf8(raw: bytes, name: str, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    try:
        if encoding:
            text = raw.decode(encoding)
        else:
            # The library ranks by how natural text looks, and so can prefer cp1252 for valid UTF-8.
            readings = from_bytes(
                raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False
            )
            text = str(min(readings, key=lambda reading: reading.encoding == "cp1252"))
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not a known text encoding.") from error
    except ValueError as error:
        expected = encoding or "UTF-8, UTF-16 or cp1252"
        raise InputError(f"{name} is not {expected} text. Name its encoding with --encoding.") from error
    require(
        "\0" not in text, f"{name} holds zero bytes, so it is neither CSV nor Parquet. If it is text, give --encoding."
    )
    return text.lstrip("\ufeff").encode()


def _lines(content: bytes) -> Iterator[str]:
    csv.field_size_limit(2**31 - 1)
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _line_count(content: bytes, start: int) -> int:
    ending = b"\n" if content.find(b"\n", start) >= 0 else b"\r"
    return content.count(ending, start) + (not content.endswith(ending))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _is_like(cells: list[str], header: list[str]) -> bool:
    return len(cells) == len(header) and _filled(cells) >= _filled(header)


def _holds_number(cells: list[str]) -> bool:
    return any(re.fullmatch(r"\s*-?[\d.,]+\s*", cell) for cell in cells)


def _find_header(content: bytes, delimiters: str, wanted: Sequence[str]) -> Header:
    """The row, under any delimiter, that holds most of the columns that the user named."""
    keys = {name_key(name) for name in wanted}
    top = list(islice(_lines(content), 4 * HEADER_SEARCH_ROWS))
    ranked = []
    for delimiter in [mark for mark in delimiters if any(mark in line for line in top)] or delimiters[:1]:
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        records = [(cells, reader.line_num) for cells in islice(reader, HEADER_SEARCH_ROWS)]
        for position, (cells, lines) in enumerate(records):
            named = len(keys.intersection(map(name_key, set(cells))))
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
        origin.remarks.append(f"{origin.name}: skipped {counted(len(above), 'line')} above the header.")


def _parse(content: bytes, start: int, header: Header, name: str) -> pa.Table:
    require(start < len(content), f"{name} has a header and no rows.")
    positions = [str(position) for position in range(len(header.names))]
    try:
        data = pyarrow.csv.read_csv(
            pa.py_buffer(content).slice(start),
            pyarrow.csv.ReadOptions(column_names=positions, block_size=1 << 23),
            pyarrow.csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=b'"' in content),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        data = None
    if data is None or (b' "' in content and _has_padded_quotes(data)):
        _raise_first_fault(content, header, name)
        data = _parse_untidy(content, header)
    return data.rename_columns(header.names)


def _has_padded_quotes(data: pa.Table) -> bool:
    """Arrow takes a quote that follows a space for text."""
    columns = (column.slice(0, 20).to_pylist() for column in data.columns)
    return any(all(re.fullmatch(' +".*" *', cell or "") for cell in cells) for cells in columns)


def _records(content: bytes, header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each record below the header with its first line. None stands for one whose quotes are broken."""
    # Spaces after a closing quote are padding, which the strict reader would take for a fault.
    padding = re.compile(rf'" +(?={re.escape(header.delimiter)}|\r|\n|\Z)')
    lines = (padding.sub('"', line) if '" ' in line else line for line in islice(_lines(content), header.lines, None))
    padded = f'{header.delimiter} "'.encode() in content
    reader = csv.reader(lines, delimiter=header.delimiter, strict=True, skipinitialspace=padded)
    line = header.lines + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = header.lines + reader.line_num + 1
    except csv.Error:
        yield line, None


def _raise_first_fault(content: bytes, header: Header, name: str) -> None:
    width = len(header.names)
    needed = max(position for position, cell in enumerate(header.names, 1) if cell.strip())
    first_width = None
    for row, (line, cells) in enumerate(_records(content, header), 1):
        place = f"{name}, row {row} (line {line})"
        if cells is None:
            raise InputError(f'{place}: a quote is opened and not closed. Write a quote in text as "".')
        first_width = first_width or len(cells)
        # Empty cells past the last name are harmless only if every row has them: else values have shifted.
        spare = len(cells) == first_width and len(cells) >= needed and not _filled(cells[needed:])
        if len(cells) != width and not spare:
            raise InputError(
                f"{place} has {counted(len(cells), 'cell')} where the header has {width}. "
                "Is the file cut off, or does a value hold an unquoted delimiter?"
            )


def _parse_untidy(content: bytes, header: Header) -> pa.Table:
    """Sound rows that Arrow refuses: lines of spaces between them, spare delimiters, padded quotes."""
    width = len(header.names)
    rows = [(cells + [""] * width)[:width] for _, cells in _records(content, header) if cells]
    columns = [pa.array([row[i] or None for row in rows], pa.string()) for i in range(width)]
    return pa.table(columns, names=header.names)


def _blank(column: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.fill_null(pc.equal(pc.utf8_trim_whitespace(column), ""), True))


def _without_blank_rows(data: pa.Table) -> pa.Table:
    blank = np.ones(data.num_rows, dtype=bool)
    for column in data.columns:
        blank &= _blank(column)
        if not blank.any():
            return data
    return data.filter(pa.array(~blank))
