"""The pair kernel: distances between points, one bounded tile at a time.

Squared distances come from one matrix product, with the norms folded in as two more columns:

    |x - y|² = [-2x, |x|², 1] · [y, 1, |y|²]

That formula cancels when x is near y, and the square root magnifies the loss. So pairs that are close
enough to move exp(-δ·distance) by more than TOLERANCE are recomputed from their float64 differences.
Tiles are float32 unless the similarities would underflow, or so many pairs are close that float64 is faster.
"""

from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks

TOLERANCE = 5e-5
STRIP_VALUES = 1 << 21
# Below this, exp gives subnormal float32 numbers, which are slow to multiply.
LEAST_EXPONENT = -80.0


class Kernel:
    def __init__(
        self, coordinates: Floats, delta: float, dtype: type[np.floating[Any]] | None = None, *, shifted: bool = False
    ) -> None:
        """`shifted` promises that only `closeness` will be used, which cannot underflow."""
        self.coordinates = coordinates
        self.delta = delta
        self.size, width = coordinates.shape
        centre = coordinates.mean(axis=0)
        pieces = blocks(self.size, 4096)
        self._norms = np.concatenate([_squared_lengths(coordinates[piece] - centre) for piece in pieces])
        self.may_underflow = bool(2 * delta * np.sqrt(self._norms.max()) > -LEAST_EXPONENT)
        self.dtype = dtype or (np.float32 if self._suits_float32(shifted) else np.float64)
        self._right = np.ones((self.size, width + 2), dtype=self.dtype)
        for piece in pieces:
            self._right[piece, :width] = coordinates[piece] - centre
        self._right[:, -1] = self._norms

    def distances(self, rows: slice | Ints, columns: slice = slice(0, None)) -> Floats:
        """A tile of distances. A point is infinitely far from itself."""
        right = self._right[rows]
        left = np.multiply(right, -2)
        left[:, -2], left[:, -1] = right[:, -1], 1
        tile = left @ self._right[columns].T
        close = self._close_below(self._norms[rows].max(), self.dtype)
        if tile.min() < close:
            within, across = np.divmod(np.flatnonzero(tile < close), tile.shape[1])
            first = within + rows.start if isinstance(rows, slice) else rows[within]
            second = across + columns.start
            tile[within, across] = np.where(first == second, np.inf, exact_squares(self.coordinates, first, second))
        return np.sqrt(tile, out=tile)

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

    def _close_below(self, norm: float, dtype: type[np.floating[Any]]) -> float:
        """The squared distance under which the product is too coarse. Close points have like norms."""
        error = 4 * float(np.finfo(dtype).eps) * norm
        return float(max((self.delta * error / (2 * TOLERANCE)) ** 2, error / TOLERANCE / 10, 1e-30))

    def _suits_float32(self, shifted: bool) -> bool:
        exponent_error = 2 * self.delta * np.sqrt(self._norms.max()) * np.finfo(np.float32).eps
        if exponent_error > TOLERANCE or (self.may_underflow and not shifted):
            return False
        rng = np.random.default_rng(0)
        first, second = rng.integers(self.size, size=(2, 2000))
        close = exact_squares(self.coordinates, first, second) < self._close_below(self._norms.max(), np.float32)
        return bool((close & (first != second)).mean() < 0.02)


def exact_squares(coordinates: Floats, first: Ints, second: Ints) -> Floats:
    """Squared distances of some pairs, from their differences."""
    squares = np.empty(len(first))
    for block in blocks(len(first), max(1, 32_768 // coordinates.shape[1])):
        squares[block] = _squared_lengths(coordinates[first[block]] - coordinates[second[block]])
    return squares


def _squared_lengths(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)
