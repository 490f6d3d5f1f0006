"""Graph-Laplacian post-processing of any model's scores (Petersen et al., 2021)."""

import numpy as np

from fairctl.base.arrays import Floats, rows_by_code
from fairctl.base.errors import require
from fairctl.base.runner import Runner
from fairctl.similarity.graph import EXACT_POINTS, Graph, exact_graph
from fairctl.similarity.near_and_far import near_and_far_graph
from fairctl.similarity.points import Points

BLOCK_POINTS = 13_000
"""The fewest in a block. Twice as many take nearly half as long again, for a fifth less noise in a row's result."""


def smoothed(
    scores: Floats, points: Points, delta: float, strength: float, runner: Runner, *, exact: bool, seed: int
) -> Floats:
    """The g that minimises the weighted mean of (g - f)², plus λ·gap(g).

    A large table is dealt at random into blocks. Each is a fair sample of the whole, so a row finds the same
    kind of neighbours in its own block, and time and memory stay linear in the rows.
    """
    if exact or len(points) <= EXACT_POINTS:
        return _solve(exact_graph(points, delta, runner), scores, strength)
    count = max(1, len(points) // BLOCK_POINTS)
    block_of_point = np.random.default_rng(seed).permutation(len(points)) % count
    rows_of_block = rows_by_code(block_of_point[points.of_row], count)

    def smoothed_block(number: int) -> Floats:
        rows = rows_of_block[number]
        members, of_row = np.unique(points.of_row[rows], return_inverse=True)
        weights = points.row_weights[rows]
        block = Points(points.coordinates[members], of_row, weights / weights.sum(), points.coded)
        return _solve(near_and_far_graph(block, delta, np.random.default_rng([seed, number])), scores[rows], strength)

    result = np.empty(len(scores))
    for rows, values in zip(rows_of_block, runner.map(smoothed_block, range(count), "Smoothing"), strict=True):
        result[rows] = values
    return result


def _solve(graph: Graph, scores: Floats, strength: float) -> Floats:
    """Conjugate gradients on (W + λL) g = Wf, for the change g - f, so that the scores' scale is immaterial."""
    from scipy.sparse.linalg import LinearOperator, cg

    weights = graph.points.row_weights
    shape = (len(scores), len(scores))
    system = LinearOperator(shape, lambda g: weights * g + strength * graph.laplacian(g), dtype=float)
    diagonal = weights + strength * graph.degrees
    jacobi = LinearOperator(shape, lambda residual: residual / diagonal, dtype=float)
    # The error is at most about λ times this, as a share of the scores' spread.
    tolerance = 1e-3 / (1 + strength) if graph.sampled else 1e-10
    change, status = cg(system, -strength * graph.laplacian(scores), rtol=tolerance, maxiter=2000, M=jacobi)
    require(status == 0, "Smoothing did not converge. Lower --strength.")
    change -= weights @ change
    # Each result is an average of scores, so only rounding could leave their range.
    return np.clip(scores + change, scores.min(), scores.max())
