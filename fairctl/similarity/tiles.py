"""Multiplying by a symmetric matrix that is never whole in memory."""

from collections.abc import Callable

import numpy as np

from fairctl.base.arrays import Floats, blocks
from fairctl.base.runner import Runner

TILE = 512
KEPT_TILE_BYTES = 384 * 2**20


class Tiles:
    """A symmetric matrix as the tiles of its upper triangle. Those within a fixed budget are kept."""

    def __init__(
        self,
        size: int,
        make: Callable[[slice, slice], Floats],
        runner: Runner,
        *,
        tile: int = TILE,
        kept_bytes: int = KEPT_TILE_BYTES,
    ) -> None:
        self._make = make
        self._runner = runner
        self._blocks = blocks(size, tile)
        self._room = kept_bytes // (8 * tile * tile)
        self._kept: dict[tuple[int, int], Floats] = {}

    def __call__(self, values: Floats) -> Floats:
        count = len(self._blocks)
        all_kept = len(self._kept) == count * (count + 1) // 2

        def band(line: int) -> Floats:
            rows = self._blocks[line]
            product = np.zeros((len(values) - rows.start, *values.shape[1:]))
            for across, columns in enumerate(self._blocks[line:], line):
                tile = self._tile(line, across)
                product[: len(tile)] += tile @ values[columns].astype(tile.dtype, copy=False)
                if across > line:
                    below = slice(columns.start - rows.start, columns.stop - rows.start)
                    product[below] += tile.T @ values[rows].astype(tile.dtype, copy=False)
            return product

        # A few kept tiles multiply faster than threads can be handed them.
        quick = all_kept and count <= 4
        step = None if all_kept else "Comparing pairs"
        bands = self._runner.map(band, range(count), step, threaded=not quick)
        total = np.zeros(values.shape)
        for rows, product in zip(self._blocks, bands, strict=True):
            total[rows.start :] += product
        return total

    def _tile(self, line: int, across: int) -> Floats:
        tile = self._kept.get((line, across))
        if tile is None:
            tile = self._make(self._blocks[line], self._blocks[across])
            if across * (across + 1) // 2 + line < self._room:
                self._kept[line, across] = tile
        return tile
