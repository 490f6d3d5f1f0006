"""--where: the rows that meet some conditions."""

import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from fairctl.base.arrays import Bools
from fairctl.base.errors import InputError, counted, quoted, require, suggestion
from fairctl.base.options import comma_separated
from fairctl.tables.columns.categories import BLANK, categories, level_key
from fairctl.tables.columns.numbers import is_numeric, numbers, read_numbers, truth_values
from fairctl.tables.table import Table, value_type

_SIGN = re.compile("!=|<=|>=|==|=|<|>")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def columns_named(conditions: Sequence[str]) -> list[str]:
    """Whatever might be a column. Only the table can say, since names and values may hold signs."""
    return [column for condition in conditions for column, _, _ in _splits(condition)]


def chosen_rows(table: Table, conditions: Sequence[str]) -> Table:
    chosen = np.logical_and.reduce([_meets(table, condition) for condition in conditions])
    shown = " and ".join(map(quoted, conditions))
    require(chosen.any(), f"No row of {table.origin.name} meets --where {shown}.")
    used = int(chosen.sum())
    table.ledger.notes.note(
        f"--where {shown} uses {counted(used, 'row')} of {table.origin.name}, and leaves out {len(chosen) - used:,}."
    )
    return table.take(np.flatnonzero(chosen))


def _splits(condition: str) -> Iterator[tuple[str, str, str]]:
    for sign in _SIGN.finditer(condition):
        if column := condition[: sign.start()].strip():
            yield column, sign[0], condition[sign.end() :].strip()


def _meets(table: Table, condition: str) -> Bools:
    splits = list(_splits(condition))
    require(splits, f"--where takes COL=A,B or COL!=A or COL>=X, not {quoted(condition)}.")
    column, sign, text = next((split for split in reversed(splits) if table.has(split[0])), splits[0])
    table.resolve(column)
    if sign in _ORDERS:
        try:
            bound = float(text)
        except ValueError:
            raise InputError(f"--where {quoted(condition)} needs a number after {sign}.") from None
        return _ORDERS[sign](numbers(table, column, allow_missing=True), bound)
    found = _holds(table, column, comma_separated([text]) or [BLANK], condition)
    return ~found if sign == "!=" else found


def _holds(table: Table, name: str, values: list[str], condition: str) -> Bools:
    column = table.column(name)
    if is_numeric(value_type(column)):
        with suppress(ValueError):
            wanted, held = [float(value) for value in values], read_numbers(table, name, column).values
            if all((held == number).any() for number in wanted):
                return np.isin(held, wanted)
    levels = categories(table, name)
    keys, asked = [level_key(level) for level in levels.names], [level_key(value) for value in values]
    words = [key for key in [*keys, *asked] if key != BLANK]
    if (truth := truth_values(words)) is not None:
        meaning = {word: str(value) for word, value in zip(words, truth, strict=True)}
        keys, asked = ([meaning.get(key, key) for key in side] for side in (keys, asked))
    for value, key in zip(values, asked, strict=True):
        if key not in keys and key != BLANK:
            hint = suggestion(value, levels.names[: min(levels.known, 1000)])
            problem = f"No row of {table.origin.name} has {quoted(value)} in {quoted(name)}"
            require(set(asked) & set(keys) or "!=" in condition, f"{problem}, so --where leaves none. {hint}")
            table.ledger.notes.warn(f"{problem}, which --where names. {hint}")
    return np.isin(keys, asked)[levels.codes]
