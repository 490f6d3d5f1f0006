"""Which mark is decimal in a value such as 1.234. It is the same for a row alone and in any batch, or an error."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.errors import quoted
from fairctl.tables.columns.spelling import OTHER_MARK, PATTERNS, matches, without_signs
from fairctl.tables.table import Table, is_text, name_key, value_type

HEAD_ROWS = 200


def file_mark(table: Table, name: str, row: int, value: str) -> str:
    """The mark for rows that do not settle it themselves: from the file's first rows, --decimal or the fit."""
    file = table.file_of(name)
    origin, kept = file.origin, table.ledger.kept
    head = dict(zip(file.names, file.head(HEAD_ROWS).columns, strict=True))
    if len(own := _marks_shown([head[file.resolve(name)]])) == 1:
        return own[0]
    if origin.decimal:
        return origin.decimal
    # Scores that an earlier command appended have points, whatever the rest of the file has, so they are no
    # evidence. Their name or their many digits give them away.
    marks = _marks_shown([column for title, column in head.items() if not title.startswith("fair_")])
    if marks == ["."] or (marks == [","] and origin.delimiter in (";", "\t", "|")):
        return marks[0]
    if kept and kept.decimals and name_key(name) in kept.decimals and origin.delimiter in (None, kept.delimiter):
        return kept.decimals[name_key(name)]
    if "," not in marks and origin.delimiter != ";" and not re.search(r"\d,\d", value):
        return "."
    problem = f"{quoted(value)} could hold a decimal mark or a thousands separator."
    raise table.error(name, row, f"{problem} Give --decimal . or --decimal , to say which mark is decimal.")


def settle_mark(table: Table, name: str, mark: str, row: int | None, *, doubtful: str | None = None) -> None:
    """Record a column's mark. `doubtful` is a value whose meaning hangs on it."""
    if table.ledger.decimals.setdefault(name_key(name), mark) != mark:
        cure = "Write them one way, or give --decimal for values like 1.234."
        raise table.error(name, row, f"its rows disagree on the decimal mark. {cure}")
    if doubtful and not table.file_of(name).origin.decimal and (fitted := fitted_mark(table, name)) not in (None, mark):
        problem = f"{quoted(doubtful)} has two readings: the mark seems '{mark}' here, and was '{fitted}' at fit."
        raise table.error(name, row, f"{problem} Give --decimal . or --decimal , to say which it is.")


def fitted_mark(table: Table, name: str) -> str | None:
    """How a fitted file would read 1.234 in a row that came alone. None if it would refuse to."""
    kept, delimiter = table.ledger.kept, table.file_of(name).origin.delimiter
    if kept is None or kept.decimals is None:
        return None
    mark = kept.decimals.get(name_key(name))
    if delimiter == ";":
        return mark if kept.delimiter == ";" else None
    return mark or "."


def _marks_shown(columns: list[pa.ChunkedArray]) -> list[str]:
    """The marks that some value of these columns needs, to be a number."""
    cells = [column.cast(pa.string()) for column in columns if is_text(value_type(column))]
    text = pa.chunked_array([chunk for column in cells for chunk in column.chunks], pa.string())
    bare = without_signs(pc.utf8_lower(pc.utf8_trim_whitespace(text)))
    typed = ~matches(bare, r"\.\d{12}")
    fits = {mark: matches(bare, pattern) & typed for mark, pattern in PATTERNS.items()}
    return [mark for mark, other in OTHER_MARK.items() if (fits[mark] & ~fits[other]).any()]
