"""Similarity graphs, held as a symmetric operator S on points.

With row weights w summing to 1 and Z_i = Σ_j w_j K_ij, S_ij = K_ij/Z_i + K_ji/Z_j. Then

    gap(f) = Σ_i w_i Σ_j P_ij (f_i - f_j)² = fᵀLf,    (Lf)_i = w_i Σ_j w_j S_ij (f_i - f_j)
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import require
from fairctl.base.runner import Runner
from fairctl.similarity.points import Points
from fairctl.similarity.tiles import TILE, Tiles

EXACT_POINTS = 4000
ANCHORS = 2048
EDGES = 500_000

Operator = Callable[[Floats], Floats]


@dataclass
class Graph:
    points: Points
    times: Operator
    """S times a vector. In an exact graph, also times columns."""
    sampled: bool

    @cached_property
    def degrees(self) -> Floats:
        return self.points.row_weights * self.times(self.points.mass)[self.points.of_row]

    def laplacian(self, scores: Floats) -> Floats:
        weights = self.points.row_weights
        centred = scores - scores.mean()
        pull = self.times(self.points.sums(weights * centred))[self.points.of_row]
        return self.degrees * centred - weights * pull

    def gap(self, scores: Floats) -> float:
        return max(0.0, float(scores @ self.laplacian(scores)))

    def roughness(self, scores: Floats) -> float | None:
        variance = float(np.cov(scores, aweights=self.points.row_weights, ddof=0))
        return self.gap(scores) / (2 * variance) if np.ptp(scores) > 0 and variance > 0 else None


@dataclass
class Edges:
    """S = B + Bᵀ, where B has a weight for each edge."""

    starts: Ints
    """In rising order."""
    ends: Ints
    weights: Floats

    def times(self, values: Floats) -> Floats:
        firsts, counts = self._runs
        anchors, product = self.starts[firsts], np.zeros(len(values))
        product[anchors] = np.add.reduceat(self.weights * values.take(self.ends, mode="wrap"), firsts)
        np.add.at(product, self.ends, self.weights * np.repeat(values[anchors], counts))
        return product

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """Where the edges from each point begin, and how many they are."""
        firsts = np.flatnonzero(np.diff(self.starts, prepend=-1))
        return firsts, np.diff(firsts, append=len(self.starts))


@dataclass
class SampledGraph(Graph):
    edges: Edges

    @cached_property
    def edge_shares(self) -> Floats:
        """gap(f) sums each edge's share, times the mean squared gap between the rows of its two ends."""
        return self.edges.weights * self.points.mass[self.edges.starts] * self.points.mass[self.edges.ends]

    def row_pairs(self, edges: Ints) -> tuple[Ints, Ints]:
        """For some of the edges, one row from each end, drawn by weight."""
        points, rng = self.points, np.random.default_rng(0)
        order = np.argsort(points.of_row, kind="stable")
        ends = np.array([self.edges.starts[edges], self.edges.ends[edges]])
        marks = np.cumsum(points.mass)[ends] - rng.random(ends.shape) * points.mass[ends]
        first, second = order[np.searchsorted(np.cumsum(points.row_weights[order])[:-1], marks)]
        return first, second


class UnnormalisedGraph(Graph):
    """The paper's L = diag(K·1) - K, in which S is K and every row has weight 1."""

    def gap(self, scores: Floats) -> float:
        """Still the gap over P, so that roughness means the same for every model."""
        centred = scores - scores.mean()
        moments = (self.times(self.points.sums(centred**power))[self.points.of_row] for power in range(3))
        total, first, second = moments
        return max(0.0, float(np.mean(centred**2 + (second - 2 * centred * first) / np.maximum(total, 1e-300))))


def similarity_graph(
    points: Points, delta: float, runner: Runner, rng: np.random.Generator, *, exact: bool = False
) -> Graph:
    if exact or len(points) <= EXACT_POINTS:
        return exact_graph(points, delta, runner)
    return sampled_graph(points, delta, runner, rng, anchors=ANCHORS, edges=EDGES)


def require_exact_size(points: Points) -> None:
    require(
        len(points) <= limits.EXACT_ROWS,
        f"Every pair of {len(points):,} distinct rows is too many: the limit for --exact and --paper is "
        f"{limits.EXACT_ROWS:,}. Drop the option, or use a sample of the rows.",
    )


def exact_graph(points: Points, delta: float, runner: Runner, *, tile: int = TILE) -> Graph:
    require_exact_size(points)
    kernel = points.kernel(delta)
    everyone = np.arange(len(points))

    def log_totals(strip: slice) -> Floats:
        closeness, nearest = kernel.closeness(everyone[strip], kernel.distances(strip))
        return np.log(closeness @ points.mass) - delta * nearest.astype(float)

    strips = runner.map(log_totals, kernel.strips(everyone), "Weighing neighbours")
    shifts = -np.concatenate(list(strips))

    def make(rows: slice, columns: slice) -> Floats:
        # Products are float64 so that the objective is smooth enough for a line search.
        if not kernel.may_underflow:
            return kernel.similarities(rows, columns) * (np.exp(shifts[rows, None]) + np.exp(shifts[columns]))
        exponents = -delta * kernel.distances(rows, columns)
        # The floor keeps products from going subnormal, and is far too small to matter.
        one_way, other_way = (np.maximum(exponents + shift, -300) for shift in (shifts[rows, None], shifts[columns]))
        return np.exp(one_way) + np.exp(other_way)

    return Graph(points, Tiles(len(points), make, runner, tile=tile), sampled=False)


def unnormalised_graph(points: Points, delta: float, runner: Runner) -> Graph:
    require_exact_size(points)
    counted = replace(points, row_weights=np.ones(len(points.of_row)))
    return UnnormalisedGraph(counted, Tiles(len(points), points.kernel(delta).similarities, runner), False)


def sampled_graph(
    points: Points, delta: float, runner: Runner, rng: np.random.Generator, *, anchors: int, edges: int
) -> Graph:
    """Compare some anchors with every point. Keep a pair with chance min(1, P/τ), at weight max(P, τ)."""
    kernel = points.kernel(delta, shifted=True)
    chosen, chances = points.sample(anchors, rng)
    floor = len(chosen) / edges
    size = len(points)
    mass = (points.mass * size).astype(np.float32)
    # Each anchor reads its own window of one list of random numbers.
    randoms = rng.random(2 * size, dtype=np.float32) * np.float32(floor)
    windows = np.lib.stride_tricks.sliding_window_view(randoms, size)
    offsets = rng.integers(size, size=len(chosen))

    def kept_edges(strip: slice) -> tuple[Ints, Ints, Floats]:
        shares, _ = kernel.closeness(chosen[strip], kernel.distances(chosen[strip]), coarse=True)
        totals = shares @ mass
        shares *= mass
        shares *= 1 / totals[:, None]
        kept = np.flatnonzero(shares > windows[offsets[strip]])
        line, neighbour = np.divmod(kept, size)
        weight = np.maximum(shares.ravel()[kept], floor) / (chances[strip][line] * points.mass[neighbour])
        return chosen[strip][line], neighbour, weight

    found = list(runner.map(kept_edges, kernel.strips(chosen), "Building the graph"))
    kept = Edges(*(np.concatenate(part) for part in zip(*found, strict=True)))
    return SampledGraph(points, kept.times, sampled=True, edges=kept)
