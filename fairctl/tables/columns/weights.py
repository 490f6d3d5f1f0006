"""Weights, counts and exposure. All three weight a mean, and each means something else for an interval."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, pick
from fairctl.base.errors import quoted, require
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.settings import WeightSettings
from fairctl.tables.table import Table


@dataclass(frozen=True)
class Weights:
    """Each is None if it was not given."""

    sampling: Floats | None = None
    """--weight: only their ratios matter, and a row is still one observation."""
    counts: Floats | None = None
    """--count: whole numbers. Every result is that of the row repeated so many times."""
    exposure: Floats | None = None
    """--exposure: the score is a rate per unit of this, and the label is a total over it."""

    @cached_property
    def people(self) -> Floats | None:
        """How much of the population a row stands for: sampling weight times count."""
        return _product(self.sampling, self.counts)

    @cached_property
    def mass(self) -> Floats | None:
        """A row's weight in a mean, a distribution or a fit: all three multiplied."""
        return _product(self.people, self.exposure)

    def take(self, rows: Any) -> "Weights":
        return Weights(pick(self.sampling, rows), pick(self.counts, rows), pick(self.exposure, rows))


def read_weights(table: Table, settings: WeightSettings, *, optional: bool = False, batch: bool = False) -> Weights:
    """With `optional`, a column that the table lacks is left out. A `batch` may have no weight at all."""
    columns: dict[str, str] = {}
    # A column that is given twice counts once, in the role that says most about it.
    for role, name in (("exposure", settings.exposure), ("count", settings.count), ("weight", settings.weight)):
        if name is None or (optional and not table.has(name)):
            continue
        first = columns.setdefault(table.resolve(name), role)
        if first != role:
            table.ledger.notes.note(f"{quoted(name)} is both --{first} and --{role}. It counts once, as the {first}.")
    found = {role: _amounts(table, name, role, batch=batch) for name, role in columns.items()}
    weights = Weights(found.get("weight"), found.get("count"), found.get("exposure"))
    require(
        batch or weights.mass is None or weights.mass.any(),
        f"In every row of {table.origin.name}, the {' or the '.join(found)} is 0.",
    )
    return weights


def _amounts(table: Table, name: str, role: str, *, batch: bool) -> Floats:
    values = numbers(table, name)
    if values.min() < 0:
        row = int((values < 0).argmax())
        raise table.error(name, row, f"the {role} {values[row]:g} is negative. It must be 0 or more.")
    if role == "count" and (broken := values != np.rint(values)).any():
        row = int(broken.argmax())
        raise table.error(name, row, f"the count {values[row]:g} is not a whole number. For weights, use --weight.")
    if not batch and not values.any():
        raise table.error(name, None, f"every {role} is 0.")
    return values


def _product(*factors: Floats | None) -> Floats | None:
    given = [factor for factor in factors if factor is not None]
    return reduce(np.multiply, given) if given else None
