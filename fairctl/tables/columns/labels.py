"""Label columns: two classes, or an amount."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import listed, quoted
from fairctl.tables.columns.categories import BLANK, categories, level_key
from fairctl.tables.columns.numbers import checked, read_numbers, stray_error, truth_values
from fairctl.tables.table import Table


@dataclass(frozen=True)
class Classes:
    is_positive: Bools
    positive: str


def classes(table: Table, name: str, positive: object, *, option: str = "--positive") -> Classes:
    levels = categories(table, name, most=1000, cure="It must have two.")
    if BLANK in levels.names:
        problem = "the value is missing. Fill it in or remove the row."
        raise table.error(name, levels.first_row(levels.names.index(BLANK)), problem)
    keys = [level_key(level) for level in levels.names]
    wanted = None if positive is None else level_key(str(positive))
    if (truth := truth_values([*keys, wanted or "1"])) is not None:
        *keys, wanted = (str(int(value)) for value in truth)
    elif len(keys) > 2:
        third = int(np.argsort(-levels.counts, kind="stable")[2])
        problem = f"{quoted(levels.names[third])} is a third value, and there must be two."
        raise table.error(name, levels.first_row(third), f"{problem} It holds {listed(levels.names)}.")
    elif wanted is None:
        raise table.error(name, None, f"it holds {listed(levels.names)}. Say which counts as 1 with {option}.")
    elif wanted not in keys:
        problem = f"no row has the {option} value {quoted(positive)}. It holds {listed(levels.names)}."
        raise table.error(name, None, problem)
    shown = levels.names[keys.index(wanted)] if wanted in keys else wanted
    return Classes(np.array([key == wanted for key in keys])[levels.codes], shown)


def outcomes(table: Table, name: str, positive: object, *, amounts: bool | None, probabilities: bool) -> Bools | Floats:
    """Classes as booleans, or amounts as floats. With `amounts` None, the values decide where they can."""
    if amounts is False or (positive is not None and not amounts):
        return classes(table, name, positive).is_positive
    column = table.column(name)
    reading = read_numbers(table, name, column)
    if reading.strays is not None:
        if not amounts and len(np.unique(reading.values)) <= 10:
            return classes(table, name, None).is_positive
        raise stray_error(table, name, column, reading.strays)
    values = checked(table, name, reading.values, allow_missing=False)
    if amounts:
        return values
    other = (values != 0) & (values != 1)
    if not other.any():
        return values == 1
    distinct = np.unique(values)
    if len(distinct) <= 2:
        problem = "Say which counts as 1 with --positive, or give --task regression if it is an amount."
        raise table.error(name, None, f"it holds {listed(f'{value:g}' for value in distinct)}. {problem}")
    codes_of_classes = probabilities and len(distinct) <= 10 and (distinct == distinct.round()).all()
    if codes_of_classes or len(np.unique(values[other])) == 1:
        row = int(other.argmax())
        problem = "is a third value. Correct it, or give --task regression if the label is a count or amount."
        raise table.error(name, row, f"{values[row]:g} {problem}")
    return values
