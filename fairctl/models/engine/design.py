"""The matrix X of a model's inputs, which is never whole in memory. Column 0 is the intercept's."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.base.runner import Runner
from fairctl.models.engine.parts import Coded, Dense, Part, Rows, totals_at
from fairctl.models.engine.terms import Entries, spans_of

BLOCK_ROWS = 1 << 16
TILE_VALUES = 1 << 20
SPARSE_RATIO = 16
"""A dense tile wastes most of its arithmetic, and still wins until a row has this many columns for each entry."""
COSTLY = 5e8
"""XᵀWX only steers a fit. Above this much arithmetic, it is taken in float32 unless it must be `precise`."""
ROUNDING = 2e-7
"""Such a product adds this share to its diagonal, times the root of its size, so that it is nowhere negative."""
JITTER = 1e-3
"""It also varies its lines' weights by this share. Sums of equal numbers round the same way, many times over."""


def even_blocks(length: int) -> list[slice]:
    """Of one size, so that no thread waits for a longer one."""
    return blocks(length, -(-length // -(-length // BLOCK_ROWS)))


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

    @property
    def costly(self) -> bool:
        return len(self) * self.size**2 > COSTLY

    def densified(self) -> "Design":
        """The same, as one matrix. That is quicker for a small table that is passed over hundreds of times."""
        return Design.of_matrix(self.dense()[:, 1:].copy(), self.runner)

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

        list(self.runner.map(add, even_blocks(len(self))))
        return total

    def sums(self, per_row: Floats) -> Floats:
        """Xᵀv."""

        def tallies(rows: slice) -> list[Floats]:
            return [part.tally(per_row[rows], rows) for part in self.parts]

        pieces = self.runner.map(tallies, even_blocks(len(self)))
        totals = next(pieces)
        for piece in pieces:
            for total, more in zip(totals, piece, strict=True):
                total += more
        return np.concatenate(
            [[per_row.sum()], *(part.sums(total) for part, total in zip(self.parts, totals, strict=True))]
        )

    def set_sums(self, rows: Ints, sets: Ints, weights: Floats, count: int) -> Floats:
        """For each of `count` sets, the weighted sum of its rows' lines. A row may be listed in several."""

        def piece(block: slice) -> Entries:
            places, values = self._entries(rows[block], weights[block])
            places += sets[block].astype(np.intp) * self.size
            return Entries(places, values)

        totals = np.zeros(count * self.size)
        for places, values in self.runner.map(piece, blocks(len(rows), self._height(8 * self._per_row))):
            np.add.at(totals, places.ravel(), values.ravel())
        return totals.reshape(count, self.size)

    def gram(self, weights: Floats, *, precise: bool = False) -> Floats:
        """XᵀWX, for weights of 0 or more."""
        roots = np.sqrt(weights)
        return self._squared(lambda rows: self._entries(rows, roots[rows]), len(self), self._per_row, precise)

    def gram_of_gaps(
        self, first: Ints, second: Ints, factors: Floats, weights: Floats, *, precise: bool = False
    ) -> Floats:
        """GᵀWG, where G has a line for each pair of rows: the gap between their lines times their factors."""
        roots = np.sqrt(weights)

        def gaps(pairs: slice) -> Entries:
            one = self._entries(first[pairs], factors[first[pairs]] * roots[pairs])
            other = self._entries(second[pairs], -factors[second[pairs]] * roots[pairs])
            return Entries(np.vstack([one.places, other.places]), np.vstack([one.values, other.values]))

        return self._squared(gaps, len(first), 2 * self._per_row, precise)

    def dense(self, rows: slice = slice(None)) -> Floats:
        """Some lines of X."""
        return self._tile(self._entries(rows, np.ones(len(self))[rows]), np.float64).T

    def _squared(self, entries_of: Callable[[slice], Entries], lines: int, per_line: int, precise: bool) -> Floats:
        """AᵀA, where `entries_of` gives some of the lines of A."""
        sparse = self.size > SPARSE_RATIO * per_line
        # A straight line can be all but constant beside an outlier, and then needs every digit.
        single = self.costly and not precise and not sparse and all(isinstance(part, Coded) for part in self.parts)

        def piece(block: slice) -> Floats:
            entries = entries_of(block)
            if sparse:
                return self._sparse_square(entries)
            if single:
                entries.values[:] *= 1 + JITTER * np.sin(np.arange(entries.lines))
            tile = self._tile(entries, np.float32 if single else np.float64)
            return tile @ tile.T

        total = np.zeros((self.size, self.size))
        for square in self.runner.map(piece, blocks(lines, self._height(4 * per_line if sparse else self.size))):
            total += square
        if single:
            total[np.diag_indices(self.size)] *= 1 + ROUNDING * np.sqrt(max(self.size, 100))
        return total

    def _sparse_square(self, entries: Entries) -> Floats:
        """Each pair of a line's entries is tallied once, and then mirrored."""
        places, values = entries
        half = totals_at(places * (self.size + 1), values * values / 2, self.size**2)
        for one in range(1, len(places)):
            np.add.at(half, (places[one] * self.size + places[:one]).ravel(), (values[one] * values[:one]).ravel())
        half = half.reshape(self.size, self.size)
        return half + half.T

    def _tile(self, entries: Entries, dtype: type[np.floating]) -> Floats:
        """The lines as dense columns, so that each part fills one small stretch of memory."""
        places = entries.places * entries.lines
        places += np.arange(entries.lines)
        return totals_at(places, entries.values, self.size * entries.lines, dtype).reshape(self.size, -1)

    def _entries(self, rows: Rows, factors: Floats) -> Entries:
        """Of some rows' lines, each times its factor."""
        shape = self._per_row, len(factors)
        places, values, filled = np.empty(shape, np.intp), np.empty(shape), 1
        places[0], values[0] = 0, factors
        for part, span in zip(self.parts, self.spans, strict=True):
            own = part.entries(rows)
            start, filled = filled, filled + len(own.places)
            np.add(own.places, span.start, out=places[start:filled])
            np.multiply(own.values, factors, out=values[start:filled])
        return Entries(places, values)

    @cached_property
    def _per_row(self) -> int:
        return 1 + sum(len(part.entries(slice(0, 1)).places) for part in self.parts)

    @staticmethod
    def _height(width: int) -> int:
        return max(2048, TILE_VALUES // width)
