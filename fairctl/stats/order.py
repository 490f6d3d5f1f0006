"""The order that sorts scores."""

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks

_PACKED_FROM = 4096
_LONG = 1 << 14


def is_sorted(scores: Floats | Ints) -> bool:
    # A glance at the start spares most long arrays a whole pass.
    parts = [scores[:64], scores] if len(scores) > _LONG else [scores]
    return all((part[1:] >= part[:-1]).all() for part in parts)


def sorting_order(scores: Floats) -> Ints:
    """A stable argsort. NumPy sorts several times faster than it argsorts, so each position rides in a sort key."""
    least, spread = float(scores.min()), float(scores.max()) - float(scores.min())
    if len(scores) < _PACKED_FROM or not 1e-200 < spread < np.inf:
        return np.argsort(scores, kind="stable")
    bits = len(scores).bit_length()
    keys = np.empty(len(scores), np.int64)
    for block in blocks(len(scores), 1 << 16):
        coarse = ((scores[block] - least) * (2.0 ** (62 - bits) / spread)).astype(np.int64)
        keys[block] = coarse << bits | np.arange(block.start, block.stop)
    keys.sort()
    # Scores that share a coarse key are still in the order of their rows.
    shared = np.zeros(len(keys) + 1, dtype=bool)
    for block in blocks(len(keys) - 1, 1 << 16):
        shared[1:][block] = (keys[1:][block] ^ keys[block]) >> bits == 0
    keys &= (1 << bits) - 1
    unsettled = np.flatnonzero(shared[1:] | shared[:-1])
    if not is_sorted(close := scores[keys[unsettled]]):
        keys[unsettled] = keys[unsettled[np.argsort(close, kind="stable")]]
    return keys
