import json

import numpy as np
import polars as pl
import pytest
from helpers import ADULT_ROLES, ADULT_TRAIN, GERMAN_ENCODED
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import fairctl

CELLS = [(name, None) for name in ("auc", "fnr", "fpr", "fairness_gain_all_pairs", "nfg_all_pairs")]
CELLS += [("prediction_consistency", attribute) for attribute in ("sex", "age", "sex*age")]
TABLE_1 = {
    "lr": [0.778, 0.518, 0.130, None, None, 0.940, 0.920, 0.880],
    "ifda": [0.772, 0.763, 0.047, 0.312, 0.027, 0.958, 0.943, 0.915],
    "ifrt": [0.773, 0.743, 0.053, 0.303, 0.019, 0.963, 0.937, 0.891],
}


def test_table_1(sh):
    done = sh(
        f"fairctl compare {GERMAN_ENCODED} --label bad --sensitive sex,age --fold-column fold --paper --format json"
    )
    found = {(m["score"], m["metric"], m["attribute"]): m["value"] for m in json.loads(done.out)["metrics"]}
    for method, published in TABLE_1.items():
        assert [found.get((method, *cell)) for cell in CELLS] == pytest.approx(published, abs=0.005)


def test_both_algorithms_match_dense_float64():
    frame = pl.read_csv(GERMAN_ENCODED, infer_schema_length=None)
    inputs, labels = np.column_stack([np.ones(1000), frame.drop("bad", "fold").to_numpy()]), frame["bad"].to_numpy()

    def descend(theta, rows, gradient):
        similarity = np.exp(-5 * cdist(rows, rows))
        laplacian = np.diag(similarity.sum(axis=1)) - similarity
        for _ in range(200):
            scores = expit(rows @ theta)
            theta = theta - 0.1 * rows.T @ gradient(scores, scores * (1 - scores) * (laplacian @ scores))
        return theta

    trained = descend(np.zeros(59), inputs, lambda scores, pull: (scores - labels) / 1000 + 10 * pull)
    model = fairctl.train(frame, label="bad", ignore="fold", paper=True)
    np.testing.assert_allclose(model.coefficients, trained, atol=1e-5)
    assert len(model.training.history) == 201 and {"fnr", "nfg"} <= set(model.training.history[0])
    assert model.training.after["roughness"] == pytest.approx(
        fairctl.audit(frame, model=model).value("roughness"), rel=1e-4
    )
    tuned = fairctl.finetune(frame.head(300), model=model, paper=True)
    np.testing.assert_allclose(tuned.coefficients, descend(trained, inputs[:300], lambda _, pull: pull), atol=1e-5)


def test_collapse_and_divergence_are_errors():
    with pytest.raises(fairctl.InputError, match="diverged"):
        fairctl.train(pl.read_parquet(ADULT_TRAIN).head(3000), paper=True, **ADULT_ROLES)
    with pytest.raises(fairctl.InputError, match="collapsed"):
        fairctl.train(GERMAN_ENCODED, label="bad", ignore="fold", paper=True, strength=200)


def test_cross_validation_matches_scikit_learn():
    frame = pl.read_csv(GERMAN_ENCODED, infer_schema_length=None).select(
        "status=A11", "status=A14", "savings=A61", "bad", "fold"
    )
    result = fairctl.compare(frame, label="bad", fold_column="fold", shape="linear")
    areas = []
    for fold in range(1, 6):
        train, test = frame.filter(pl.col("fold") != fold), frame.filter(fold=fold)
        fitted = LogisticRegression(tol=1e-10).fit(train[:, :3].to_numpy(), train["bad"])
        areas.append(roc_auc_score(test["bad"], fitted.decision_function(test[:, :3].to_numpy())))
    auc = result.get("auc", score="lr")
    assert (auc.value, auc.deviation) == pytest.approx((np.mean(areas), np.std(areas, ddof=1)), abs=1e-9)


def test_anova_follows_from_the_reported_means_and_deviations():
    result = fairctl.compare(GERMAN_ENCODED, label="bad", ignore="fold", folds=4, paper=True)
    found = [result.get("roughness", score=method) for method in ("lr", "ifda", "ifrt")]
    ratio = 4 * np.var([m.value for m in found], ddof=1) / np.mean([m.deviation**2 for m in found])
    tests = [test for test in result.tests if test.metric == "roughness"]
    assert [test.test for test in tests] == ["anova", "tukey", "tukey", "tukey"]
    assert tests[0].p_value == pytest.approx(stats.f.sf(ratio, 2, 9))


@pytest.mark.parametrize("paper", [False, True])
def test_the_covariate_shift_experiment(paper):
    frame = pl.read_csv(GERMAN_ENCODED, infer_schema_length=None).drop("fold")
    result = fairctl.compare(frame.filter(age=0), target=frame.filter(age=1), label="bad", sensitive="sex", paper=paper)
    assert result.folds == 1 and result.scores == ["lr", "ifda", "ifrt"]
    assert result.value("roughness", score="ifrt") < result.value("roughness", score="lr")
    assert result.value("auc", score="ifrt") > 0.68
