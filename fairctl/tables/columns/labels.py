"""Label columns: two classes, or an amount."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import listed, quoted, suggestion
from fairctl.tables.columns.categories import BLANK, Categories, categories, level_key
from fairctl.tables.columns.numbers import MISSING, checked, read_numbers, stray_error, truth_values
from fairctl.tables.table import Table

MOST_LEVELS = 1000


@dataclass(frozen=True)
class Classes:
    is_positive: Bools
    positive: str
    known: Bools | None = None


@dataclass(frozen=True)
class Labels:
    values: Bools | Floats
    """Classes as booleans, or amounts as floats. False or 0 where the label is blank."""
    positive: str | None = None
    known: Bools | None = None
    """If some labels are blank, the rows that have one."""


def classes(
    table: Table, name: str, positive: object, *, option: str = "--positive", allow_blank: bool = False
) -> Classes:
    levels = categories(table, name, most=MOST_LEVELS, cure="It must have two.")
    wanted = None if positive is None else level_key(str(positive))
    blank = _blank_levels(levels, wanted) if allow_blank else []
    if not allow_blank:
        _refuse_blanks(table, name, levels)
    keys = {level: level_key(level) for level in levels.names if level not in blank}
    if (truth := truth_values([*keys.values(), wanted or "1"])) is not None:
        *truths, wanted = (str(int(value)) for value in truth)
        keys = dict(zip(keys, truths, strict=True))
    elif len(keys) > 2:
        third = [level for level in np.argsort(-levels.counts, kind="stable") if levels.names[level] in keys][2]
        problem = f"{quoted(levels.names[third])} is a third value, and there must be two."
        raise table.error(name, levels.first_row(third), f"{problem} It holds {listed(keys)}.")
    elif wanted is None:
        raise table.error(name, None, f"it holds {listed(keys)}. Say which counts as 1 with {option}.")
    elif wanted not in keys.values():
        raise table.error(name, None, f"no row has the {option} value {quoted(positive)}. It holds {listed(keys)}.")
    shown = next((level for level, key in keys.items() if key == wanted), wanted)
    known = np.array([level in keys for level in levels.names])[levels.codes] if blank else None
    return Classes(np.array([keys.get(level) == wanted for level in levels.names])[levels.codes], shown, known)


def selected_rows(table: Table, name: str, selected: Sequence[object]) -> Bools:
    """The rows that hold one of these values, among any number of others."""
    levels = categories(table, name, most=MOST_LEVELS, cure="--selected is for decisions or bands. Give --threshold.")
    _refuse_blanks(table, name, levels)
    keys, wanted = list(map(level_key, levels.names)), [level_key(str(value)) for value in selected]
    if (truth := truth_values([*keys, *wanted])) is not None:
        return np.isin(truth[: len(keys)], truth[len(keys) :])[levels.codes]
    for value, key in zip(selected, wanted, strict=True):
        if key not in keys:
            problem = f"no row has the --selected value {quoted(value)}. {suggestion(str(value), levels.names)}"
            raise table.error(name, None, problem)
    return np.isin(keys, wanted)[levels.codes]


def outcomes(table: Table, name: str, positive: object, *, amounts: bool | None, probabilities: bool) -> Bools | Floats:
    """The labels of a table in which every row must have one."""
    return read_labels(table, name, positive, amounts=amounts, probabilities=probabilities).values


def read_labels(
    table: Table, name: str, positive: object, *, amounts: bool | None, probabilities: bool, allow_blank: bool = False
) -> Labels:
    """With `amounts` None, the values decide between classes and amounts where they can."""

    def as_classes() -> Labels:
        found = classes(table, name, positive, allow_blank=allow_blank)
        return Labels(found.is_positive, found.positive, found.known)

    if amounts is False or (positive is not None and not amounts):
        return as_classes()
    column = table.column(name)
    reading = read_numbers(table, name, column)
    if reading.strays is not None:
        if not amounts and len(np.unique(reading.values)) <= 10:
            return as_classes()
        raise stray_error(table, name, column, reading.strays)
    values, known = checked(table, name, reading.values, allow_missing=allow_blank), None
    if allow_blank and np.isnan(values.min()):
        known = ~np.isnan(values)
        values = np.where(known, values, 0.0)
    if amounts:
        return Labels(values, known=known)
    other = (values != 0) & (values != 1)
    if not other.any():
        return Labels(values == 1, "1", known)
    distinct = np.unique(values if known is None else values[known])
    if len(distinct) <= 2:
        problem = "Say which counts as 1 with --positive, or give --task regression if it is an amount."
        raise table.error(name, None, f"it holds {listed(f'{value:g}' for value in distinct)}. {problem}")
    codes_of_classes = probabilities and len(distinct) <= 10 and (distinct == distinct.round()).all()
    if codes_of_classes or len(np.unique(values[other])) == 1:
        row = int(other.argmax())
        problem = "is a third value. Correct it, leave such rows out with --where, or give --task regression"
        raise table.error(name, row, f"{values[row]:g} {problem} if the label is a count or amount.")
    return Labels(values, known=known)


def _refuse_blanks(table: Table, name: str, levels: Categories) -> None:
    if BLANK in levels.names:
        problem = f"the value is missing. Fill it in, or leave such rows out with --where {quoted(name + '!=')}."
        raise table.error(name, levels.first_row(levels.names.index(BLANK)), problem)


def _blank_levels(levels: Categories, positive: str | None) -> list[str]:
    """Blanks, and words such as NA, unless one is needed as the second class, as "none" is beside "claim"."""
    words = [level for level in levels.names if level_key(level) in MISSING and level_key(level) != positive]
    if positive is not None and len(levels.names) - len(words) < 2:
        return [level for level in words if level == BLANK]
    return words
