"""The additive engine on arrays, against dense references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from knotted import along_knots
from scipy.optimize import minimize_scalar
from sklearn.metrics import log_loss, mean_tweedie_deviance

from fairctl.base.notes import Notes
from fairctl.models.engine import curvature, parts
from fairctl.models.engine.laplacian import Laplacian
from fairctl.models.engine.objective import Conviction, Predictor, Quadratic, Sum
from fairctl.models.engine.regression import Regression
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.solver import gauss_newton
from fairctl.models.engine.terms import Curve, Line, Product, Steps
from fairctl.models.engine.wiggle import wiggle_of
from fairctl.similarity.graph import exact_graph, sampled_graph
from fairctl.similarity.points import Points
from fairctl.stats.families import GAMMA, GAUSSIAN, LOGISTIC, POISSON, family_named
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.knots import distinct_values, interpolated, knots_of

FAMILIES = [LOGISTIC, GAUSSIAN, POISSON, GAMMA, family_named("tweedie", 1.3)]
by_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def mixed(rng, rows):
    """One feature of every kind, and a product."""
    columns = {
        "x": rng.normal(size=rows),
        "gaps": np.where(rng.random(rows) < 0.2, np.nan, rng.gamma(2, size=rows)),
        "flag": np.where(rng.random(rows) < 0.5, np.nan, 1.0),
        "two": Categories(["a", "b"], rng.integers(2, size=rows)),
        "town": Categories(list("pqrstu"), rng.integers(6, size=rows)),
        "line": rng.random(rows),
    }
    plain = Shapes.learn(
        {name: values for name, values in columns.items() if name != "line"}, None, Notes(), most_knots=6
    )
    product = Product(
        first=Curve.learn("gaps", columns["gaps"], None, 3), second=Steps.learn("town", columns["town"], None, 3)
    )
    return columns, Shapes([*plain.terms, Line.learn("line", columns["line"]), product])


def dense(shapes, columns):
    """X, from the scoring code, which shares nothing with the design but the knots."""
    return np.column_stack([shapes.linear(columns, unit) for unit in np.eye(shapes.size)])


def labels_for(family, rng, linear):
    means = family.mean(linear)
    if family == LOGISTIC:
        return (rng.random(len(means)) < means) * 1.0
    if family == GAUSSIAN:
        return rng.normal(means)
    return rng.poisson(means) * 1.0 if family == POISSON else rng.gamma(3, means / 3)


def differences(term, theta):
    steps = 1e-6 * np.eye(len(theta))
    return np.array([(term.evaluate(theta + step)[0] - term.evaluate(theta - step)[0]) / 2e-6 for step in steps])


@by_family
def test_deviance_is_scikit_learns(family):
    rng = np.random.default_rng(0)
    linear = rng.normal(size=300)
    labels, scores = labels_for(family, rng, linear), family.mean(linear)
    expected = (
        2 * log_loss(labels, scores)
        if family == LOGISTIC
        else mean_tweedie_deviance(labels, scores, power=family.power)
    )
    assert family.deviance(labels, scores).mean() == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(family.link(scores), linear, atol=1e-12)


@pytest.mark.parametrize("ratio", [0, 100])
def test_the_design_is_its_dense_matrix(runner, monkeypatch, ratio):
    monkeypatch.setattr("fairctl.models.engine.design.SPARSE_RATIO", ratio)
    rng = np.random.default_rng(1)
    columns, shapes = mixed(rng, 300)
    design, matrix = shapes.design(columns, runner), dense(shapes, columns)
    theta, weights, rows, sets = (
        rng.normal(size=shapes.size),
        rng.random(300),
        rng.integers(300, size=300),
        rng.integers(4, size=300),
    )
    np.testing.assert_allclose(design.times(theta), matrix @ theta, atol=1e-12)
    np.testing.assert_allclose(design.sums(weights), weights @ matrix, atol=1e-11)
    np.testing.assert_allclose(design.gram(weights), matrix.T @ (weights[:, None] * matrix), atol=1e-11)
    lines, others = rng.normal(size=(300, 1)) * matrix, rng.integers(300, size=300)
    gaps = lines[rows] - lines[others]
    found = design.gram_of_gaps(rows, others, lines[:, 0], weights)
    np.testing.assert_allclose(found, gaps.T @ (weights[:, None] * gaps), atol=1e-10)
    expected = (np.eye(4)[sets].T * weights) @ matrix[rows]
    np.testing.assert_allclose(design.set_sums(rows, sets, weights, 4), expected, atol=1e-11)


@pytest.mark.parametrize("weight", [3.3e-5, 0.1, 0.7])
def test_a_costly_curvature_is_near_and_nowhere_negative_even_where_sums_round_alike(runner, monkeypatch, weight):
    rng = np.random.default_rng(9)
    columns = {f"c{k}": Categories(list("abc"), rng.choice(3, 6000, p=[0.8, 0.15, 0.05])) for k in range(60)}
    design, weights = Shapes.learn(columns, None, Notes()).design(columns, runner), np.full(6000, weight)
    exact = design.gram(weights, precise=True)
    monkeypatch.setattr("fairctl.models.engine.design.COSTLY", 0)
    rough = design.gram(weights)
    np.testing.assert_allclose(rough, exact, rtol=2e-3)
    assert (rough != exact).any() and np.linalg.eigvalsh(rough).min() > 0


def test_a_large_table_rounds_each_number_by_a_sliver_of_a_step(runner, monkeypatch):
    monkeypatch.setattr(parts, "EXACT_ROWS", 100)
    columns, shapes = mixed(np.random.default_rng(2), 5000)
    errors = np.abs(shapes.design(columns, runner).dense() - dense(shapes, columns))
    assert 0 < errors[:, : shapes.spans[-1].start].max() <= 0.5 / parts.GRID + 1e-12
    assert errors.max() <= 0.5 / parts.PRODUCT_GRID + 1e-12


@by_family
@pytest.mark.parametrize("sampled", [False, True])
def test_gradients_are_finite_differences_and_curvatures_are_dense_ones(runner, monkeypatch, family, sampled):
    rng = np.random.default_rng(3)
    columns, shapes = mixed(rng, 150)
    theta, offset, weights = rng.normal(size=shapes.size) / 4, rng.normal(size=150) / 4, rng.uniform(0.5, 2, 150)
    labels = labels_for(family, rng, offset)
    regression = Regression(shapes, shapes.design(columns, runner), family, labels, weights, offset=offset, stiffness=5)
    # A sampled graph's curvature is exact if its edges are few and no two rows are one point.
    points = Points.merge(rng.random((150, 2)) if sampled else rng.integers(8, size=(150, 2)) / 8, weights)
    graph = (
        sampled_graph(points, 5.0, runner, rng, anchors=30, edges=500) if sampled else exact_graph(points, 5.0, runner)
    )
    monkeypatch.setattr(curvature, "CURVATURE_ROWS", (10**9, 10**9))
    penalty = Laplacian(regression.predictor, graph, 3.0)
    along = rng.normal(size=shapes.size)
    bend = (
        regression.loss.evaluate(theta + 1e-6 * along)[1] - regression.loss.evaluate(theta - 1e-6 * along)[1]
    ) / 2e-6
    np.testing.assert_allclose(regression.loss.curvature(theta) @ along, bend, atol=1e-6)
    jacobian = dense(shapes, columns) * regression.predictor.scores(theta)[1][:, None]
    expected = 6 * jacobian.T @ np.column_stack([graph.laplacian(column) for column in jacobian.T])
    np.testing.assert_allclose(penalty.curvature(theta), expected, atol=1e-7)

    whole = Sum(regression.loss, regression.wiggle.penalty(), penalty)
    np.testing.assert_allclose(whole.evaluate(theta)[1], differences(whole, theta), atol=1e-7)


def test_curvature_from_some_edges_is_near_that_of_all_even_for_tied_rows_and_a_rare_level(runner):
    rng = np.random.default_rng(10)
    kinds = np.append(rng.integers(2, size=5990), [2] * 10)
    columns = {"x": rng.normal(size=6000), "kind": Categories(list("abc"), kinds)}
    shapes = Shapes.learn(columns, None, Notes(), most_knots=5)
    points = Points.merge(np.column_stack([columns["x"], rng.random(6000)]).round(1), rng.uniform(0.2, 5, 6000))
    graph = sampled_graph(points, 5.0, runner, rng, anchors=400, edges=100_000)
    predictor, theta = Predictor(shapes.design(columns, runner), LOGISTIC), rng.normal(size=shapes.size)
    jacobian = dense(shapes, columns) * predictor.scores(theta)[1][:, None]
    expected = 2 * jacobian.T @ np.column_stack([graph.laplacian(column) for column in jacobian.T])
    errors = np.abs(np.diag(Laplacian(predictor, graph, 1.0).curvature(theta)) / np.diag(expected) - 1)
    assert errors[:-1].max() < 0.1 and errors[-1] < 0.3


def test_conviction_costs_nothing_at_first_and_resists_pulling_the_certain_to_even_odds(runner):
    rng = np.random.default_rng(4)
    columns, shapes = mixed(rng, 100)
    centre = 2 * rng.normal(size=shapes.size)
    term = Conviction(Predictor(shapes.design(columns, runner), LOGISTIC), centre, np.full(100, 0.01))
    assert term.evaluate(centre)[0] == 0 and term.evaluate(2 * centre)[0] == 0 and term.evaluate(0 * centre)[0] > 0.1
    theta = rng.normal(size=shapes.size)
    np.testing.assert_allclose(term.evaluate(theta)[1], differences(term, theta), atol=1e-7)


def test_a_fit_answers_a_change_that_is_smaller_than_its_tolerance():
    moved = gauss_newton(Quadratic(np.array([1e-3]), np.eye(1)), np.zeros(1), tolerance=1e-2)
    assert moved.converged and moved.theta[0] == pytest.approx(1e-3)


def test_smoothness_is_near_that_of_the_restricted_likelihood(runner):
    rng = np.random.default_rng(5)
    columns = {"x": rng.normal(size=800)}
    labels, shapes = np.sin(2 * columns["x"]) + rng.normal(size=800), Shapes.learn(columns, None, Notes())
    matrix, penalty = dense(shapes, columns), np.pad(wiggle_of(shapes.terms[0]), (1, 0))

    def restricted(log_stiffness):
        normal = matrix.T @ matrix + np.exp(log_stiffness) * penalty
        misfit = labels @ labels - labels @ matrix @ np.linalg.solve(normal, matrix.T @ labels)
        return 799 * np.log(misfit) + np.linalg.slogdet(normal)[1] - (shapes.size - 1) * log_stiffness

    found = Regression(shapes, shapes.design(columns, runner), GAUSSIAN, labels, np.ones(800)).wiggle.stiffness[0]
    assert found == pytest.approx(np.exp(minimize_scalar(restricted, bounds=(-3, 10)).x), rel=0.15)


def test_sampled_curvature_finds_the_same_optimum_even_for_a_level_of_three_rows(runner, monkeypatch):
    rng = np.random.default_rng(6)
    columns = {
        "x": rng.normal(size=8000),
        "kind": Categories(list("abc"), np.append(rng.integers(2, size=7997), [2] * 3)),
    }
    labels = rng.poisson(np.exp(columns["x"] / 2 + 3 * (columns["kind"].codes == 2))) * 1.0
    shapes = Shapes.learn(columns, None, Notes(), most_knots=8)

    def fit():
        regression = Regression(shapes, shapes.design(columns, runner), POISSON, labels, np.ones(8000), stiffness=2)
        assert regression.plain.solution.converged
        return regression.loss.sample is regression.loss, shapes.linear(columns, regression.plain.theta)

    whole, exact = fit()
    monkeypatch.setattr(curvature, "CURVATURE_ROWS", (500, 500))
    also_whole, sampled = fit()
    assert whole and not also_whole
    np.testing.assert_allclose(sampled, exact, atol=0.002)


def test_the_sample_does_not_follow_a_column_simulated_with_a_usual_seed():
    for seed in (0, 1, 42):
        weights = np.random.default_rng(seed).uniform(0.1, 1, 50_000)
        rows, chances = curvature.drawn(weights, 10_000)
        assert (weights[rows] / chances).sum() == pytest.approx(weights.sum(), rel=0.03)


@given(st.integers(0, 10**6), st.integers(1, 300))
def test_interpolation_is_numpys(seed, count):
    rng = np.random.default_rng(seed)
    knots, heights = np.unique(rng.normal(size=count)), rng.normal(size=count)
    values = np.concatenate([knots, 3 * rng.normal(size=50), [1e100, -1e100]])
    np.testing.assert_allclose(interpolated(values, knots, heights), np.interp(values, knots, heights), atol=1e-9)
    assert np.isnan(interpolated(np.array([np.nan]), knots, heights)).all()


def test_a_shared_value_takes_one_knot_and_an_outlier_none():
    values = np.concatenate([np.zeros(9000), np.random.default_rng(7).uniform(1, 2, 999), [1e9]])
    knots = knots_of(*distinct_values(values, None), 32)
    assert len(knots) == 32 and knots[0] == 0 and 1 < knots[1] < knots[-1] < 2


def test_coordinates_are_positions_along_knots_and_a_wide_category_is_one_column(runner):
    rng = np.random.default_rng(8)
    matrix, weights, codes = rng.lognormal(size=(500, 2)), rng.uniform(0.5, 2, 500), rng.integers(5000, size=500)
    columns = {"zip": Categories([f"z{k}" for k in range(5000)], codes), "a": matrix[:, 0], "b": matrix[:, 1]}
    coordinates = Encoding.learn(columns, Notes(), weights)
    assert coordinates.coded == 1
    expected = np.column_stack([along_knots(matrix, weights), codes])
    np.testing.assert_allclose(coordinates.matrix(columns, runner), expected, atol=1e-12)
