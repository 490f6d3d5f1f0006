"""The pair kernel: distances between points, one bounded tile at a time.

Squared distances come from one matrix product, with the norms folded in as two more columns:

    |x - y|² = [-2x, |x|², 1] · [y, 1, |y|²]

That formula cancels when x is near y, and the square root magnifies the loss. So pairs that are close
enough to move exp(-δ·distance) by more than TOLERANCE are recomputed from their float64 differences.
Tiles are float32 unless the similarities would underflow, or so many pairs are close that float64 is faster.

The last `coded` columns hold the codes of categories with many levels. Two rows that differ in one are 2 further
apart in squared distance, as they would be with a column per level.
"""

from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks, code_type

TOLERANCE = 5e-5
STRIP_VALUES = 1 << 21
SEARCHED_COLUMNS = 1024
# Below this, exp gives subnormal float32 numbers, which are slow to multiply.
LEAST_EXPONENT = -80.0


class Kernel:
    def __init__(
        self,
        coordinates: Floats,
        delta: float,
        dtype: type[np.floating[Any]] | None = None,
        *,
        shifted: bool = False,
        coded: int = 0,
    ) -> None:
        """`shifted` promises that only `closeness` will be used, which cannot underflow."""
        self._coordinates, self._coded = coordinates, coded
        self.delta = delta
        self.size, width = len(coordinates), coordinates.shape[1] - coded
        positions, codes = coordinates[:, :width], coordinates[:, width:]
        self._codes = codes.T.astype(code_type(int(codes.max(initial=0))), order="C")
        centre = positions.mean(axis=0)
        pieces = blocks(self.size, 4096)
        self._norms = np.concatenate([_squared_lengths(positions[piece] - centre) for piece in pieces])
        self._steepest = delta * np.sqrt(4 * self._norms.max() + 2 * coded)
        self.may_underflow = bool(self._steepest > -LEAST_EXPONENT)
        self.dtype = dtype or (np.float32 if self._suits_float32(shifted) else np.float64)
        self._right = np.ones((self.size, width + 2), dtype=self.dtype)
        for piece in pieces:
            self._right[piece, :width] = positions[piece] - centre
        self._right[:, -1] = self._norms

    def distances(self, rows: slice | Ints, columns: slice = slice(0, None)) -> Floats:
        """A tile of distances. A point is infinitely far from itself."""
        tile = self.squared_distances(rows, columns)
        return np.sqrt(tile, out=tile)

    def squared_distances(self, rows: slice | Ints, columns: slice | Ints) -> Floats:
        tile = self._product(self._left(rows), rows, columns)
        close = self._close_below(self._norms[rows].max(), self.dtype)
        if tile.min() < close:
            within, across = np.divmod(np.flatnonzero(tile < close), tile.shape[1])
            first, second = _positions(rows, within), _positions(columns, across)
            tile[within, across] = np.where(first == second, np.inf, self.squares(first, second))
        return tile

    def earlier_within(self, rows: slice, reaches: Floats) -> tuple[Ints, Ints, Floats]:
        """Each of `rows` with the earlier points whose squared distance is under its reach, and those squares."""
        close = self._close_below(max(self._norms[rows].max(), reaches.max()), self.dtype)
        # With its reach taken off inside the product, a pair's test is only a sign.
        margins = np.maximum(reaches, 2 * close).astype(self.dtype)
        left, found = self._left(rows), []
        left[:, -2] -= margins
        for columns in blocks(rows.stop, SEARCHED_COLUMNS):
            tile = self._product(left, rows, columns)
            places = np.flatnonzero(tile < 0)
            lines = places // tile.shape[1]
            found.append((lines, places - lines * tile.shape[1] + columns.start, tile.take(places)))
        lines, second, squares = map(np.concatenate, zip(*found, strict=True))
        first = lines + rows.start
        squares += margins.take(lines)
        coarse = np.flatnonzero(squares < close)
        squares[coarse] = self.squares(first[coarse], second[coarse])
        kept = (second < first) & (squares < reaches.take(lines))
        return first[kept], second[kept], squares[kept]

    def squares(self, first: Ints, second: Ints) -> Floats:
        return exact_squares(self._coordinates, first, second, self._coded)

    def similarities(self, rows: slice, columns: slice) -> Floats:
        """A tile of K = exp(-δ·distance), with zeros on the diagonal."""
        tile = self.distances(rows, columns)
        tile *= -self.delta
        return np.exp(tile, out=tile)

    def closeness(self, anchors: Ints, distances: Floats, *, coarse: bool = False) -> tuple[Floats, Floats]:
        """Turn a strip into K over each line's greatest K, which cannot underflow. Also the least distances.

        After that shift float32 is precise enough for a `coarse` result, and its exp is several times faster.
        """
        nearest = distances.min(axis=1)
        distances -= nearest[:, None]
        distances = distances.astype(np.float32, copy=False) if coarse else distances
        distances *= -self.delta
        if self.may_underflow:
            np.maximum(distances, LEAST_EXPONENT, out=distances)
        np.exp(distances, out=distances)
        distances[np.arange(len(anchors)), anchors] = 0
        return distances, nearest

    def strips(self, anchors: Ints) -> list[slice]:
        """Slices of `anchors`, each small enough to compare with every point at once."""
        return blocks(len(anchors), min(256, max(8, STRIP_VALUES // self.size)))

    def _left(self, rows: slice | Ints) -> Floats:
        right = self._right[rows]
        left = np.multiply(right, -2)
        left[:, -2], left[:, -1] = right[:, -1], 1
        return left

    def _product(self, left: Floats, rows: slice | Ints, columns: slice | Ints) -> Floats:
        tile = left @ self._right[columns].T
        if self._coded:
            tile += self._squares_of_codes(rows, columns)
        return tile

    def _squares_of_codes(self, rows: slice | Ints, columns: slice | Ints) -> Ints:
        unlike = (codes[rows, None] != codes[columns] for codes in self._codes)
        total = next(unlike).view(np.uint8).astype(code_type(2 * self._coded), copy=False)
        for more in unlike:
            total += more.view(np.uint8)
        return np.add(total, total, out=total)

    def _close_below(self, norm: float, dtype: type[np.floating[Any]]) -> float:
        """The squared distance under which the product is too coarse. Close points have like norms."""
        error = 4 * float(np.finfo(dtype).eps) * norm
        return float(max((self.delta * error / (2 * TOLERANCE)) ** 2, error / TOLERANCE / 10, 1e-30))

    def _suits_float32(self, shifted: bool) -> bool:
        exponent_error = self._steepest * np.finfo(np.float32).eps
        if exponent_error > TOLERANCE or (self.may_underflow and not shifted):
            return False
        rng = np.random.default_rng(0)
        first, second = rng.integers(self.size, size=(2, 2000))
        close = self.squares(first, second) < self._close_below(self._norms.max(), np.float32)
        return bool((close & (first != second)).mean() < 0.02)


def exact_squares(coordinates: Floats, first: Ints, second: Ints, coded: int) -> Floats:
    """Squared distances of some pairs, from their differences."""
    squares, width = np.empty(len(first)), coordinates.shape[1] - coded
    for block in blocks(len(first), max(1, 32_768 // coordinates.shape[1])):
        steps = coordinates[first[block]] - coordinates[second[block]]
        squares[block] = _squared_lengths(steps[:, :width]) + 2 * np.count_nonzero(steps[:, width:], axis=1)
    return squares


def _positions(points: slice | Ints, places: Ints) -> Ints:
    return places + points.start if isinstance(points, slice) else points[places]


def _squared_lengths(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)
