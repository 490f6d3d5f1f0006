"""The matrix X of a model's inputs, which is never whole in memory. Column 0 is the intercept's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.base.runner import Runner

BLOCK_ROWS = 1 << 16
TILE_VALUES = 1 << 20
CACHED_VALUES = 1 << 17
"""Setting the parts' entries side by side is slow once they outgrow the processor's cache."""
SPARSE_RATIO = 16
"""A dense tile wastes most of its arithmetic, and still wins until a row has this many columns for each entry."""
SPARSE_WORK = 5e8
"""Less arithmetic than this is done before SciPy would be imported."""
Rows = slice | Ints


def _totals(codes: Ints, values: Floats, count: int) -> Floats:
    totals = np.zeros(count)
    np.add.at(totals, codes.ravel(), values.ravel())
    return totals


@dataclass(frozen=True)
class Coded:
    """Columns in which a row's line depends only on its code. A product is then one look-up, or one tally."""

    codes: Ints
    places: Ints
    """For each code, the few columns in which it may be other than 0. No column comes twice."""
    values: Floats
    width: int

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> "Coded":
        return replace(self, codes=self.codes[rows])

    def entries(self, rows: Rows) -> tuple[Ints, Floats]:
        codes = self.codes[rows]
        return self.places.take(codes, axis=0), self.values.take(codes, axis=0)

    def prepared(self, own: Floats) -> Floats:
        return np.einsum("ij,ij->i", self.values, own[self.places])

    def times(self, prepared: Floats, rows: slice) -> Floats:
        return prepared.take(self.codes[rows], mode="wrap")

    def tally(self, per_row: Floats, rows: slice) -> Floats:
        return _totals(self.codes[rows], per_row, len(self.places))

    def sums(self, tallied: Floats) -> Floats:
        return _totals(self.places, self.values * tallied[:, None], self.width)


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

    def entries(self, rows: Rows) -> tuple[Ints, Floats]:
        values = self.matrix[rows]
        return np.broadcast_to(np.arange(self.width), values.shape), values

    def prepared(self, own: Floats) -> Floats:
        return own

    def times(self, prepared: Floats, rows: slice) -> Floats:
        return self.matrix[rows, 0] * prepared[0] if self.width == 1 else self.matrix[rows] @ prepared

    def tally(self, per_row: Floats, rows: slice) -> Floats:
        return per_row @ self.matrix[rows]

    def sums(self, tallied: Floats) -> Floats:
        return tallied


Part = Coded | Dense


def spans_of(widths: Sequence[int]) -> list[slice]:
    """Where each of some runs of coefficients lies in θ, after the intercept."""
    ends = (1 + np.cumsum(widths, dtype=int)).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]


class Design:
    def __init__(self, parts: Sequence[Part], runner: Runner) -> None:
        self.parts, self.runner = parts, runner
        self.spans = spans_of([part.width for part in parts])
        self.size: int = self.spans[-1].stop

    @classmethod
    def of_matrix(cls, matrix: Floats, runner: Runner) -> "Design":
        return cls([Dense(matrix)], runner)

    def __len__(self) -> int:
        return len(self.parts[0])

    def densified(self) -> "Design":
        """The same, as one matrix. That is quicker for a small table that is passed over hundreds of times."""
        return Design.of_matrix(self.dense(np.ones(len(self)))[:, 1:].copy(), self.runner)

    def take(self, rows: Rows) -> "Design":
        return Design([part.take(rows) for part in self.parts], self.runner)

    def times(self, theta: Floats) -> Floats:
        """Xθ."""
        prepared = [part.prepared(theta[span]) for part, span in zip(self.parts, self.spans, strict=True)]
        total = np.full(len(self), theta[0])

        def add(rows: slice) -> None:
            own = total[rows]
            for part, table in zip(self.parts, prepared, strict=True):
                own += part.times(table, rows)

        list(self.runner.map(add, blocks(len(self), BLOCK_ROWS)))
        return total

    def sums(self, per_row: Floats) -> Floats:
        """Xᵀv."""

        def tallies(rows: slice) -> list[Floats]:
            return [part.tally(per_row[rows], rows) for part in self.parts]

        pieces = self.runner.map(tallies, blocks(len(self), BLOCK_ROWS))
        totals = next(pieces)
        for piece in pieces:
            for total, more in zip(totals, piece, strict=True):
                total += more
        return np.concatenate(
            [[per_row.sum()], *(part.sums(total) for part, total in zip(self.parts, totals, strict=True))]
        )

    def set_sums(self, rows: Ints, sets: Ints, weights: Floats, count: int) -> Floats:
        """For each of `count` sets, the weighted sum of its rows' lines. A row may be listed in several."""

        def piece(block: slice) -> Floats:
            places, values = self._entries(rows[block])
            places += sets[block, None].astype(np.intp) * self.size
            values *= weights[block, None]
            return _totals(places, values, count * self.size)

        pieces = self.runner.map(piece, blocks(len(rows), max(256, TILE_VALUES // self._per_row)))
        return sum(pieces, np.zeros(count * self.size)).reshape(count, self.size)

    def gram(self, weights: Floats) -> Floats:
        """XᵀWX, for weights of 0 or more."""
        roots = np.sqrt(weights)
        sparse = self.size > SPARSE_RATIO * self._per_row and len(self) * self.size**2 > SPARSE_WORK

        def piece(rows: slice) -> Floats:
            if sparse:
                lines = self.take(rows).sparse(roots[rows])
                return (lines.T @ lines).toarray()
            tile = self.dense(roots[rows], rows)
            return tile.T @ tile

        height = BLOCK_ROWS if sparse else max(2048, TILE_VALUES // self.size)
        return sum(self.runner.map(piece, blocks(len(self), height)), np.zeros((self.size, self.size)))

    def dense(self, factors: Floats, rows: Rows = slice(None)) -> Floats:
        """Some lines of X, each times its factor. They are stored by column, so each part fills one small stretch."""
        count = len(factors)
        columns, lines = np.zeros((self.size, count)), np.arange(count)
        columns[0] = factors
        for part, span in zip(self.parts, self.spans, strict=True):
            own, (places, values) = columns[span].ravel(), part.entries(rows)
            for place, value in zip(places.T, values.T, strict=True):
                own[place * count + lines] = value * factors
        return columns.T

    def sparse(self, factors: Floats) -> Any:
        """Every line of X times its factor, as a SciPy array."""
        from scipy.sparse import csr_array

        shape = len(self), self._per_row
        places, values = np.empty(shape, np.int32), np.empty(shape)
        for rows in blocks(len(self), max(256, CACHED_VALUES // self._per_row)):
            places[rows], values[rows] = self._entries(rows)
        values *= factors[:, None]
        starts = np.arange(len(self) + 1, dtype=np.int32) * self._per_row
        return csr_array((values.ravel(), places.ravel(), starts), shape=(len(self), self.size))

    @cached_property
    def _per_row(self) -> int:
        return self._entries(slice(0, 1))[0].shape[1]

    def _entries(self, rows: Rows) -> tuple[Ints, Floats]:
        pieces = [part.entries(rows) for part in self.parts]
        count, widths = len(pieces[0][1]), [values.shape[1] for _, values in pieces]
        places = np.hstack([np.zeros((count, 1), np.intp), *(places for places, _ in pieces)])
        places[:, 1:] += np.repeat([span.start for span in self.spans], widths)
        return places, np.hstack([np.ones((count, 1)), *(values for _, values in pieces)])
