from itertools import product

import numpy as np
import polars as pl
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator

import fairctl

GAPS = {"parity": "parity_gap", "equal-opportunity": "equal_opportunity_gap", "equalized-odds": "equalized_odds_gap"}
THEIRS = {
    "parity": "demographic_parity",
    "equal-opportunity": "true_positive_rate_parity",
    "equalized-odds": "equalized_odds",
}


class Scores(BaseEstimator):
    def fit(self, *_):
        self.fitted_ = True
        return self

    def predict(self, matrix):
        return matrix[:, 0]


def repaired(frame, **options):
    return fairctl.mitigate(frame, method="thresholds", **{"sensitive": "sex", "label": "label"} | options)


@pytest.mark.parametrize("constraint", GAPS)
@pytest.mark.parametrize(("attribute", "tolerance"), [("sex", 0.01), ("sex", 0.002), ("married", 0.01), ("race", 0.05)])
@pytest.mark.parametrize("decimals", [9, 1])
def test_it_meets_the_tolerance_and_matches_fairlearn(adult_scored, constraint, attribute, tolerance, decimals):
    frame = adult_scored.with_columns(pl.col("score").round(decimals), label=pl.col("income") == "high").with_row_index(
        "id"
    )
    rows = repaired(frame, sensitive=attribute, constraint=constraint, tolerance=tolerance, id="id")
    audit = fairctl.audit(rows, sensitive=attribute, label="label")
    assert audit.scores[-1] == "fair_decision"
    assert audit.value(GAPS[constraint], attribute) <= tolerance + 1e-9

    scores, labels, groups = (
        frame.select("score").to_numpy(),
        frame["label"].to_numpy() * 1,
        frame[attribute].to_numpy(),
    )
    peer = ThresholdOptimizer(
        estimator=Scores().fit(), constraints=THEIRS[constraint], prefit=True, predict_method="predict"
    )
    chances = peer.fit(scores, labels, sensitive_features=groups)._pmf_predict(scores, sensitive_features=groups)
    assert audit.value("accuracy") >= chances[np.arange(len(labels)), labels].mean() - 0.002


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(5))
def test_plain_thresholds_are_the_best_of_all_pairs(scored, seed):
    frame = scored.sample(60, seed=seed)
    options = [
        [((own["score"] >= cut).mean(), ((own["score"] >= cut) == own["label"]).sum()) for cut in [*own["score"], 2]]
        for own in frame.partition_by("sex")
    ]
    best = max(a[1] + b[1] for a, b in product(*options) if abs(a[0] - b[0]) <= 0.05)
    table = repaired(frame, constraint="parity", tolerance=0.05).table()
    assert (table["fair_decision"] == table["label"]).sum() == best


def test_saved_thresholds_decide_each_row_alone(sh, scored):
    coarse = scored.with_columns(pl.col("score").round(1))
    direct = repaired(coarse, constraint="equalized-odds", tolerance=0.005, id="id", weight="weight", save="t.json")
    assert direct.fitted.id == "id"
    assert (
        fairctl.audit(direct, sensitive="sex", label="label", weight="weight").value("equalized_odds_gap", "sex")
        <= 0.005
    )
    sh("fairctl mitigate --transport t.json -o out.csv", stdin=coarse.drop("label").tail(500).write_csv())
    assert pl.read_csv("out.csv")["fair_decision"].to_list() == direct.table()["fair_decision"][-500:].to_list()
    assert "'X'" in sh("fairctl mitigate --transport t.json", 2, "id,sex,score\n1,X,0.5\n").err


def test_what_cannot_be_met_is_an_error(scored):
    with pytest.raises(fairctl.InputError, match="`id`"):
        repaired(scored.with_columns(pl.col("score").round()), constraint="equalized-odds", tolerance=0.001)
    with pytest.raises(fairctl.InputError, match="sex=F' has no positive"):
        repaired(scored.with_columns(label=pl.col("label") * (pl.col("sex") == "M")), constraint="equal-opportunity")
