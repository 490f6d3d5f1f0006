"""Rows merged into distinct points.

A row and its exact copies are not each other's neighbours. Once copies are one point, that rule is just
the diagonal, and a heavily tied table costs only as much as its distinct rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks, scramble, tally
from fairctl.base.errors import require
from fairctl.similarity.kernel import Kernel, exact_squares


@dataclass
class Points:
    coordinates: Floats
    """One line per distinct row, in order of first appearance."""
    of_row: Ints
    row_weights: Floats
    """Positive, and summing to 1."""
    coded: int = 0
    """How many of the last columns hold a category's codes, which are only equal or unequal."""

    @classmethod
    def merge(cls, matrix: Floats, weights: Floats | None = None, *, coded: int = 0) -> "Points":
        _, first, inverse = np.unique(_fingerprints(matrix), return_index=True, return_inverse=True)
        require(len(first) >= 2, "All rows have the same features, so no row has a neighbour to compare with.")
        order = np.argsort(first)
        weights = np.ones(len(matrix)) if weights is None else weights
        distinct = matrix if len(first) == len(matrix) else matrix[first[order]]
        return cls(distinct, np.argsort(order)[inverse], weights / weights.sum(), coded)

    def __len__(self) -> int:
        return len(self.coordinates)

    def kernel(self, delta: float, dtype: type[np.floating[Any]] | None = None, *, shifted: bool = False) -> Kernel:
        return Kernel(self.coordinates, delta, dtype, shifted=shifted, coded=self.coded)

    def distances_of_rows(self, first: Ints, second: Ints) -> Floats:
        return np.sqrt(exact_squares(self.coordinates, self.of_row[first], self.of_row[second], self.coded))

    @cached_property
    def mass(self) -> Floats:
        return self.sums(self.row_weights)

    def sums(self, values: Floats) -> Floats:
        """Per-row values, added up per point."""
        return values if len(self) == len(self.of_row) else tally(self.of_row, len(self), values)

    def sample(self, size: int, rng: np.random.Generator, importance: Floats | None = None) -> tuple[Ints, Floats]:
        """About `size` points, drawn by their importance or else their mass, and each one's chance of being drawn."""
        if size >= len(self):
            return np.arange(len(self)), np.ones(len(self))
        order = rng.permutation(len(self))
        chances = np.minimum(1.0, size * (self.mass if importance is None else importance / importance.sum()))
        for _ in range(8):
            # Heavy points are certain, and the draws that they cannot use go to the rest.
            light = chances < 1
            chances[light] = np.minimum(1.0, chances[light] * (size - (~light).sum()) / chances[light].sum())
        marks = np.floor(np.cumsum(chances[order]) + rng.random())
        chosen = np.sort(order[np.diff(marks, prepend=0) > 0])
        return chosen, chances[chosen]


def _fingerprints(matrix: Floats) -> np.ndarray:
    """A 64-bit hash of each row."""
    multipliers = scramble(np.arange(1, matrix.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    pieces = []
    for block in blocks(len(matrix), max(1, 32_768 // matrix.shape[1])):
        bits = np.add(matrix[block], 0.0, order="C").view(np.uint64)  # Adding 0 turns -0.0 into 0.0.
        pieces.append(scramble(bits) @ multipliers)
    return np.concatenate(pieces)
