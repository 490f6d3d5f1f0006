"""The parity penalty against dense references, and the search for its strength. All data are synthetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from fairctl.base.notes import Notes
from fairctl.models.engine.regression import Regression
from fairctl.models.engine.shapes import Shapes
from fairctl.models.parity.cohorts import Cohorts
from fairctl.models.parity.goals import Goal
from fairctl.models.parity.term import HALF_WEIGHT_ROWS, SLICES, Parity, parity_of
from fairctl.models.parity.tuning import Tuner
from fairctl.stats.families import GAUSSIAN, LOGISTIC, POISSON
from fairctl.tables.columns.categories import Categories


def cohorts(codes, weights=None, counts=None, name="g"):
    weights = np.ones(len(codes)) if weights is None else weights
    return Cohorts.of(name, Categories(list("abc")[: codes.max() + 1], codes), weights, counts)


def penalty(compared, scores):
    return parity_of(scores, [compared], [1.0])[0]


def regression(runner, family=LOGISTIC, rows=3000):
    rng = np.random.default_rng(0)
    first, second = rng.integers(2, size=rows), rng.integers(3, size=rows)
    columns = {"x": rng.normal(first * 1.5), "y": rng.normal(second * 0.7), "z": rng.normal(size=rows)}
    labels = family.mean(0.4 * columns["x"] + 0.4 * columns["y"] + 0.7 * columns["z"] - 1)
    shapes = Shapes.learn(columns, None, Notes(), most_knots=5)
    fitted = Regression(shapes, shapes.design(columns, runner), family, labels, np.ones(rows), stiffness=1.0)
    return fitted, [cohorts(first, name="first"), cohorts(second, name="second")]


@given(st.integers(0, 10_000), st.integers(3, 60))
def test_the_penalty_is_that_of_the_rows_repeated(seed, rows):
    rng = np.random.default_rng(seed)
    codes, scores, counts = np.arange(rows) % 3, rng.normal(size=rows).round(1), rng.integers(1, 5, rows)
    sizes = np.bincount(codes, counts)
    copies = [np.sort(np.repeat(scores[codes == k], counts[codes == k] * SLICES)) for k in range(3)]
    means = np.array([own.reshape(SLICES, -1).mean(axis=1) for own in copies])
    squares = ((means - np.average(means, axis=0, weights=sizes)) ** 2).mean(axis=1)
    expected = np.average(squares, weights=sizes / (sizes + HALF_WEIGHT_ROWS))
    assert penalty(cohorts(codes, counts * 1.0, counts * 1.0), scores) == pytest.approx(expected, abs=1e-12)


def test_strata_are_compared_apart():
    codes, strata = np.tile([0, 1, 1, 1, 0, 0, 0, 1], 50), np.tile([0, 0, 0, 0, 1, 1, 1, 1], 50)
    assert penalty(cohorts(codes), strata * 1.0) > 0.05
    assert penalty(cohorts(codes).within(strata), strata * 1.0) == pytest.approx(0, abs=1e-20)
    for constraint in ("equal-opportunity", "equalized-odds"):
        assert penalty(cohorts(codes).under(constraint, strata == 1), strata * 1.0) == pytest.approx(0, abs=1e-20)
    only_the_undeserving_differ = (strata == 0) * codes * 1.0
    assert penalty(cohorts(codes).under("equal-opportunity", strata == 1), only_the_undeserving_differ) == 0
    assert penalty(cohorts(codes).under("equalized-odds", strata == 1), only_the_undeserving_differ) > 0.05


def test_distances_agree_with_scipy_and_chance_with_simulation():
    rng = np.random.default_rng(1)
    codes, weights = (rng.random(600) < 0.2) * 1, rng.uniform(0.5, 2, 600)
    compared, scores = cohorts(codes, weights), rng.gamma(2, size=600)
    expected = [wasserstein_distance(scores[codes == k], scores, weights[codes == k], weights) for k in (0, 1)]
    np.testing.assert_allclose(compared.distances(scores).w1, expected)
    shuffled = np.mean([compared.distances(rng.permutation(scores)).w1 for _ in range(200)], axis=0)
    np.testing.assert_allclose(compared.distances(scores).chance, shuffled, rtol=0.1)


@pytest.mark.parametrize("family", [LOGISTIC, GAUSSIAN, POISSON])
def test_the_gradient_agrees_with_finite_differences(runner, family):
    fitted, compared = regression(runner, family, rows=300)
    term = Parity(fitted.predictor, [compared[0].within(np.arange(300) % 2), compared[1]], [2.0, 0.5])
    theta = fitted.plain.theta
    steps = 1e-7 * np.eye(len(theta))
    numeric = [(term.evaluate(theta + step)[0] - term.evaluate(theta - step)[0]) / 2e-7 for step in steps]
    np.testing.assert_allclose(term.evaluate(theta)[1], numeric, atol=1e-6)
    if family is GAUSSIAN:
        bends = [(term.evaluate(theta + step)[1] - term.evaluate(theta - step)[1]) / 2e-7 for step in steps]
        np.testing.assert_allclose(term.curvature(theta), bends, atol=1e-6)


@pytest.mark.parametrize("family", [LOGISTIC, GAUSSIAN, POISSON])
def test_each_attribute_keeps_the_share_that_was_asked(runner, family):
    fitted, compared = regression(runner, family)
    tuned = Tuner(fitted, compared).reach([Goal(0.3), Goal(0.7)])

    def unfairness(theta, own):
        scores = family.mean(fitted.predictor.linear(fitted.recalibrated(theta)))
        return (
            max(wasserstein_distance(scores[own.groups[:, 0] == k], scores) for k in {*own.groups[:, 0]}) / scores.std()
        )

    shares = [unfairness(tuned.fit.theta, own) / unfairness(fitted.plain.theta, own) for own in compared]
    np.testing.assert_allclose(shares, [0.3, 0.7], rtol=0.03)
    np.testing.assert_allclose(shares, [attained.kept for attained in tuned.attained], rtol=0.01)
