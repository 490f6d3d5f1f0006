"""Reading the rows that a model is fitted or judged on."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import quoted
from fairctl.base.notes import Notes
from fairctl.models.engine.shapes import Shapes
from fairctl.stats.families import LOGISTIC, Family
from fairctl.tables.columns.encoding import warn_of_surprises
from fairctl.tables.columns.feature_rows import FeatureRows, weighted_rows
from fairctl.tables.columns.labels import classes
from fairctl.tables.columns.numbers import numbers, read_numbers
from fairctl.tables.columns.weights import Weights, read_weights
from fairctl.tables.settings import WeightSettings
from fairctl.tables.table import Table

AMOUNTS = "If it is a count or an amount, give --family poisson, gamma, tweedie or gaussian."


def family_labels(
    table: Table, name: str, positive: object, family: Family, weights: Weights
) -> tuple[Floats, str | None]:
    """The labels as the family fits them, and for classes the value that counts as 1."""
    if family != LOGISTIC:
        return _rates(table, name, family, weights), None
    _refuse_amounts(table, name)
    outcome = classes(table, name, positive)
    return outcome.is_positive * 1.0, outcome.positive


def _rates(table: Table, name: str, family: Family, weights: Weights) -> Floats:
    """The amounts, per unit of exposure if there is any."""
    amounts, exposure = numbers(table, name), weights.exposure
    if exposure is not None and (unexposed := (exposure == 0) & (amounts != 0)).any():
        row = int(unexposed.argmax())
        raise table.error(name, row, f"it is {amounts[row]:g}, with an exposure of 0. Correct or remove the row.")
    wrong = family.impossible(amounts) & (True if weights.mass is None else weights.mass > 0)
    if wrong.any():
        row = int(wrong.argmax())
        cure = "Correct or remove the row, or use --family gaussian."
        if amounts[row] == 0:
            cure = f"Use --family tweedie, or leave such rows out with --where {quoted(f'{name}>0')}."
        raise table.error(
            name, row, f"it is {amounts[row]:g}, and --family {family.name} needs {family.domain}. {cure}"
        )
    return amounts if exposure is None else amounts / np.where(exposure > 0, exposure, 1)


def _refuse_amounts(table: Table, name: str) -> None:
    reading = read_numbers(table, name, table.column(name).slice(0, 10_000))
    distinct = np.unique(reading.values[~np.isnan(reading.values)])
    # One stray value among two is more likely a slip, which `classes` finds by its row.
    if reading.strays is None and (len(distinct) > 3 or distinct.tolist() == [0, 1, 2]):
        row = int((reading.values == distinct[2]).argmax())
        raise table.error(name, row, f"{distinct[2]:g} is a third value, and classes have two. {AMOUNTS}")


def target_weights(table: Table, settings: WeightSettings, notes: Notes) -> Weights:
    """A target need not have the columns that weight the training rows."""
    for name in settings.weight_columns:
        if not table.has(name):
            notes.note(f"The target has no column {quoted(name)}, so it is taken as 1 in every row there.")
    return read_weights(table, settings, optional=True)


def new_rows(shapes: Shapes, table: Table, weights: Weights, notes: Notes) -> FeatureRows:
    """Rows read as shapes that were learned elsewhere expect them."""
    columns = shapes.read(table)
    warn_of_surprises([shapes.surprises(columns)], notes)
    return weighted_rows(columns, weights)
