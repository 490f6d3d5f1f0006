import numpy as np
import polars as pl
import pytest
from helpers import ADULT_TEST, ADULT_TRAIN, clumpy, dense_neighbours, fair
from knotted import along_knots
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import minmax_scale

import fairctl
from fairctl.repairs.smooth import smoothing


@pytest.mark.parametrize("strength", [0, 0.5, 20])
def test_it_matches_a_dense_solve(strength):
    rng = np.random.default_rng(0)
    matrix, scores, weights = minmax_scale(clumpy(rng, 200, 4)), rng.gamma(2, 300, 200), rng.uniform(0.2, 3, 200)
    links = weights[:, None] * dense_neighbours(along_knots(matrix, weights), 6, weights)
    laplacian = np.diag((links + links.T).sum(axis=1)) - links - links.T
    expected = np.linalg.solve(np.diag(weights) + strength * laplacian, weights * scores)
    frame = pl.DataFrame(matrix).with_columns(score=scores, w=weights)
    np.testing.assert_allclose(
        fair(frame, method="smooth", features="all", weight="w", delta=6, strength=strength), expected, rtol=1e-4
    )


def test_blocks_come_close_to_every_pair_and_keep_the_mean(monkeypatch):
    rng = np.random.default_rng(1)
    frame = pl.DataFrame(rng.random((6000, 3))).with_columns(score=pl.col("column_0") + rng.normal(0, 0.2, 6000))
    monkeypatch.setattr(smoothing, "BLOCK_POINTS", 3000)
    blocked, exact = (fair(frame, method="smooth", features="all", exact=exact) for exact in (False, True))
    assert np.abs(blocked - exact).mean() < 0.15 * np.abs(frame["score"] - exact).mean()
    assert blocked.mean() == pytest.approx(frame["score"].mean())


def test_it_smooths_a_boosted_model_cheaply():
    train, test = pl.read_parquet(ADULT_TRAIN), pl.read_parquet(ADULT_TEST)
    features = train.drop("income", "sex", "race", "married").columns
    inputs = pl.concat([train, test]).select(features).with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
    boosted = HistGradientBoostingClassifier(random_state=0).fit(inputs[: len(train)], train["income"] == "high")
    rows = fairctl.mitigate(
        test.with_columns(score=boosted.predict_proba(inputs[len(train) :])[:, 1]), method="smooth", features=features
    )
    audit = fairctl.audit(rows, features=features, label="income", positive="high")
    assert audit.value("roughness") <= 0.62 * audit.value("roughness", score="score")
    assert audit.value("auc", score="score") - audit.value("auc") <= 0.015
