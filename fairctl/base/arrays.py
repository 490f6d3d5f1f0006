"""Array types, and small array helpers that several packages need."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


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
    order = np.argsort(codes.astype(code_type(count), copy=False), kind="stable")
    return list(np.split(order, np.cumsum(tally(codes, count))[:-1]))


def tally(codes: Ints, count: int, weights: Floats | None = None) -> Any:
    """np.bincount in blocks, since it copies narrow codes to 64 bits."""
    totals = np.zeros(count, dtype=np.int64 if weights is None else np.float64)
    for block in blocks(len(codes), 1 << 20):
        totals += np.bincount(codes[block], pick(weights, block), count)
    return totals


def sample_rows(length: int, most: int, rng: "np.random.Generator") -> Ints:
    """All positions, or a sorted random sample of them."""
    return np.arange(length) if length <= most else np.sort(rng.choice(length, most, replace=False))


def as_frequencies(weights: Floats) -> Floats:
    """Weights as row counts. Those averaging under 1 are shares, and are scaled up to average 1."""
    return weights / min(1.0, float(weights.mean()))


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(logits, -700)))


def scramble(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser. Saved maps depend on it, so it must never change."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
