"""The kinds of term h in an additive model.

A term has cells, and an effect in each: a number's knots and then its missing value, or a category's levels and then
any other level. `effects` gives them from the term's own coefficients, and they are all that scoring needs.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairctl.base.arrays import Floats, Ints, code_type
from fairctl.base.errors import require
from fairctl.models.engine.design import Coded, Dense
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_kinds import CategoryFeature, KnottedFeature, NumberFeature
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import group_label
from fairctl.tables.columns.knots import interpolated, positions

EXACT_ROWS = 1 << 16
GRID = 64
"""A fit on more rows than EXACT_ROWS rounds each number to this many steps between two knots. Scoring never does."""
PRODUCT_GRID = 16
MISSING, OTHER = "(missing)", "(other)"


class _OneColumn:
    column: str

    @property
    def name(self) -> str:
        return self.column

    def _numbers(self, columns: Columns) -> Floats:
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
        encoded = self.encode(self._numbers(columns))
        return own[0] * encoded[:, 0] + own[1] * encoded[:, 1] if self.indicator else own[0] * encoded[:, 0]

    def part(self, columns: Columns) -> Dense:
        return Dense(self.encode(self._numbers(columns)))

    def wiggle(self) -> Floats:
        return np.eye(self.width)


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
        values, effects = self._numbers(columns), self.effects(own)
        found = interpolated(values, np.array(self.knots), effects[:-1])
        found[np.isnan(values)] = effects[-1]
        return found

    def entries(self, columns: Columns) -> tuple[Ints, Floats]:
        return self._entries_at(self._positions(self._numbers(columns)))

    def part(self, columns: Columns, grid: int = GRID) -> Coded:
        values = self._numbers(columns)
        if len(values) <= EXACT_ROWS:
            distinct, codes = np.unique(values, return_inverse=True)
            return Coded(codes, *self._entries_at(self._positions(distinct)), self.width)
        steps = np.append(np.arange((len(self.knots) - 1) * grid + 1) / grid, [np.nan] * self.indicator)
        found = self._positions(values)
        found *= grid
        found += 0.5
        rounded = np.fmin(found, len(steps) - 1, out=found).astype(code_type(len(steps)))
        return Coded(rounded, *self._entries_at(steps), self.width)

    def wiggle(self) -> Floats:
        """The squared steps. The mean is held at 0 too, which the intercept makes up for at no cost."""
        count = len(self.knots)
        steps = np.diff(np.eye(count, self.width), axis=0)
        matrix = steps.T @ steps
        matrix[:count, :count] += 1 / count**2
        # A missing value may lie as far from the mean as the whole curve wanders.
        matrix[count:, count:] = 1 / count
        return matrix

    def _positions(self, values: Floats) -> Floats:
        found = positions(values, np.array(self.knots))
        if not self.indicator:
            found[np.isnan(found)] = positions(np.array([self.median]), np.array(self.knots))[0]
        return found

    def _entries_at(self, found: Floats) -> tuple[Ints, Floats]:
        missing, count = np.isnan(found), len(self.knots)
        lower = np.where(missing, count - 1, np.minimum(found, max(0, count - 2))).astype(np.intp)
        upper_share = np.where(missing, 1.0, found - lower)
        return np.column_stack([lower, lower + 1]), np.column_stack([1 - upper_share, upper_share])


class Steps(_OneColumn, CategoryFeature):
    """One value for each level."""

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def cells(self) -> list[float | str]:
        return [*map(group_label, self.levels), OTHER]

    def effects(self, own: Floats) -> Floats:
        places, values = self._by_cell()
        return own[places[:, 0]] * values[:, 0]

    def contribution(self, columns: Columns, own: Floats) -> Floats:
        values = self._categories(columns)
        return self.effects(own)[values.positions_in(self.levels)].take(values.codes)

    def entries(self, columns: Columns) -> tuple[Ints, Floats]:
        return self.part(columns).entries(slice(None))

    def part(self, columns: Columns, grid: int = GRID) -> Coded:
        return Coded(self.places(self._categories(columns)), *self._by_cell(), self.width)

    def wiggle(self) -> Floats:
        return np.eye(self.width)

    def _by_cell(self) -> tuple[Ints, Floats]:
        cells = np.arange(len(self.levels) + 1)[:, None]
        return np.minimum(cells, self.width - 1), self.patterns() if self.width == 1 else (cells < self.width) * 1.0

    def _categories(self, columns: Columns) -> Categories:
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
        places, values = self._crossed(self.first.entries(columns), self.second.entries(columns))
        return np.asarray(sum(own[place] * value for place, value in zip(places.T, values.T, strict=True)))

    def part(self, columns: Columns) -> Coded:
        first, second = (margin.part(columns, PRODUCT_GRID) for margin in (self.first, self.second))
        count = len(second.places)
        codes = first.codes.astype(np.intp) * count + second.codes
        if len(first.places) * count <= len(codes):
            pairs = np.arange(len(first.places) * count)
        else:
            pairs, codes = np.unique(codes, return_inverse=True)
        one, other = np.divmod(pairs, count)
        entries = self._crossed((first.places[one], first.values[one]), (second.places[other], second.values[other]))
        return Coded(codes.astype(code_type(len(pairs))), *entries, self.width)

    def wiggle(self) -> Floats:
        return np.eye(self.width)

    def _crossed(self, first: tuple[Ints, Floats], second: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
        places = first[0][:, :, None] * self.second.width + second[0][:, None, :]
        values = first[1][:, :, None] * second[1][:, None, :]
        return places.reshape(len(places), -1), values.reshape(len(places), -1)


Shape = Line | Curve | Steps | Product
