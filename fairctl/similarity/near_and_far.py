"""A graph in which every point has neighbours of its own: all the near ones, and a sample of the far ones.

Each point has a reach, and a pair is near if it lies within the reach of either. Finding those takes a product and one
comparison for each pair. Roots and exponentials, which cost several times that, are taken for one pair in ten.
Edges stay in small pieces until the end, since fresh memory costs more than the arithmetic on it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.similarity.graph import Graph
from fairctl.similarity.kernel import LEAST_EXPONENT, Kernel
from fairctl.similarity.points import Points

NEAR = 128
"""About how many points lie within a point's reach."""
FAR = 48
"""About how many of the others it keeps."""
PROBES = 512
CROWD = 16
"""This many probes at one distance are a fair sample of the points there."""
TILE = 512


class Edges(NamedTuple):
    starts: Ints
    ends: Ints
    logs: Floats
    """The log of the similarity, over the edge's chance of being kept."""

    def reversed(self) -> "Edges":
        return Edges(self.ends, self.starts, self.logs)


def near_and_far_graph(points: Points, delta: float, rng: np.random.Generator) -> Graph:
    from scipy.sparse import coo_array

    size, kernel = len(points), points.kernel(delta, shifted=True)
    # Probes are drawn half by mass and half alike, so that neither heavy points nor light crowds are missed.
    chances = (points.mass + 1 / size) / 2
    reaches = _reaches(kernel, _dealt_probes(chances, rng))
    near, far = list(_near_edges(points, delta, reaches)), list(_far_edges(kernel, points.mass, chances, reaches, rng))
    backward = [edges.reversed() for edges in near]
    shares = _shares([*near, *backward, *far], points.mass)
    there, back, rest = shares[: len(near)], shares[len(near) : 2 * len(near)], shares[2 * len(near) :]
    weights = np.concatenate([*map(np.add, there, back), *rest])
    places = [np.concatenate([edges[end] for edges in (*near, *far)]) for end in range(2)]
    half = coo_array((weights, places), shape=(size, size))
    other_half = half.T
    return Graph(points, lambda values: half @ values + other_half @ values, sampled=True)


def _shares(directed: list[Edges], mass: Floats) -> list[Floats]:
    """Each edge's similarity over the total of its start. Taking off the greatest first keeps it from underflowing."""
    greatest, totals = np.full(len(mass), -np.inf, dtype=directed[0].logs.dtype), np.zeros(len(mass))
    for edges in directed:
        np.maximum.at(greatest, edges.starts, edges.logs.astype(greatest.dtype, copy=False))
    closeness = [np.exp(np.maximum(edges.logs - greatest.take(edges.starts), LEAST_EXPONENT)) for edges in directed]
    for edges, own in zip(directed, closeness, strict=True):
        totals += np.bincount(edges.starts, own * mass.take(edges.ends), len(mass))
    return [own / totals.take(edges.starts) for edges, own in zip(directed, closeness, strict=True)]


def _dealt_probes(chances: Floats, rng: np.random.Generator) -> Iterator[tuple[slice, Ints]]:
    """Strips of points, each with others to be compared with. Every point serves about as often as its chance says."""
    strips, order = blocks(len(chances), PROBES), rng.permutation(len(chances))
    marks = (np.arange(len(strips) * PROBES) + rng.random()) / (len(strips) * PROBES)
    dealt = order[np.searchsorted(np.cumsum(chances[order])[:-1], marks)].astype(np.int32)
    return zip(strips, dealt.reshape(PROBES, -1).T, strict=True)


def _reaches(kernel: Kernel, probing: Iterator[tuple[slice, Ints]]) -> Floats:
    """As squared distances. Points tied for the last place all come in, unless they are a crowd that can be sampled."""
    # Even a point with all the mass is only half of its own probes, so this rank is never the point itself.
    rank = min(PROBES // 4, max(1, round(NEAR * PROBES / kernel.size)))
    crowd, found = min(PROBES // 2, rank + CROWD), []
    for strip, probes in probing:
        least = np.sort(np.partition(kernel.squared_distances(strip, probes), crowd, axis=1)[:, :crowd], axis=1)
        short, long = least[:, rank - 1] * (1 - 1e-4), least[:, rank - 1] * (1 + 1e-4)
        found.append(np.where(least[:, -1] <= long, short, long))
    return np.concatenate(found)


def _far_edges(
    kernel: Kernel, mass: Floats, chances: Floats, reaches: Floats, rng: np.random.Generator
) -> Iterator[Edges]:
    stands_for = (mass / chances / PROBES).astype(np.float32)
    randoms = np.lib.stride_tricks.sliding_window_view(rng.random(kernel.size + PROBES, dtype=np.float32), PROBES)
    for strip, probes in _dealt_probes(chances, rng):
        squares = kernel.squared_distances(strip, probes)
        squares[(squares < reaches[strip, None]) | (squares < reaches[probes])] = np.inf
        distances, edge = np.sqrt(squares, out=squares), np.sqrt(reaches[strip])
        distances -= edge[:, None]
        weights = distances.astype(np.float32, copy=False)
        weights *= -kernel.delta
        np.exp(np.maximum(weights, LEAST_EXPONENT, out=weights), out=weights)
        weights *= stands_for[probes]
        # An edge under the floor is kept by chance, and raised to the floor.
        floors = weights.sum(axis=1) / FAR
        bars = randoms[rng.integers(kernel.size, size=len(weights))]
        bars *= floors[:, None]
        kept = np.flatnonzero(weights > bars)
        line, ends = (kept // PROBES).astype(np.int32), probes.take(kept % PROBES)
        logs = np.log(np.maximum(weights.ravel()[kept], floors[line]) / mass[ends]) - kernel.delta * edge[line]
        yield Edges(line + strip.start, ends, logs)


def _near_edges(points: Points, delta: float, reaches: Floats) -> Iterator[Edges]:
    """Each near pair, once. In order of reach, only the later point's needs to be tried."""
    order = np.argsort(reaches, kind="stable").astype(np.int32)
    kernel = replace(points, coordinates=points.coordinates[order]).kernel(delta, shifted=True)
    for rows in blocks(len(points), TILE):
        later, earlier, squares = kernel.earlier_within(rows, reaches[order[rows]])
        yield Edges(order.take(later), order.take(earlier), -delta * np.sqrt(squares))
