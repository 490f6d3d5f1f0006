"""Each term's columns of the matrix X, in a form that a fit can pass over quickly."""

from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Floats, Ints, code_type
from fairctl.models.engine.terms import Curve, Entries, Line, Product, Shape, Steps
from fairctl.tables.columns.features import Columns

EXACT_ROWS = 1 << 16
EXACT_VALUES = 1 << 13
GRID = 64
"""With more rows or distinct values than those, a fit rounds a number to this many steps between two knots. Scoring
never does."""
PRODUCT_GRID = 16
Rows = slice | Ints


def totals_at(places: Ints, values: Floats, count: int, dtype: type[np.floating] = np.float64) -> Floats:
    """As np.bincount, which is slower and gives only float64."""
    totals = np.zeros(count, dtype)
    np.add.at(totals, places.ravel(), values.astype(dtype, copy=False).ravel())
    return totals


@dataclass(frozen=True)
class Coded:
    """Columns in which a row's line depends only on its code. A product is then one look-up, or one tally."""

    codes: Ints
    by_code: Entries
    width: int

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> "Coded":
        return replace(self, codes=self.codes[rows])

    def entries(self, rows: Rows) -> Entries:
        return self.by_code.take(self.codes[rows])

    def prepared(self, own: Floats) -> Floats:
        return self.by_code.times(own)

    def times(self, prepared: Floats, rows: slice) -> Floats:
        return prepared.take(self.codes[rows], mode="wrap")

    def tally(self, per_row: Floats, rows: slice) -> Floats:
        return totals_at(self.codes[rows], per_row, self.by_code.lines)

    def sums(self, tallied: Floats) -> Floats:
        return totals_at(self.by_code.places, self.by_code.values * tallied, self.width)


@dataclass(frozen=True)
class Dense:
    """Columns that are kept as they are."""

    matrix: Floats

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def take(self, rows: Rows) -> "Dense":
        return Dense(self.matrix[rows])

    def entries(self, rows: Rows) -> Entries:
        values = self.matrix[rows].T
        return Entries(np.broadcast_to(np.arange(self.width)[:, None], values.shape), values)

    def prepared(self, own: Floats) -> Floats:
        return own

    def times(self, prepared: Floats, rows: slice) -> Floats:
        return self.matrix[rows, 0] * prepared[0] if self.width == 1 else self.matrix[rows] @ prepared

    def tally(self, per_row: Floats, rows: slice) -> Floats:
        return per_row @ self.matrix[rows]

    def sums(self, tallied: Floats) -> Floats:
        return tallied


Part = Coded | Dense


def part_of(term: Shape, columns: Columns) -> Part:
    if isinstance(term, Line):
        return Dense(term.encode(term.numbers(columns)))
    return _product(term, columns) if isinstance(term, Product) else _coded(term, columns, GRID)


def _coded(term: Curve | Steps, columns: Columns, grid: int) -> Coded:
    if isinstance(term, Steps):
        return Coded(term.places(term.categories(columns)), term.entries_by_cell(), term.width)
    values = term.numbers(columns)
    if len(values) <= EXACT_ROWS:
        distinct, codes = np.unique(values, return_inverse=True)
        if len(distinct) <= EXACT_VALUES:
            return Coded(codes, term.entries_at(term.positions(distinct)), term.width)
    steps = np.append(np.arange((len(term.knots) - 1) * grid + 1) / grid, [np.nan] * term.indicator)
    found = term.positions(values)
    found *= grid
    found += 0.5
    # fmin gives a missing value the last code.
    rounded = np.fmin(found, len(steps) - 1, out=found).astype(code_type(len(steps)))
    return Coded(rounded, term.entries_at(steps), term.width)


def _product(term: Product, columns: Columns) -> Coded:
    first, second = (_coded(margin, columns, PRODUCT_GRID) for margin in (term.first, term.second))
    count = second.by_code.lines
    codes = first.codes.astype(np.intp) * count + second.codes
    if first.by_code.lines * count <= len(codes):
        pairs = np.arange(first.by_code.lines * count)
    else:
        pairs, codes = np.unique(codes, return_inverse=True)
    one, other = np.divmod(pairs, count)
    entries = term.crossed(first.by_code.take(one), second.by_code.take(other))
    return Coded(codes.astype(code_type(len(pairs))), entries, term.width)
