"""Array types, and small array helpers that several packages need."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

FEW_CODES = 12
"""Up to this many, one pass for each code is quicker than counting or sorting them all at once."""


def blocks(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def pick(values: Any, rows: Any) -> Any:
    """Index an optional array, such as weights."""
    return None if values is None else values[rows]


def code_type(count: int) -> np.dtype[Any]:
    """The narrowest type for codes 0..count. Narrow codes sort by radix, in linear time."""
    return np.min_scalar_type(count)


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    """For each code, the positions that hold it, in order."""
    if count <= FEW_CODES // 2:
        return [np.flatnonzero(codes == code) for code in range(count)]
    order = np.argsort(codes.astype(code_type(count), copy=False), kind="stable")
    return list(np.split(order, np.cumsum(tally(codes, count))[:-1]))


def tally(codes: Ints, count: int, weights: Floats | None = None) -> Any:
    """np.bincount in blocks, since it copies narrow codes to 64 bits."""
    if weights is None and count <= FEW_CODES and codes.itemsize == 1:
        return np.array([np.count_nonzero(codes == code) for code in range(count)], dtype=np.int64)
    totals = np.zeros(count, dtype=np.int64 if weights is None else np.float64)
    for block in blocks(len(codes), 1 << 20):
        totals += np.bincount(codes[block], pick(weights, block), count)
    return totals


def relabelled(codes: Ints, lookup: np.ndarray) -> Any:
    """`lookup[codes]`, in blocks, since numpy copies narrow codes to 64 bits."""
    if lookup.dtype == codes.dtype and np.array_equal(lookup, np.arange(len(lookup))):
        return codes
    labels = np.empty(len(codes), lookup.dtype)
    for block in blocks(len(codes), 1 << 16):
        labels[block] = lookup.take(codes[block])
    return labels


def sample_rows(length: int, most: int, rng: "np.random.Generator") -> Ints:
    """All positions, or a sorted random sample of them."""
    return np.arange(length) if length <= most else np.sort(rng.choice(length, most, replace=False))


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits, -700, np.inf)))


def scramble(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser. Saved maps depend on it, so it must never change."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
