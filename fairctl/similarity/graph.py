"""Similarity graphs, held as a symmetric operator S on points.

With row weights w summing to 1 and Z_i = Σ_j w_j K_ij, S_ij = K_ij/Z_i + K_ji/Z_j. Then

    gap(f) = Σ_i w_i Σ_j P_ij (f_i - f_j)² = fᵀLf,    (Lf)_i = w_i Σ_j w_j S_ij (f_i - f_j)
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats, Ints, blocks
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
    """S times a vector, or times columns."""
    sampled: bool
    between: Callable[[Any], Floats] | None = None
    """VᵀSV, where there is a quicker way to it than through `times`."""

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

    def across(self, columns: Any) -> Floats:
        """VᵀWSWV, the part of VᵀLV that is off L's diagonal. V is dense or sparse, with one line per row."""
        from scipy.sparse import diags_array

        merged = self.points.sums(diags_array(self.points.row_weights) @ columns)
        return self.between(merged) if self.between else merged.T @ self.times(_dense(merged))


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
    from scipy.sparse import csr_array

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
        shares *= mass
        shares /= shares.sum(axis=1, keepdims=True)
        kept = np.flatnonzero(shares > windows[offsets[strip]])
        line, neighbour = np.divmod(kept, size)
        weight = np.maximum(shares.ravel()[kept], floor) / (chances[strip][line] * points.mass[neighbour])
        return chosen[strip][line], neighbour, weight

    found = list(runner.map(kept_edges, kernel.strips(chosen), "Building the graph"))
    starts, ends, weights = (np.concatenate(part) for part in zip(*found, strict=True))
    outward = csr_array((weights, (starts.astype(np.int32), ends.astype(np.int32))), shape=(size, size))

    anchor_lines = outward[chosen]

    def times(values: Floats) -> Floats:
        return outward @ values + outward.T @ values

    def between(columns: Any) -> Floats:
        columns = columns.tocsr() if hasattr(columns, "tocsr") else columns
        # S = B + Bᵀ, and B has lines for the anchors only, so this is far less work than multiplying by S.
        pieces = runner.map(lambda block: _dense(anchor_lines[block] @ columns), blocks(len(chosen), 256))
        half = columns[chosen].T @ np.vstack(list(pieces))
        return half + half.T

    return Graph(points, times, sampled=True, between=between)


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
