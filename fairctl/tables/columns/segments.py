"""Segments: the products, regions or periods within which an audit is repeated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base import limits
from fairctl.base.arrays import Ints, code_type, rows_by_code
from fairctl.base.errors import quoted, require
from fairctl.stats.cells import Cells
from fairctl.tables.columns.categories import BLANK, Categories, categories
from fairctl.tables.columns.groups import JOIN, Attribute, joined
from fairctl.tables.columns.numbers import MISSING, value_type
from fairctl.tables.table import Table, name_key

NO_SEGMENT = "(blank)"
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
# Only the year-first forms, since 03/04/2024 is March to some and April to others.
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.]\d\d?)?|(\d{4})(\d\d)(?:\d\d)?")


@dataclass(frozen=True)
class Segments:
    columns: list[str]
    labels: list[str]
    """Sorted, with periods in the order of time."""
    codes: Ints
    period: str | None = None
    """month, quarter or year, if the segments are the periods of one date column."""

    @property
    def name(self) -> str:
        return JOIN.join(self.columns)

    def rows(self) -> list[Ints]:
        return rows_by_code(self.codes, len(self.labels))


def segment_columns(specs: Sequence[str]) -> list[str]:
    return [Attribute.parse(_without_period(spec)[0]).column for spec in specs]


def read_segments(table: Table, specs: Sequence[str]) -> Segments | None:
    """The combinations of these columns' values that occur. Blank values make a segment of their own."""
    if not specs:
        return None
    columns = [table.resolve(column).strip() for column in segment_columns(specs)]
    require(len(set(map(name_key, columns))) == len(columns), "--by names a column twice.")
    parts = [_read_part(table, spec) for spec in specs]
    names = [[name or NO_SEGMENT for name in part.names] for part in parts]
    if len(parts) == 1:
        return Segments(columns, names[0], parts[0].codes, _without_period(specs[0])[1])
    combinations = len(np.unique(np.ravel_multi_index([part.codes for part in parts], [*map(len, names)])))
    require(
        combinations <= limits.GROUPS,
        f"--by makes {combinations:,} segments, and the limit is {limits.GROUPS:,}. Use fewer columns.",
    )
    cells = Cells.of([part.codes for part in parts])
    labels = [joined([known[level] for known, level in zip(names, key, strict=True)]) for key in cells.keys]
    return Segments(columns, labels, cells.codes)


def _without_period(spec: str) -> tuple[str, str | None]:
    column, colon, period = spec.rpartition(":")
    period = name_key(period)
    return (column, period) if colon and period in MONTHS_IN else (spec, None)


def _read_part(table: Table, spec: str) -> Categories:
    column, period = _without_period(spec)
    if period:
        return _periods(table, column, period)
    banded = Attribute.parse(spec)
    if banded.cuts:
        return banded.read(table)
    cure = f"Cut a date into periods, as in {spec}:month, or a number into bands, as in {spec}:25:60."
    return categories(table, spec, most=limits.GROUPS, cure=cure)


def _periods(table: Table, name: str, period: str) -> Categories:
    length = MONTHS_IN[period]
    months, codes = _months(table, name)
    starts = sorted({month - month % length for month in months if month is not None})
    if len(starts) > limits.GROUPS:
        raise table.error(name, None, f"it spans {len(starts):,} {period}s, and the limit is {limits.GROUPS:,}.")
    places = {start: place for place, start in enumerate(starts)}
    lookup = [len(starts) if month is None else places[month - month % length] for month in months]
    names = [*(_period_name(start, period) for start in starts), BLANK]
    return Categories(names, np.array(lookup, dtype=code_type(len(starts)))[codes]).compacted()


def _months(table: Table, name: str) -> tuple[list[int | None], Ints]:
    """The distinct dates as months since the year 0, and each row's place among them."""
    column = table.column(name)
    kind = value_type(column)
    column = column.cast(kind)
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _distinct(pc.add(pc.multiply(pc.year(column), 12), pc.subtract(pc.month(column), 1)))
    if pa.types.is_nested(kind):
        raise table.error(name, None, f"it holds {kind} values, and dates are needed.")
    days = pc.replace_substring_regex(pc.utf8_trim_whitespace(column.cast(pa.string())), r"[T ]\d.*", "")
    texts, codes = _distinct(days)
    months: list[int | None] = []
    for code, text in enumerate(texts):
        found = _YEAR_FIRST.fullmatch(text or "")
        year, month = (int(part) for part in found.groups() if part) if found else (0, 0)
        if not 1 <= month <= 12 and (text or "").lower() not in MISSING:
            problem = f"{quoted(text)} is not a date that starts with its year. Write dates as 2024-03-31."
            raise table.error(name, int((codes == code).argmax()), problem)
        months.append(12 * year + month - 1 if found else None)
    return months, codes


def _distinct(column: pa.ChunkedArray) -> tuple[list, Ints]:
    values = column.unique()
    return values.to_pylist(), np.asarray(pc.index_in(column, values))


def _period_name(start: int, period: str) -> str:
    year, month = divmod(start, 12)
    return {"month": f"{year}-{month + 1:02}", "quarter": f"{year}-Q{month // 3 + 1}", "year": str(year)}[period]
