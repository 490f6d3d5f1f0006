import tracemalloc

import numpy as np
import pytest
from helpers import clumpy, dense_gap, dense_neighbours
from scipy.spatial.distance import cdist

from fairctl.base.runner import running
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.graph import exact_graph, sampled_graph
from fairctl.similarity.kernel import Kernel
from fairctl.similarity.points import Points
from fairctl.similarity.tiles import Tiles


@pytest.mark.parametrize("tile", [7, 64, 512])
@pytest.mark.parametrize(("columns", "delta"), [(60, 5.0), (12, 8.0), (2, 300.0)])
def test_sums_match_dense_float64_for_any_tile_and_threads(tile, columns, delta):
    rng = np.random.default_rng(tile)
    matrix, values = clumpy(rng, 400, columns), rng.random(400)
    dense = np.exp(-delta * cdist(matrix, matrix))
    np.fill_diagonal(dense, 0)
    sums = []
    for threads in (1, 2, 5):
        with running(threads) as runner:
            sums.append(Tiles(400, Kernel(matrix, delta).similarities, runner, tile=tile)(values))
    np.testing.assert_allclose(sums[0], dense @ values, rtol=1e-4)
    assert sums[0].tobytes() == sums[1].tobytes() == sums[2].tobytes()


def test_float32_tiles_stay_precise_for_near_duplicates():
    matrix = clumpy(np.random.default_rng(0), 600, 100)
    kernel = Kernel(matrix, 5.0)
    dense = np.exp(-5 * cdist(matrix, matrix)) * (1 - np.eye(600))
    assert kernel.dtype is np.float32
    np.testing.assert_allclose(kernel.similarities(slice(0, 600), slice(0, 600)), dense, rtol=1e-4)


@pytest.mark.parametrize(("delta", "outlier"), [(5.0, 0), (400.0, 0), (5.0, 1e6)])
@pytest.mark.parametrize("tile", [33, 512])
def test_gap_matches_its_definition(runner, delta, outlier, tile):
    rng = np.random.default_rng(1)
    matrix, scores, weights = clumpy(rng, 300, 10), rng.random(300), rng.uniform(0.1, 4, 300)
    matrix[-1] += outlier
    graph = exact_graph(Points.merge(matrix, weights), delta, runner, tile=tile)
    assert graph.gap(scores) == pytest.approx(dense_gap(matrix, delta, scores, weights), rel=1e-4)


def test_sampled_gap_is_unbiased(runner):
    rng = np.random.default_rng(2)
    matrix, weights = clumpy(rng, 600, 6), rng.gamma(1, size=600)
    scores, points = matrix[:, 0] ** 2, Points.merge(matrix, weights)
    gaps = [sampled_graph(points, 8.0, runner, rng, anchors=150, edges=1500).gap(scores) for _ in range(200)]
    assert abs(np.mean(gaps) - dense_gap(matrix, 8.0, scores, weights)) < 3 * np.std(gaps) / 200**0.5


def test_memory_stays_within_the_tile_budget(runner):
    matrix = np.random.default_rng(0).random((8000, 20))
    tracemalloc.start()
    Tiles(8000, Kernel(matrix, 5.0).similarities, runner, kept_bytes=8 * 2**20)(np.ones(8000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 24 * 2**20


def test_bandwidth_puts_ninety_percent_on_the_nearest_hundredth():
    matrix = np.random.default_rng(4).random((2000, 8))
    shares = np.sort(dense_neighbours(matrix, automatic_delta(matrix, np.random.default_rng(0))), axis=1)
    assert np.median(shares[:, -20:].sum(axis=1)) == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize("matrix", [np.eye(2), np.eye(3), np.eye(40), np.arange(4.0)[:, None]])
def test_bandwidth_is_sound_for_tiny_and_evenly_spaced_tables(matrix):
    assert 0.1 < automatic_delta(matrix, np.random.default_rng(0)) < 20


@pytest.mark.parametrize("numbers", [0, 3])
def test_level_codes_are_as_far_apart_as_a_column_per_level(runner, numbers):
    rng = np.random.default_rng(5)
    positions, codes, scores = rng.random((300, numbers)), rng.integers(0, [300, 4], (300, 2)), rng.random(300)
    narrow, wide = (
        np.hstack([positions, codes]),
        np.hstack([positions, np.eye(300)[codes[:, 0]], np.eye(4)[codes[:, 1]]]),
    )
    points = Points.merge(narrow, coded=2)
    assert exact_graph(points, 6.0, runner).gap(scores) == pytest.approx(dense_gap(wide, 6.0, scores), rel=1e-4)
    np.testing.assert_allclose(points.distances_of_rows(np.zeros(300, int), np.arange(300)), cdist(wide[:1], wide)[0])
    deltas = [automatic_delta(m, np.random.default_rng(0), coded=coded) for m, coded in ((narrow, 2), (wide, 0))]
    assert deltas[0] == pytest.approx(deltas[1], rel=0.01)


@pytest.mark.parametrize("coded", [0, 1])
def test_the_earlier_points_within_a_reach_are_found_with_precise_distances(coded):
    rng = np.random.default_rng(7)
    positions, codes = np.unique(clumpy(rng, 1500, 30), axis=0), rng.integers(3, size=1500)
    codes = codes[: len(positions)]
    squares = cdist(positions, positions, "sqeuclidean") + 2 * coded * (codes[:, None] != codes)
    kernel = Kernel(np.column_stack([positions, codes])[:, : 30 + coded], 5.0, np.float32, coded=coded)
    rows = slice(len(positions) - 200, len(positions))
    # Each reach lies midway in the widest gap between its point's nearest few, so that rounding settles nothing.
    nearest = np.sort(squares[rows], axis=1)[:, 1:20]
    widest = np.diff(nearest).argmax(axis=1)
    reaches = (nearest[range(200), widest] + nearest[range(200), widest + 1]) / 2
    first, second, found = kernel.earlier_within(rows, reaches)
    expected = np.argwhere(np.tril(squares[rows] < reaches[:, None], rows.start - 1))
    assert sorted(zip(first - rows.start, second, strict=True)) == list(map(tuple, expected))
    np.testing.assert_allclose(found, squares[first, second], rtol=1e-4)
