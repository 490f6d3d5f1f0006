import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from helpers import ROOT
from sklearn.base import BaseEstimator

import fairctl

CASES = ROOT / "tests" / "cases"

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


def test_equal_opportunity_is_for_those_whose_outcome_is_the_favourable_one(scored):
    options = {"constraint": "equal-opportunity", "tolerance": 0.005}
    high = repaired(scored, favourable="high", **options).table()
    mirrored = scored.with_columns(score=1 - pl.col("score"), label=1 - pl.col("label"))
    low = repaired(mirrored, favourable="low", **options)
    approved = low.table().filter(label=0).group_by("sex").agg((pl.col("fair_decision") == 0).mean())["fair_decision"]
    assert approved.max() - approved.min() <= 0.005
    accuracies = [(rows["fair_decision"] == rows["label"]).mean() for rows in (high, low.table())]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=1e-3)
    assert (
        fairctl.audit(low, sensitive="sex", label="label", favourable="low").value("equal_opportunity_gap", "sex")
        <= 0.005
    )
    assert not low.notes
    assert "--favourable low" in repaired(scored, **options).notes[0].text


@pytest.mark.parametrize("constraint", GAPS)
@pytest.mark.parametrize(("favourable", "share"), [("high", 0.2), ("low", 0.7)])
def test_approve_sets_the_share_and_the_tolerance_still_holds(scored, constraint, favourable, share):
    options = {"sensitive": "sex", "label": "label", "weight": "weight", "favourable": favourable}
    rows = repaired(scored, constraint=constraint, approve=share, id="id", **options)
    table = rows.table()
    favoured = table["fair_decision"] == int(favourable == "high")
    assert np.average(favoured, weights=table["weight"]) == pytest.approx(share, abs=0.005)
    assert fairctl.audit(rows, **options).value(GAPS[constraint], "sex") <= 0.01 + 1e-9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tolerance", [0.02, 0.3])
def test_under_approve_the_thresholds_are_nearly_the_best_of_all_pairs(scored, tolerance):
    hits = [np.append(0, own["label"].cum_sum()) for own in scored.sort("score", descending=True).partition_by("sex")]
    first = np.arange(901)
    allowed = np.abs(first / (len(hits[0]) - 1) - (900 - first) / (len(hits[1]) - 1)) <= tolerance
    best = (hits[0][first] + hits[1][900 - first])[allowed].max()
    table = repaired(scored, constraint="parity", tolerance=tolerance, approve=0.3, favourable="high").table()
    assert abs(table["fair_decision"].sum() - 900) <= 3
    assert table["fair_decision"].dot(table["label"]) >= best - 3


def test_parity_at_a_share_needs_no_label(scored):
    options = {"constraint": "parity", "approve": 0.4, "favourable": "high", "tolerance": 0.002}
    table = repaired(scored.drop("label"), label=None, **options).table()
    for own in table.partition_by("sex"):
        assert own["fair_decision"].mean() == pytest.approx(0.4, abs=0.003)
        assert own.filter(fair_decision=1)["score"].min() > own.filter(fair_decision=0)["score"].max()


def test_a_rule_that_treats_nearly_all_alike_is_refused(sh, scored):
    line = f"fairctl mitigate {CASES}/rare.csv --method thresholds --constraint equal-opportunity --label y"
    line += " --sensitive sex"
    assert "--approve" in sh(line, 2).err
    done = sh(f"{line} --favourable low --approve 0.9")
    assert pl.read_csv(done.stdout)["fair_decision"].mean() == pytest.approx(0.1, abs=0.002)
    assert "Two people with the same score" in done.err and "threshold" in done.err
    with pytest.raises(fairctl.InputError, match="`approve`"):
        repaired(scored.with_columns(label=pl.col("id") % 50 != 0), constraint="parity")


def test_a_rare_outcome_that_the_score_finds_is_not_refused(scored):
    rare = scored.with_columns(label=pl.col("score").rank().over("sex") > pl.len().over("sex") - 8)
    assert repaired(rare, constraint="parity").table()["fair_decision"].sum() == 16


def test_a_score_that_runs_against_its_label_is_refused():
    options = {"score": "fico", "label": "default", "sensitive": "g", "constraint": "parity"}
    with pytest.raises(fairctl.InputError, match="`positive` 0"):
        repaired(CASES / "reversed_score.csv", **options)
    table = repaired(CASES / "reversed_score.csv", positive=0, **options).table()
    assert (table["fair_decision"] == 1 - table["default"].cast(int)).mean() > 0.65


def test_a_few_unknown_rows_do_not_bind_the_groups(scored):
    unknown = scored.head(3).with_columns(sex=pl.lit("Unknown"), label=pl.lit(0, pl.Int64))
    options = {"constraint": "equal-opportunity", "favourable": "high"}
    with_them = repaired(pl.concat([scored, unknown]), **options).table()["fair_decision"]
    assert with_them.head(3000).equals(repaired(scored, **options).table()["fair_decision"])


def test_counts_act_as_copies(scored):
    table = scored.head(600).with_columns(n=pl.col("id") % 3 + 1)
    copies = table[np.repeat(np.arange(600), table["n"])]
    counted, copied = repaired(table, constraint="parity", count="n"), repaired(copies, constraint="parity")
    assert counted.fitted.table().equals(copied.fitted.table()) and counted.fitted.rows == len(copies)


def test_where_low_is_favourable_the_summary_speaks_of_who_is_approved(scored):
    rows = repaired(scored, constraint="parity", favourable="low", approve=0.7)
    rates = [m.value for m in rows.summary if (m.metric, m.score) == ("favourable_rate", "after") and m.group]
    assert rates == pytest.approx([0.7, 0.7], abs=0.01)
    strict, lenient = rows.fitted.table().sort("threshold")["group"]
    assert f"the favourable decision with {lenient} and not with {strict}" in " ".join(repr(rows).split())


def test_a_handful_of_rows_that_bind_the_others_are_named(scored):
    frame = scored.with_columns(region=pl.when(pl.col("id") % 500 > 0).then("region"))
    rows = repaired(frame, sensitive="sex,region", constraint="parity", favourable="high", approve=0.3)
    assert re.search(r"miss --approve .* The group 'sex=., region=\(\w+\)' has only \d row", rows.notes[0].text)
