"""Sensitive attributes: which group each row is in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import code_type
from fairctl.base.errors import InputError, quoted, require
from fairctl.tables.columns.categories import BLANK, Categories, categories
from fairctl.tables.columns.unknown import known_numbers, without_unknown
from fairctl.tables.table import Table, name_key

UNKNOWN = "(unknown)"
JOIN = "*"


@dataclass(frozen=True)
class Attribute:
    column: str
    cuts: list[float] = field(default_factory=list)
    """Where a number is cut into bands. A value on a cut belongs to the band above."""

    def __post_init__(self) -> None:
        require(
            all(map(math.isfinite, self.cuts)) and all(low < high for low, high in pairwise(self.cuts)),
            f"The cuts for {quoted(self.column)} must be rising numbers, as in age:25:60.",
        )

    @classmethod
    def parse(cls, spec: str) -> "Attribute":
        parts = spec.split(":")
        cuts: list[float] = []
        while len(parts) > 1:
            try:
                cuts.insert(0, float(parts[-1]))
            except ValueError:
                break
            parts.pop()
        return cls(":".join(parts).strip(), cuts)

    def band_names(self) -> list[str]:
        cuts = [f"{cut:.15g}" for cut in self.cuts]
        middle = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]}", *middle, f"{cuts[-1]} and over"]

    def read(self, table: Table) -> Categories:
        """The groups that are present in the table. Words for "not known" join the blanks."""
        if not self.cuts:
            cure = f"Is it an identifier? If it is a number, cut it into bands, as in {self.column}:25:60."
            return without_unknown(table, self.column, categories(table, self.column, most=limits.GROUPS, cure=cure))
        values = known_numbers(table, self.column)
        names = [*self.band_names(), BLANK]
        bands = np.searchsorted(self.cuts, values, side="right").astype(code_type(len(names)))
        bands[np.isnan(values)] = len(names) - 1
        return Categories(names, bands).compacted()


def parse_attributes(specs: Sequence[str]) -> list[Attribute]:
    attributes = [Attribute.parse(spec) for spec in specs]
    require(
        len(attributes) <= limits.ATTRIBUTES,
        f"--sensitive names {len(attributes)} attributes, and the limit is {limits.ATTRIBUTES}. "
        "Split them over several runs.",
    )
    keys = [name_key(attribute.column) for attribute in attributes]
    for key in keys:
        if keys.count(key) > 1:
            raise InputError(f"--sensitive names {quoted(key)} twice.")
    return attributes


def read_attributes(table: Table, attributes: Sequence[Attribute]) -> dict[str, Categories]:
    """Each attribute's groups, under the table's own spelling of its column."""
    return {table.resolve(attribute.column).strip(): attribute.read(table) for attribute in attributes}


def group_label(name: str) -> str:
    # A group that is really called "(unknown)" must not be taken for the blank rows.
    return {BLANK: UNKNOWN, UNKNOWN: f'"{UNKNOWN}"'}.get(name, name)


def joined(names: Sequence[str]) -> str:
    """The name of a cell of an intersection."""
    return JOIN.join(f"({name})" if JOIN in name else name for name in names)
