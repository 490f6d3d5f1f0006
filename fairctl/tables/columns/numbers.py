"""Columns as numbers, in the ways people write them. A value with two readings is an error."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base import limits
from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import InputError, quoted
from fairctl.tables.columns.float32 import as_printed
from fairctl.tables.columns.marks import file_mark, fitted_mark, settle_mark
from fairctl.tables.columns.spelling import CURRENCY, GROUPING, OTHER_MARK, PATTERNS, matches, without_signs
from fairctl.tables.table import Table, is_text, name_key, value_type

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none", "?", ".", "-", "--", "–", "—", "\\n"]
TRUTH = dict.fromkeys(("1", "true", "yes", "t", "y"), True) | dict.fromkeys(("0", "false", "no", "f", "n"), False)
_PERCENT = "some values have a % sign and others have none"
_WORDS = "some values are numbers and others are words for yes or no"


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


def stray_error(table: Table, name: str, column: pa.ChunkedArray, strays: Bools, cure: str = "") -> InputError:
    row = int(strays.argmax())
    return table.error(name, row, f"{quoted(column[row].as_py())} is not a number. {cure}".strip())


def truth_values(words: list[str]) -> list[bool] | None:
    """What lower-case words mean, if all are ways to write yes and no. F and N together are codes instead."""
    mixed_initials = {"t", "f"} & {*words} and {"y", "n"} & {*words}
    return None if mixed_initials or not {*words} <= TRUTH.keys() else [TRUTH[word] for word in words]


def is_numeric(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests) or pa.types.is_null(kind)


def read_numbers(table: Table, name: str, column: pa.ChunkedArray) -> Reading:
    kind, kept = value_type(column), table.ledger.kept
    if kind in (pa.float32(), pa.float16()) and not (kept and kept.float32_as_stored):
        return Reading(as_printed(np.asarray(column.cast(kind))))
    if is_numeric(kind) and not pa.types.is_decimal(kind):
        return Reading(_floats(column))
    if not is_text(kind) and not pa.types.is_decimal(kind):
        raise table.error(name, None, f"it holds {kind} values, and numbers are needed.")
    # Decimals go through text as well: Arrow's direct cast does not give the nearest float.
    text = column.cast(kind).cast(pa.string())
    try:
        _floats(text.slice(0, 256))
        values = _floats(text)
        if not is_text(kind) or _is_plain(table, name, text, values):
            return Reading(values)
    except pa.ArrowInvalid:
        pass
    coded = text.dictionary_encode(null_encoding="encode").unify_dictionaries()
    codes = np.asarray(pa.chunked_array([chunk.indices for chunk in coded.chunks]))
    distinct = _read_spellings(table, name, coded.chunk(0).dictionary, codes)
    return Reading(distinct.values[codes], None if distinct.strays is None else distinct.strays[codes])


def _floats(column: pa.ChunkedArray | pa.Array) -> Floats:
    return np.asarray(column.cast(pa.float64(), safe=False))


def _among(text: pa.Array, words: list[str]) -> Bools:
    return np.asarray(pc.is_in(text, pa.array(words)))


def _is_plain(table: Table, name: str, text: pa.ChunkedArray, values: Floats) -> bool:
    """Whether Arrow's reading stands: the column has no point, or one such as 0.5, which unlike 1.234 is decimal."""
    dotted = [value for value in text.slice(0, 16).to_pylist() if value and "." in value]
    dotted = dotted or text.filter(pc.match_substring(text, ".")).slice(0, 256).to_pylist()
    if dotted:
        if fitted_mark(table, name) == "," or all(re.match(PATTERNS[","], value) for value in dotted):
            return False
        settle_mark(table, name, ".", None)
    if np.nan_to_num(values[:64]).any() or np.nan_to_num(values).any():
        _keep_to_one(table, name, _PERCENT, "plain", None)
    _keep_words_out(table, name, values)
    return True


def _keep_to_one(table: Table, name: str, mixture: str, form: str, row: int | None) -> None:
    """A column's batches must agree, as its rows must."""
    if table.ledger.forms.setdefault((name_key(name), mixture), form) != form:
        raise table.error(name, row, f"{mixture}. Write them one way.")


def _keep_words_out(table: Table, name: str, values: Floats) -> None:
    if any(((part != 0) & (part != 1) & ~np.isnan(part)).any() for part in (values[:64], values)):
        _keep_to_one(table, name, _WORDS, "numbers", None)


def _read_spellings(table: Table, name: str, spellings: pa.Array, codes: np.ndarray) -> Reading:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.fill_null(spellings, "")))
    missing = _among(text, MISSING)

    def first_row(which: Bools) -> int:
        return int(which[codes].argmax())

    words = text.filter(pa.array(~missing))
    if len(words) <= 100 and (truth := truth_values(words.to_pylist())) is not None:
        values = np.full(len(text), np.nan)
        values[~missing] = truth
        if (worded := ~missing & matches(text, "[a-z]")).any():
            _keep_to_one(table, name, _WORDS, "words", first_row(worded))
        return Reading(values)

    percent = matches(text, "%$")
    bare = without_signs(text)
    fits = {mark: matches(bare, pattern) for mark, pattern in PATTERNS.items()}
    mark = max(".,", key=lambda mark: fits[mark].sum())
    two_readings = fits["."] & fits[","] & matches(bare, "[.,]")
    settling = fits[mark] & ~fits[OTHER_MARK[mark]]
    row = first_row(two_readings if two_readings.any() else settling)
    doubtful = spellings[codes[row]].as_py() if two_readings.any() else None
    if doubtful and not settling.any():
        mark = file_mark(table, name, row, doubtful)
    valid = fits[mark]
    digits = pc.replace_substring_regex(bare, f"[{',' if mark == '.' else '.'}{GROUPING}]", "")
    digits = pc.if_else(valid, pc.replace_substring(digits, ",", "."), "nan")
    # Shifting the exponent in text gives exactly the float that the plain decimal would.
    shifted = percent & valid & ~matches(digits, "e")
    values = _floats(pc.if_else(shifted, pc.binary_join_element_wise(digits, "e-2", ""), digits))
    values = np.where(percent & ~shifted, values / 100, values)
    infinite = matches(bare, r"^[+-]?inf(inity)?$")
    values[infinite] = np.inf
    strays = ~(valid | missing | infinite)
    if strays.any():
        return Reading(values, strays)
    if doubtful or settling.any():
        settle_mark(table, name, mark, row, doubtful=doubtful)
    units = {"percent": percent, "plain": valid & ~percent & (values != 0)}
    for unit, which in sorted(units.items(), key=lambda entry: -entry[1].sum()):
        if which.any():
            _keep_to_one(table, name, _PERCENT, unit, first_row(which))
    _keep_words_out(table, name, values)
    signs = pc.struct_field(pc.extract_regex(text, f"(?P<sign>{CURRENCY})"), "sign")
    for currency in signs.drop_null().unique().to_pylist():
        if (first := table.ledger.forms.setdefault((name_key(name), "currency"), currency)) != currency:
            problem = f"amounts are in {first.upper()} and {currency.upper()}. Convert them to one currency."
            raise table.error(name, first_row(_among(signs, [currency])), problem)
    return Reading(values)
