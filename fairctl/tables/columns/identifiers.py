"""Row identifiers as text, the same from every file format. Those that have lost digits are refused."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.errors import quoted
from fairctl.tables.table import Table, is_text, value_type

_CURE = "Export the column again, as text."
# A spreadsheet writes numbers of 12 digits or more as 1.23457E+11, and keeps 15 digits of those that it writes in full.
_ROUNDED = r"^\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)$"
_ZERO_FILLED = r"^[1-9]\d{14}0+$"


def identifiers(table: Table, name: str) -> pa.ChunkedArray:
    """Trimmed, with 12.0 read as 12, and empty where missing. A rounded one shows in its own row, so in any batch."""
    column = table.column(name)
    kind = value_type(column)
    try:
        column = column.cast(kind)
        if pa.types.is_floating(kind):
            column = _whole_numbers(table, name, column)
        text = column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException as error:
        raise table.error(name, None, "identifiers must be text or whole numbers.") from error
    if pa.types.is_integer(column.type):
        return text
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.ends_with(text, ".0")).as_py():
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    if is_text(kind) and pc.any(pc.match_substring(text, "+")).as_py():
        row = pc.index(pc.match_substring_regex(text, _ROUNDED), True).as_py()
        if row >= 0:
            problem = f"{quoted(text[row].as_py())} is an identifier that a spreadsheet has rounded."
            raise table.error(name, row, f"{problem} {_CURE}")
    return text


def require_telling_identifiers(table: Table, name: str) -> None:
    """For a fit, which sees the whole column: refuse identifiers that cannot tell its rows apart."""
    text = identifiers(table, name)
    text = text.filter(pc.not_equal(text, ""))
    long = text.filter(pc.greater(pc.binary_length(text), 15))
    if pc.all(pc.match_substring_regex(long, _ZERO_FILLED)).as_py() and len(long.unique()) < len(long):
        problem = f"identifiers such as {quoted(long[0].as_py())} repeat, and a spreadsheet has cut them to 15 digits."
        raise table.error(name, None, f"{problem} {_CURE}")
    spread = text.take(np.arange(0, len(text), len(text) // 10_000 + 1)).value_counts()
    counts = np.asarray(spread.field("counts"))
    if counts.sum() >= 10 and counts.max() > counts.sum() / 2:
        commonest = quoted(spread.field("values")[int(counts.argmax())].as_py())
        raise table.error(name, None, f"most rows have the identifier {commonest}. Name a column that differs.")


def _whole_numbers(table: Table, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    values = np.asarray(column)
    if (inexact := np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
        row = int(inexact.argmax())
        raise table.error(name, row, f"{values[row]:g} is too long for a float, and has been rounded. {_CURE}")
    return pa.chunked_array([pa.array(values, from_pandas=True)]).cast(pa.int64())
