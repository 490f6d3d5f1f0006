"""Which columns are features, and whether each is a number or a category."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from fairctl.base import limits
from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import Categories, categories, coded
from fairctl.tables.columns.numbers import MISSING, checked, is_numeric, read_numbers, stray_error, value_type
from fairctl.tables.table import Table, is_text, name_key

Values: TypeAlias = Floats | Categories
Columns: TypeAlias = dict[str, Values]

NONE_LEFT = "No feature is left: every column is constant, sensitive, ignored or an identifier."
FEW_VALUES = 20
"""A column with no more numbers than this may hold grades or codes."""
_INDEX_NAME = re.compile(r"|unnamed: \d+|__index_level_\d+__|\.\.\.1")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|no|nr|num|number|ref|reference|ssn|idx|row|pk)\.?$|^id[\W_]|^index$"
    r"|^(row|user|customer|client|policy|account|member|loan)(id|no|num|number|names?)$)|[a-z](Id|ID|No|Number)$"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NUMBER_LIKE = re.compile(r"\d|^(yes|true|no|false|y|t)$")
_ZERO_PADDED = re.compile(r"0\d+")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s*([^\d\s.,]\D{0,11}?[23]?)")
_DATE = re.compile(
    r"^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d[-/]\d\d|\d\d/(19|20)\d\d"
    rf"|(\d\d?[-. ]+)?{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?, \d{{4}}|\d\d?:\d\d(:\d\d)?)([t ].*)?$"
)


class _NotAFeature(Exception):
    pass


def row_count(columns: Columns) -> int:
    values = next(iter(columns.values()))
    return len(values.codes if isinstance(values, Categories) else values)


def take_rows(columns: Columns, rows: Ints) -> Columns:
    return {name: values.take(rows) for name, values in columns.items()}


def stacked(upper: Columns, lower: Columns) -> Columns:
    """The rows of one table and then of another, in the columns of the second."""

    def both(first: Values, second: Values) -> Values:
        if not isinstance(first, Categories) or not isinstance(second, Categories):
            return np.concatenate([first, second])
        places = second.positions_in(first.names).astype(np.intp)
        new = np.flatnonzero(places == len(first.names))
        places[new] += np.arange(len(new))
        names = [*first.names, *(second.names[level] for level in new)]
        return Categories(names, np.concatenate([first.codes, places[second.codes]]))

    return {name: both(upper[name], values) for name, values in lower.items()}


def read_features(
    table: Table,
    *,
    features: Sequence[str],
    excluded: Sequence[str | None],
    categorical: Sequence[str],
    notes: Notes,
    also: Sequence[str] = (),
) -> Columns:
    """Read `features`, or else every usable column, less those `excluded`, and then those in `also`."""
    barred = {table.resolve(name) for name in excluded if name}
    forced = {table.resolve(name) for name in categorical}
    asked = dict.fromkeys(table.resolve(name) for name in [*features, *also])
    offered = [] if features else [name for name in table.own_names if not _INDEX_NAME.fullmatch(name_key(name))]
    names = dict.fromkeys(name for name in [*offered, *asked] if name not in barred)
    require(
        len(names) <= limits.ENCODED_COLUMNS,
        f"{table.origin.name} has {len(names):,} feature columns, and the limit is "
        f"{limits.ENCODED_COLUMNS:,}. Choose fewer with --features or --ignore.",
    )
    table.load(names)
    columns: Columns = {}
    for name in names:
        try:
            values = categories(table, name) if name in forced else _read_feature(table, name, name in asked, notes)
        except _NotAFeature as reason:
            if name in asked:
                raise table.error(name, None, f"it cannot be a feature: {reason}") from None
            notes.warn(f"Column {quoted(name)} is not used as a feature: {reason}")
        else:
            columns[name if name.strip() in columns else name.strip()] = values
    return columns


def _read_feature(table: Table, name: str, asked: bool, notes: Notes) -> Values:
    column = table.column(name)
    kind = value_type(column)
    dates = "it holds dates or times. Turn them into a number, such as an age in days."
    if pa.types.is_temporal(kind):
        raise _NotAFeature(dates)
    if not is_numeric(kind) and not is_text(kind):
        raise _NotAFeature(f"it holds {kind} values.")
    spellings = []
    if is_text(kind):
        # Categories are the common case, and a glance at the first rows spares them the number parser.
        glimpse = coded(table, name, column.slice(0, 20_000)).chunk(0).dictionary
        spellings = [text.strip().lower() for text in glimpse.slice(0, 500).drop_null().to_pylist()]
        if sum(bool(_DATE.match(text)) for text in spellings[:50]) > len(spellings[:50]) / 2:
            raise _NotAFeature(dates)
        wordy = len(spellings) > 1 and not any(map(_NUMBER_LIKE.search, spellings))
        if wordy and not {*spellings} <= {*MISSING}:
            return _as_categories(table, name, asked)
        if code := next(filter(_ZERO_PADDED.fullmatch, spellings), None):
            notes.note(f"Column {quoted(name)} is read as categories, since it holds codes such as {quoted(code)}.")
            return _as_categories(table, name, asked)
    reading = read_numbers(table, name, column)
    if reading.strays is not None:
        found = reading.values[~np.isnan(reading.values)]
        strays = int(reading.strays.sum())
        if len(found) > strays and (strays == 1 or len(found) >= 19 * strays or len(np.unique(found)) > FEW_VALUES):
            cure = f"Correct it, or give --categorical {quoted(name)} if the column holds codes."
            raise stray_error(table, name, column, reading.strays, cure)
        if unit := _shared_unit(spellings):
            raise table.error(
                name,
                None,
                f"its numbers are followed by {quoted(unit)}, so each would be a category of its own. "
                f"Remove the unit, or give --categorical {quoted(name)} if they are codes.",
            )
        return _as_categories(table, name, asked)
    values = checked(table, name, reading.values, allow_missing=True)
    if not asked and _numbers_the_rows(name, values):
        raise _NotAFeature("it looks like a row identifier. List it in --features to use it.")
    return values


def _shared_unit(spellings: list[str]) -> str | None:
    """The "km" of "6800 km". A few such values, like a loan's terms in months, do no harm as categories."""
    units = Counter(match[1] for match in map(_WITH_UNIT.fullmatch, spellings) if match)
    return next((unit for unit, count in units.items() if count > max(FEW_VALUES, len(spellings) / 3)), None)


def _as_categories(table: Table, name: str, asked: bool) -> Categories:
    if not asked:
        column = table.column(name)
        distinct = len(coded(table, name, column).chunk(0).dictionary)
        filled = len(column) - column.null_count
        if distinct > 0.9 * filled >= 9 or (distinct > 100 and distinct > filled / 2):
            raise _NotAFeature("most of its values differ, as in an identifier or free text.")
    return categories(table, name)


def _numbers_the_rows(name: str, values: Floats) -> bool:
    if not (values[:1000] == values[:1000].round()).all():
        return False
    if _IDENTIFIER_NAME.search(name.strip()):
        return len(np.unique(values)) > len(values) / 2
    # So many whole numbers in so narrow a range would repeat dozens of times, if they measured anything.
    crowded = len(values) - 1 <= np.ptp(values) < len(values) ** 2 / 48
    return bool(crowded and len(values) >= 50 and len(np.unique(values)) == len(values))
