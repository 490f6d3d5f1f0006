"""A graph in which every point has neighbours of its own: all the near ones, and a sample of the far ones.

Finding the near ones takes a product and one comparison for each pair, in one direction only. Roots and exponentials,
which cost several times that, are taken for about one pair in twenty.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.similarity.graph import Graph
from fairctl.similarity.kernel import LEAST_EXPONENT, Kernel
from fairctl.similarity.points import Points

NEAR, FAR = 150, 24
"""About how many neighbours of each kind a point keeps."""
PROBES = 384
TILE = 512


class Edges(NamedTuple):
    starts: Ints
    ends: Ints
    logs: Floats
    """The log of the similarity, times the mass that the edge's end stands for."""


def near_and_far_graph(points: Points, delta: float, rng: np.random.Generator) -> Graph:
    from scipy.sparse import coo_array

    size = len(points)
    reaches, far = zip(*_probed(points, delta, rng), strict=True)
    found = [*far, *_near_edges(points, delta, np.concatenate(reaches))]
    starts, ends, logs = (
        np.concatenate(part, dtype=kind) for part, kind in zip(zip(*found, strict=True), "iid", strict=True)
    )
    greatest = np.full(size, -np.inf)
    np.maximum.at(greatest, starts, logs)
    shares = np.exp(np.maximum(logs - greatest[starts], LEAST_EXPONENT))
    shares /= np.bincount(starts, shares, size)[starts] * points.mass[ends]
    outward = coo_array((shares, (starts, ends)), shape=(size, size))
    inward = outward.T
    return Graph(points, lambda values: outward @ values + inward @ values, sampled=True)


def _probed(points: Points, delta: float, rng: np.random.Generator) -> Iterator[tuple[Floats, Edges]]:
    """For each strip of points: the squared distance within which their near ones lie, and their far edges."""
    size, kernel = len(points), points.kernel(delta, shifted=True)
    strips = blocks(size, PROBES)
    # Probes are drawn half by mass and half alike, and dealt out so that each point is met about equally often.
    chances, order = (points.mass + 1 / size) / 2, rng.permutation(size)
    marks = (np.arange(len(strips) * PROBES) + rng.random()) / (len(strips) * PROBES)
    dealt = order[np.searchsorted(np.cumsum(chances[order])[:-1], marks)].reshape(PROBES, -1).T
    stands_for = (points.mass / chances / PROBES).astype(np.float32)
    # Even a point with all the mass is only half of its own probes.
    rank = min(PROBES // 4, max(1, round(NEAR * PROBES / size)))
    randoms = np.lib.stride_tricks.sliding_window_view(rng.random(size + PROBES, dtype=np.float32), PROBES)
    for strip, probes in zip(strips, dealt, strict=True):
        squares = kernel.squared_distances(strip, probes)
        edge = np.partition(squares, rank - 1, axis=1)[:, rank - 1]
        # A hair short, so that rounding cannot bring in a crowd of points that are tied for the last place.
        reach = edge * (1 - 1e-4)
        squares[squares < reach[:, None]] = np.inf
        distances, nearest = np.sqrt(squares, out=squares), np.sqrt(edge)
        exponents = (-delta * (distances - nearest[:, None])).astype(np.float32, copy=False)
        weights = np.exp(np.maximum(exponents, LEAST_EXPONENT, out=exponents), out=exponents)
        weights *= stands_for[probes]
        # An edge under the floor is kept by chance, and raised to the floor.
        floors = weights.sum(axis=1) / FAR
        kept = np.flatnonzero(weights > floors[:, None] * randoms[rng.integers(size, size=len(weights))])
        line, probe = np.divmod(kept, PROBES)
        logs = np.log(np.maximum(weights.ravel()[kept], floors[line])) - delta * nearest[line]
        yield reach, Edges(line + strip.start, probes[probe], logs)


def _near_edges(points: Points, delta: float, reaches: Floats) -> Iterator[Edges]:
    # In order of reach, a pair is near for the earlier point only if it is near for the later one.
    order = np.argsort(reaches, kind="stable").astype(np.int32)
    kernel = replace(points, coordinates=points.coordinates[order]).kernel(delta, shifted=True)
    reaches, log_mass = reaches[order], np.log(points.mass[order])
    for rows in blocks(len(points), TILE):
        later, earlier, squares = _within_reach(kernel, rows, reaches[rows])
        logs, mutual = -delta * np.sqrt(squares), np.flatnonzero(squares < reaches[earlier])
        yield Edges(order[later], order[earlier], logs + log_mass[earlier])
        yield Edges(order[earlier[mutual]], order[later[mutual]], logs[mutual] + log_mass[later[mutual]])


def _within_reach(kernel: Kernel, rows: slice, reaches: Floats) -> tuple[Ints, Ints, Floats]:
    """The pairs of one of these points and an earlier one, with their squared distances."""
    found = []
    for columns in blocks(rows.stop, TILE):
        tile = kernel.squared_distances(rows, columns)
        near = tile < reaches[:, None].astype(tile.dtype)
        places = np.flatnonzero(np.tril(near, -1) if columns == rows else near)
        line, across = np.divmod(places, tile.shape[1])
        found.append((line + rows.start, across + columns.start, tile.ravel()[places]))
    later, earlier, squares = map(np.concatenate, zip(*found, strict=True))
    return later, earlier, squares
