"""Runs: sets of rows that lie one after another, so that one NumPy call serves them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, blocks, pick

Item = TypeVar("Item")
CHUNK = 1 << 16
"""So many rows are worked on at once, which bounds memory and stays within the cache."""


class Piece:
    """Up to `CHUNK` rows of some runs."""

    def __init__(self, rows: slice, bounds: Ints) -> None:
        self.rows = rows
        within = bounds.clip(rows.start, rows.stop) - rows.start
        self.runs = (within[1:] > within[:-1]).nonzero()[0]
        """Those that have rows here."""
        self._starts = within[self.runs]

    def sums(self, values: Floats | Bools, weights: Floats | None = None) -> Floats:
        if weights is not None and len(self.runs) == 1:
            return np.array([weights @ values])
        return np.add.reduceat(values if weights is None else weights * values, self._starts, dtype=float)

    def largest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self._starts)


class Runs:
    def __init__(self, bounds: Ints) -> None:
        self.bounds = bounds
        """Where each run starts, and where the last one ends."""
        self.lengths = bounds[1:] - bounds[:-1]

    @classmethod
    def of_lengths(cls, lengths: Sequence[int] | Ints) -> "Runs":
        return cls(np.cumsum([0, *lengths]))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def slices(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    @cached_property
    def pieces(self) -> list[Piece]:
        return [Piece(rows, self.bounds) for rows in blocks(int(self.bounds[-1]), CHUNK)]

    def spread(self, each: Floats) -> Floats:
        """Each run's value, for each of its rows."""
        return np.broadcast_to(each, self.lengths) if len(self) == 1 else each.repeat(self.lengths)

    def added(self, sums_in: Callable[[Piece], Any], count: int | None = None) -> Floats:
        """Each run's total over the pieces: of one sum, or of `count` sums side by side."""
        totals = np.zeros(len(self) if count is None else (count, len(self)))
        for piece in self.pieces:
            totals[..., piece.runs] += sums_in(piece)
        return totals

    def totals(self, values: Floats | Bools, weights: Floats | None = None) -> Floats:
        return self.added(lambda piece: piece.sums(values[piece.rows], pick(weights, piece.rows)))

    def sizes(self, weights: Floats | None) -> Floats:
        """Each run's weight, or else its number of rows."""
        return self.lengths * 1.0 if weights is None else self.totals(weights)

    def cut_at(self, edges: Floats, rising: Floats) -> "Runs":
        """Each run of rising values, cut into the parts that end at its line of edges. The last must end the run."""
        each = zip(self.slices, edges, strict=True)
        ends = [run.start + rising[run].searchsorted(own, side="right") for run, own in each]
        return Runs(np.concatenate([[0], *ends]))


def packed(items: Iterable[Item], rows_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Neighbours that have up to `CHUNK` rows between them. One that has more goes alone."""
    pack: list[Item] = []
    total = 0
    for item in items:
        if pack and total + rows_of(item) > CHUNK:
            yield pack
            pack, total = [], 0
        pack.append(item)
        total += rows_of(item)
    if pack:
        yield pack


def end_to_end(arrays: Sequence[Any]) -> Any:
    """One array alone may be huge, and is not copied."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
