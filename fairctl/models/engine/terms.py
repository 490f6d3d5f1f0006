"""The kinds of term h in an additive model.

A term has cells, and an effect in each: a number's knots and then its missing value, or a category's levels and then
any other level. `effects` gives them from the term's own coefficients, and they are all that scoring needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import require
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_kinds import CategoryFeature, KnottedFeature, NumberFeature
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import group_label
from fairctl.tables.columns.knots import interpolated, positions

MISSING, OTHER = "(missing)", "(other)"


class Entries(NamedTuple):
    """Some lines of a sparse matrix. Each array has a row for each entry of a line, and a column for each line."""

    places: Ints
    values: Floats

    @property
    def lines(self) -> int:
        return self.places.shape[1]

    def take(self, lines: Ints) -> "Entries":
        return Entries(self.places.take(lines, axis=1), self.values.take(lines, axis=1))

    def times(self, own: Floats) -> Floats:
        return np.asarray(sum(own.take(places) * values for places, values in zip(*self, strict=True)))


def spans_of(widths: Sequence[int]) -> list[slice]:
    """Where each of some runs of coefficients lies in θ, after the intercept."""
    ends = (1 + np.cumsum(widths, dtype=int)).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]


class _OneColumn:
    column: str

    @property
    def name(self) -> str:
        return self.column

    def numbers(self, columns: Columns) -> Floats:
        values = columns[self.column]
        assert not isinstance(values, Categories)
        return values


class Line(_OneColumn, NumberFeature):
    """A straight line, which goes on beyond the training range."""

    @property
    def width(self) -> int:
        return 1 + self.indicator

    @property
    def cells(self) -> list[float | str]:
        return [self.low, self.high, MISSING]

    def effects(self, own: Floats) -> Floats:
        return self.contribution({self.column: np.array([self.low, self.high, np.nan])}, own)

    def contribution(self, columns: Columns, own: Floats) -> Floats:
        encoded = self.encode(self.numbers(columns))
        return own[0] * encoded[:, 0] + own[1] * encoded[:, 1] if self.indicator else own[0] * encoded[:, 0]


class Curve(_OneColumn, KnottedFeature):
    """Straight between knots, and flat beyond the ends."""

    @property
    def width(self) -> int:
        return len(self.knots) + self.indicator

    @property
    def labels(self) -> list[str]:
        missing = [f"{self.column} is missing"] * self.indicator
        return [*(f"{self.column} at {knot:.6g}" for knot in self.knots), *missing]

    @property
    def cells(self) -> list[float | str]:
        return [*self.knots, MISSING]

    def effects(self, own: Floats) -> Floats:
        return own if self.indicator else np.append(own, np.interp(self.median, self.knots, own))

    def contribution(self, columns: Columns, own: Floats) -> Floats:
        values, effects = self.numbers(columns), self.effects(own)
        found = interpolated(values, np.array(self.knots), effects[:-1])
        found[np.isnan(values)] = effects[-1]
        return found

    def entries(self, columns: Columns) -> Entries:
        return self.entries_at(self.positions(self.numbers(columns)))

    def positions(self, values: Floats) -> Floats:
        """How far along the knots each value lies. NaN is left only if missing values have a cell."""
        found = positions(values, np.array(self.knots))
        if not self.indicator:
            found[np.isnan(found)] = positions(np.array([self.median]), np.array(self.knots))[0]
        return found

    def entries_at(self, found: Floats) -> Entries:
        missing, count = np.isnan(found), len(self.knots)
        lower = np.where(missing, count - 1, np.minimum(found, max(0, count - 2))).astype(np.intp)
        upper_share = np.where(missing, 1.0, found - lower)
        return Entries(np.array([lower, lower + 1]), np.array([1 - upper_share, upper_share]))


class Steps(_OneColumn, CategoryFeature):
    """One value for each level."""

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def cells(self) -> list[float | str]:
        return [*map(group_label, self.levels), OTHER]

    def effects(self, own: Floats) -> Floats:
        return self.entries_by_cell().times(own)

    def contribution(self, columns: Columns, own: Floats) -> Floats:
        values = self.categories(columns)
        return self.effects(own)[values.positions_in(self.levels)].take(values.codes, mode="wrap")

    def entries(self, columns: Columns) -> Entries:
        return self.entries_by_cell().take(self.places(self.categories(columns)))

    def entries_by_cell(self) -> Entries:
        cells = np.arange(len(self.levels) + 1)[None]
        values = self.patterns().T if self.width == 1 else (cells < self.width) * 1.0
        return Entries(np.minimum(cells, self.width - 1), values)

    def categories(self, columns: Columns) -> Categories:
        values = columns[self.column]
        assert isinstance(values, Categories)
        return values


@dataclass(frozen=True, kw_only=True)
class Product:
    """An interaction: a value for each pair of two features' coarse cells."""

    kind: Literal["product"] = "product"
    first: Curve | Steps
    second: Curve | Steps

    def __post_init__(self) -> None:
        require(self.first.column != self.second.column, "an interaction needs two features")

    @property
    def name(self) -> str:
        return f"{self.first.column} × {self.second.column}"

    @property
    def width(self) -> int:
        return self.first.width * self.second.width

    @property
    def labels(self) -> list[str]:
        return [f"{one} × {other}" for one in self.first.labels for other in self.second.labels]

    def effects(self, own: Floats) -> Floats:
        """One line for each of the first feature's cells."""
        across = np.array([self.second.effects(line) for line in own.reshape(self.first.width, -1)])
        return np.array([self.first.effects(column) for column in across.T]).T

    def contribution(self, columns: Columns, own: Floats) -> Floats:
        return self.crossed(self.first.entries(columns), self.second.entries(columns)).times(own)

    def crossed(self, first: Entries, second: Entries) -> Entries:
        places = first.places[:, None] * self.second.width + second.places
        values = first.values[:, None] * second.values
        return Entries(places.reshape(-1, first.lines), values.reshape(-1, first.lines))


Shape = Line | Curve | Steps | Product
