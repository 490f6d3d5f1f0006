"""Columns as numbers, in the ways people write them. A value with two readings is an error."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base import limits
from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import InputError, quoted
from fairctl.tables.table import Table, is_text

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none", "?", ".", "-", "--", "–", "—", "\\n"]
_TRUTH = dict.fromkeys(("1", "true", "yes", "t", "y"), True) | dict.fromkeys(("0", "false", "no", "f", "n"), False)

_CURRENCY = r"(?:us|[acr])?[$€£¥₹]|usd|eur|gbp|chf"
_SPACES = " \u00a0\u202f\u2009"
_GROUPING = f"'’{_SPACES}"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GROUPING}]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+,\d{{3}}"
    return rf"^[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?$"


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


@dataclass
class Reading:
    values: Floats
    """NaN where the cell is missing or a stray."""
    strays: Bools | None = None
    """The cells that are not numbers."""


def numbers(table: Table, name: str, *, allow_missing: bool = False) -> Floats:
    """A column of finite numbers. Yes and no are 1 and 0."""
    column = table.column(name)
    reading = read_numbers(table, name, column)
    if reading.strays is not None:
        raise stray_error(table, name, column, reading.strays)
    return checked(table, name, reading.values, allow_missing=allow_missing)


def checked(table: Table, name: str, values: Floats, *, allow_missing: bool) -> Floats:
    if not -limits.LARGEST_NUMBER <= values.min() <= values.max() <= limits.LARGEST_NUMBER:
        if (huge := np.abs(values) > limits.LARGEST_NUMBER).any():
            problem = f"the value is infinite or beyond {limits.LARGEST_NUMBER:g}. Correct or remove the row."
            raise table.error(name, int(huge.argmax()), problem)
        if not allow_missing:
            problem = "the value is missing. Fill it in or remove the row."
            raise table.error(name, int(np.isnan(values).argmax()), problem)
    return values


def weights(table: Table, name: str | None, *, noun: str = "weight") -> Floats | None:
    if name is None:
        return None
    values = numbers(table, name)
    if values.min() < 0:
        row = int((values < 0).argmax())
        raise table.error(name, row, f"the {noun} {values[row]:g} is negative. It must be 0 or more.")
    if not values.any():
        raise table.error(name, None, f"every {noun} is 0.")
    return values


def stray_error(table: Table, name: str, column: pa.ChunkedArray, strays: Bools, cure: str = "") -> InputError:
    row = int(strays.argmax())
    return table.error(name, row, f"{quoted(column[row].as_py())} is not a number. {cure}".strip())


def truth_values(words: list[str]) -> list[bool] | None:
    """What lower-case words mean, if all are ways to write yes and no. F and N together are codes instead."""
    mixed_initials = {"t", "f"} & {*words} and {"y", "n"} & {*words}
    return None if mixed_initials or not {*words} <= _TRUTH.keys() else [_TRUTH[word] for word in words]


def value_type(column: pa.ChunkedArray) -> pa.DataType:
    return column.type.value_type if pa.types.is_dictionary(column.type) else column.type


def is_numeric(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests) or pa.types.is_null(kind)


def read_numbers(table: Table, name: str, column: pa.ChunkedArray) -> Reading:
    kind = value_type(column)
    if is_numeric(kind) and not pa.types.is_decimal(kind):
        return Reading(_floats(column))
    if not is_text(kind) and not pa.types.is_decimal(kind):
        raise table.error(name, None, f"it holds {kind} values, and numbers are needed.")
    # Decimals go through text as well: Arrow's direct cast does not give the nearest float.
    text = column.cast(kind).cast(pa.string())
    try:
        _floats(text.slice(0, 256))
        values = _floats(text)
        if not is_text(kind) or not _might_be_thousands(text):
            return Reading(values)
    except pa.ArrowInvalid:
        pass
    coded = text.dictionary_encode(null_encoding="encode").unify_dictionaries()
    codes = np.asarray(pa.chunked_array([chunk.indices for chunk in coded.chunks]))
    distinct = _read_spellings(table, name, coded.chunk(0).dictionary, codes)
    return Reading(distinct.values[codes], None if distinct.strays is None else distinct.strays[codes])


def _floats(column: pa.ChunkedArray | pa.Array) -> Floats:
    return np.asarray(column.cast(pa.float64(), safe=False))


def _matches(text: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.fill_null(pc.match_substring_regex(text, pattern), False))


def _among(text: pa.Array, words: list[str]) -> Bools:
    return np.asarray(pc.is_in(text, pa.array(words)))


def _might_be_thousands(text: pa.ChunkedArray) -> bool:
    """Whether the values with a point all look like 1.234, so that none, such as 0.5, settles what it is."""
    dotted = [value for value in text.slice(0, 16).to_pylist() if value and "." in value]
    dotted = dotted or text.filter(pc.match_substring(text, ".")).slice(0, 256).to_pylist()
    return bool(dotted) and all(re.match(_PATTERNS[","], value) for value in dotted)


def _read_spellings(table: Table, name: str, spellings: pa.Array, codes: np.ndarray) -> Reading:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.fill_null(spellings, "")))
    missing = _among(text, MISSING)
    words = text.filter(pa.array(~missing))
    if len(words) <= 100 and (truth := truth_values(words.to_pylist())) is not None:
        values = np.full(len(text), np.nan)
        values[~missing] = truth
        return Reading(values)

    def first_row(which: Bools) -> int:
        return int(which[codes].argmax())

    percent = _matches(text, "%$")
    bare = _without_signs(text)
    fits = {mark: _matches(bare, pattern) for mark, pattern in _PATTERNS.items()}
    mark = max(".,", key=lambda mark: fits[mark].sum())
    two_readings = fits["."] & fits[","] & _matches(bare, "[.,]")
    if two_readings.any() and (fits["."] == fits[","]).all():
        row = first_row(two_readings)
        mark = _file_decimal(table, name, row, spellings[codes[row]].as_py())
    valid = fits[mark]
    digits = pc.replace_substring_regex(bare, f"[{',' if mark == '.' else '.'}{_GROUPING}]", "")
    digits = pc.if_else(valid, pc.replace_substring(digits, ",", "."), "nan")
    # Shifting the exponent in text gives exactly the float that the plain decimal would.
    shifted = percent & valid & ~_matches(digits, "e")
    values = _floats(pc.if_else(shifted, pc.binary_join_element_wise(digits, "e-2", ""), digits))
    values = np.where(percent & ~shifted, values / 100, values)
    infinite = _matches(bare, r"^[+-]?inf(inity)?$")
    values[infinite] = np.inf
    strays = ~(valid | missing | infinite)
    if strays.any():
        return Reading(values, strays)
    unmarked = valid & ~percent & (values != 0)
    if percent.any() and unmarked.any():
        row = first_row(min(percent, unmarked, key=lambda which: which.sum()))
        raise table.error(name, row, "some values have a % sign and others have none. Write them one way.")
    signs = pc.struct_field(pc.extract_regex(text, f"(?P<sign>{_CURRENCY})"), "sign")
    currencies = signs.drop_null().unique().to_pylist()
    if len(currencies) > 1:
        problem = f"amounts are in {' and '.join(currencies).upper()}. Convert them to one currency."
        raise table.error(name, first_row(_among(signs, currencies[1:])), problem)
    return Reading(values)


def _without_signs(text: pa.Array) -> pa.Array:
    for pattern, replacement in (
        ("[−–]", "-"),
        (rf"^([-+(]?)(?:{_CURRENCY})[{_SPACES}]*", r"\1"),
        (rf"[{_SPACES}]*(?:{_CURRENCY}|%)(\)?)$", r"\1"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _file_decimal(table: Table, name: str, row: int, value: str) -> str:
    """The decimal mark for a column of values like 1.234, from --decimal or the file's other cells."""
    if table.origin.decimal:
        return table.origin.decimal
    # Scores that an earlier command appended have points, whatever the rest of the file has, so they are no
    # evidence. Their name or their many digits give them away.
    own = (c for title, c in zip(table.names, table.head(200).columns, strict=True) if not title.startswith("fair_"))
    cells = [column.cast(pa.string()) for column in own if is_text(value_type(column))]
    text = pa.chunked_array([chunk for column in cells for chunk in column.chunks], pa.string())
    bare = _without_signs(pc.utf8_lower(pc.utf8_trim_whitespace(text)))
    typed = ~_matches(bare, r"\.\d{12}")
    point, comma = (_matches(bare, _PATTERNS[mark]) & typed for mark in ".,")
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    if only_point and not only_comma:
        return "."
    if only_comma and not only_point and table.origin.delimiter in (";", "\t", "|"):
        return ","
    if not only_comma and table.origin.delimiter != ";" and not re.search(r"\d,\d", value):
        return "."
    problem = f"{quoted(value)} could hold a decimal mark or a thousands separator."
    raise table.error(name, row, f"{problem} Give --decimal . or --decimal , to say which mark is decimal.")
