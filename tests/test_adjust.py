"""`mitigate --method adjust`. All data but Adult are synthetic."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import ADULT_TEST, ADULT_TRAIN, ROOT
from lending import FEATURES, applicants, with_proxy
from scipy.special import expit, logit
from scipy.stats import wasserstein_distance
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import fairctl
from fairctl import InputError
from fairctl.repairs.adjust import adjuster

OLD, NEW = applicants(4000), applicants(20_000, seed=1)
ROLES = {"method": "adjust", "sensitive": "sex", "features": FEATURES}


def adjusted(frame=OLD, **options):
    return fairctl.mitigate(frame, **ROLES | options)


def unfairness(frame, column):
    scores, female = frame[column].to_numpy(), (frame["sex"] == "F").to_numpy()
    return wasserstein_distance(scores[female], scores) / scores.std()


def kept(frame):
    return unfairness(frame, "fair_score") / unfairness(frame, "score")


def texts(result):
    return " ".join(note.text for note in result.notes)


def figure(result, stage, metric):
    return next(own.value for own in result.summary if (own.score, own.metric, own.group) == (stage, metric, None))


@pytest.fixture(scope="module")
def usual():
    return adjusted(label="repaid")


def test_half_of_the_unfairness_goes_on_new_rows_too_and_the_total_stays(usual):
    rows = usual.table()
    assert 0.49 <= kept(rows) <= 0.5
    assert kept(usual.fitted.apply(NEW)) == pytest.approx(0.5, abs=0.06)
    assert rows["fair_score"].sum() == pytest.approx(rows["score"].sum(), rel=1e-10)
    assert {own.feature for own in usual.fitted.leaning[:2]} == {"income", "job"}
    assert sum(own.share for own in usual.fitted.leaning) == pytest.approx(1)


def test_boosted_scores_on_adult_reach_four_fifths():
    train, test = (pd.read_parquet(path).drop(columns=["married", "race"]) for path in (ADULT_TRAIN, ADULT_TEST))
    inputs = pd.concat([train, test]).drop(columns=["sex", "income"])
    inputs = inputs.astype({name: "category" for name in inputs if inputs[name].dtype.kind not in "if"})
    trees = HistGradientBoostingClassifier(random_state=0).fit(inputs[: len(train)], train["income"] == "high")
    train["score"], test["score"] = np.split(trees.predict_proba(inputs)[:, 1], [len(train)])
    result = adjusted(test, calibration=train, features="all", ignore="income", epsilon=0.35)
    rows = result.to_pandas()
    assert "'sex' is all but given away by 'Husband', 'Wife'" in texts(result)

    def ratio(column, cut_off):
        rates = (rows[column] >= cut_off).groupby(rows["sex"]).mean()
        return rates.min() / rates.max()

    assert ratio("score", 0.5) == pytest.approx(0.34, abs=0.02)
    assert ratio("fair_score", 0.5) >= 0.8
    assert roc_auc_score(rows["income"] == "high", rows["fair_score"]) >= 0.897
    for share in (0.1, 0.3, 0.5):
        before, after = (ratio(column, rows[column].quantile(1 - share)) for column in ("score", "fair_score"))
        assert after > before + 0.2


def test_a_saved_adjustment_needs_no_sensitive_column_and_scores_a_row_alone_alike(sh, usual):
    OLD.write_csv("old.csv")
    blind = NEW.drop("sex", "repaid").head(300)
    blind.write_csv("new.csv")
    fit = "fairctl mitigate old.csv --method adjust --sensitive sex --features all --label repaid --save a.json"
    assert "held back" in sh(f"{fit} --table points.csv -o old_fair.csv").err
    shown = sh("fairctl mitigate new.csv --transport a.json -o fair.csv").err
    assert "When it was fitted" in shown and "leans on" in shown
    batch = pl.read_csv("fair.csv")["fair_score"].to_numpy()
    alone = sh("head -2 new.csv | fairctl mitigate --transport a.json -q").out
    assert float(alone.splitlines()[1].split(",")[-1]) == batch[0]
    np.testing.assert_array_equal([usual.fitted.apply(blind[row])["fair_score"][0] for row in range(30)], batch[:30])

    points = pd.read_csv("points.csv").dropna(subset="value").groupby("feature")
    by_hand = logit(blind["score"].to_numpy()) + pd.read_csv("points.csv")["points"][0]
    for name, own in points:
        if name == "job":
            by_hand += own.set_index("value")["points"][blind[name]].to_numpy()
        else:
            knots = own[own["rule"] == "interpolate"]
            by_hand += np.interp(blind[name], knots["value"].astype(float), knots["points"])
    np.testing.assert_allclose(expit(by_hand), batch, rtol=1e-12)


def test_it_runs_under_dask_and_on_any_number_of_threads(usual):
    frame = NEW.drop("sex").to_pandas()
    parallel = dd.from_pandas(frame, npartitions=5).map_partitions(usual.fitted.apply).compute()
    np.testing.assert_array_equal(parallel["fair_score"], usual.fitted.apply(frame)["fair_score"])
    assert adjusted(label="repaid", threads=1).fitted.to_json() == usual.fitted.to_json()


def test_the_summary_is_from_rows_that_the_fit_never_saw():
    # Codes that say nothing of sex can close the gap only in the rows that they were fitted on.
    rng = np.random.default_rng(0)
    frame = applicants(600).with_columns(**{f"code{k}": rng.integers(60, size=600) for k in range(3)})
    codes = ["code0", "code1", "code2"]
    result = adjusted(frame, features=codes, categorical=codes, epsilon=0.6)
    rows, (share,) = result.table(), result.fitted.kept
    assert share.fitted == pytest.approx(kept(rows))
    assert share.held_out > share.fitted + 0.1 or share.fitted > 0.9
    in_sample = unfairness(rows, "fair_score") * rows["fair_score"].std()
    assert figure(result, "after", "w1") > in_sample


def test_it_says_how_far_weak_features_go():
    result = adjusted(features=["tenure"], epsilon=0.2)
    assert "cannot bring 'sex' to --epsilon 0.2. They go as far as" in texts(result)
    rows = result.table()
    assert roc_auc_score(rows["repaid"], rows["fair_score"]) > roc_auc_score(rows["repaid"], rows["score"]) - 0.02


def test_the_noise_of_many_small_groups_is_not_chased():
    result = adjusted(OLD.head(1500).with_columns(branch=np.arange(1500) % 40), sensitive="sex,branch")
    assert result.fitted.kept[0].fitted == pytest.approx(0.5, abs=0.02)
    assert "The groups of 'branch' differ by no more than chance" in texts(result)


def test_alike_groups_and_an_epsilon_of_one_change_nothing():
    twins = pl.concat([OLD.with_columns(sex=pl.lit(sex)) for sex in "FM"])
    for result in (adjusted(twins), adjusted(epsilon=1)):
        assert result.table()["fair_score"].to_list() == result.table()["score"].to_list()


@pytest.mark.parametrize(("bounds", "score"), [(None, lambda s: 900 * s), ("none", lambda s: 600 + 40 * logit(s))])
def test_prices_and_points_keep_their_total_in_any_unit(bounds, score):
    frame = OLD.with_columns(score=score(OLD["score"].to_numpy()), w=np.linspace(0.5, 2, len(OLD)))
    rows = adjusted(frame, bounds=bounds, weight="w").table()
    assert kept(rows) == pytest.approx(0.5, abs=0.04)
    assert rows["fair_score"].dot(rows["w"]) == pytest.approx(rows["score"].dot(rows["w"]), rel=1e-10)
    cents = adjusted(frame.with_columns(pl.col("score") * 100), bounds=bounds, weight="w").table()
    np.testing.assert_allclose(cents["fair_score"] / 100, rows["fair_score"], rtol=1e-4)


def test_rates_keep_their_total_by_exposure_and_a_price_of_zero_stays():
    frame = OLD.with_columns(years=np.where(OLD["sex"] == "F", 0.2, 1.0), score=OLD["score"] * (OLD["tenure"] > -2) / 5)
    result = adjusted(frame, exposure="years")
    rows = result.table()
    assert result.fitted.bounds == "non-negative"
    assert rows["fair_score"].dot(rows["years"]) == pytest.approx(rows["score"].dot(rows["years"]), rel=1e-10)
    assert ((rows["score"] == 0) == (rows["fair_score"] == 0)).all()


def test_banded_scores_can_be_adjusted():
    assert kept(adjusted(OLD.with_columns(score=(OLD["score"] * 5).ceil() * 100)).table()) == pytest.approx(
        0.5, abs=0.02
    )


def test_a_target_is_the_audits_w1_even_with_unknown_groups():
    frame = OLD.with_columns(sex=pl.when(pl.col("score") > 0.93).then(pl.lit("unknown")).otherwise("sex"))
    rows = adjusted(frame, target_unfairness=0.05)
    assert 0.048 < fairctl.audit(rows, sensitive="sex").value("w1", "sex") <= 0.05


def test_each_of_several_attributes_gets_its_own_epsilon():
    frame = OLD.with_columns(age=(40 + 8 * OLD["tenure"] + np.random.default_rng(0).normal(0, 12, len(OLD))).round())
    result = adjusted(frame, sensitive="sex,age:40", epsilon={"sex": 0.3, "age": 0.8})
    np.testing.assert_allclose([own.fitted for own in result.fitted.kept], [0.3, 0.8], atol=0.02)
    assert kept(result.table()) == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("constraint", ["equal-opportunity", "equalized-odds"])
def test_error_rates_come_together_whichever_end_is_favourable(constraint):
    options = {"constraint": constraint, "epsilon": 0.2, "approve": 0.5}
    high = adjusted(label="repaid", favourable="high", **options)
    risk = OLD.with_columns(score=1 - pl.col("score"), repaid=1 - pl.col("repaid"))
    low = adjusted(risk, label="repaid", favourable="low", **options)
    np.testing.assert_allclose(1 - low.table()["fair_score"], high.table()["fair_score"], atol=0.01)
    gap = f"{constraint.replace('-', '_')}_gap"
    audit = fairctl.audit(high.fitted.apply(NEW), sensitive="sex", label="repaid", favourable="high", approve=0.5)
    assert audit.value(gap, "sex") < 0.45 * audit.value(gap, "sex", score="score")
    assert figure(low, "after", gap) < 0.5 * figure(low, "before", gap)


def test_inferred_groups_close_the_true_gap_and_are_never_features():
    frame = with_proxy(OLD).drop("sex")
    options = {"sensitive": None, "membership": "sex=female,+male", "features": "all", "label": "repaid"}
    result = adjusted(frame, favourable="high", approve=0.5, **options)
    assert set(result.fitted.shapes.columns) <= set(FEATURES)
    assert kept(result.fitted.apply(NEW)) == pytest.approx(0.5, abs=0.1)
    assert figure(result, "after", "impact_ratio") > figure(result, "before", "impact_ratio") + 0.1
    sure = adjusted(frame.with_columns(female=(OLD["sex"] == "F") * 1.0), **options)
    np.testing.assert_allclose(sure.table()["fair_score"], adjusted().table()["fair_score"], atol=1e-6)


def test_within_closes_gaps_inside_each_stratum_and_keeps_its_total():
    pay = OLD.with_columns(score=pl.col("score") * 1000 + 5000 * (pl.col("job") == "trade"))
    result = adjusted(pay, within="job", features=["income", "tenure"])
    for _, own in result.table().group_by("job"):
        assert own["fair_score"].sum() == pytest.approx(own["score"].sum(), rel=1e-7)
    assert result.fitted.kept[0].fitted < 0.6
    assert {metric.segment for metric in result.summary} == {None, "care", "desk", "shop", "trade"}
    level_only = OLD.with_columns(score=1000.0 + 500 * (pl.col("job") == "trade"))
    assert not adjusted(level_only, within="job").fitted.coefficients.any()


def test_a_cap_holds_on_new_rows_and_keeps_the_total():
    result = adjusted(OLD.with_columns(pl.col("score") * 900), max_change=0.05, epsilon=0.1)
    new, rows = result.fitted.apply(NEW.with_columns(pl.col("score") * 900)), result.table()
    assert 0.049 < (new["fair_score"] / new["score"] - 1).abs().max() <= 0.05
    assert rows["fair_score"].sum() == pytest.approx(rows["score"].sum(), rel=1e-9)
    assert result.fitted.kept[0].fitted == pytest.approx(kept(rows)) and kept(rows) > 0.4


def test_strength_smooths_new_rows():
    def roughness(rows, score):
        return fairctl.audit(rows, score=score, features=FEATURES).value("roughness")

    rng = np.random.default_rng(0)
    old, new = (
        own.with_columns(score=expit(logit(own["score"].to_numpy()) + rng.normal(size=len(own))))
        for own in (OLD.head(1000), NEW.head(1000))
    )
    fitted = adjusted(old, sensitive=None, strength=3).fitted
    rows = fitted.apply(new)
    assert roughness(rows, "fair_score") < 0.7 * roughness(rows, "score")
    assert roc_auc_score(rows["repaid"], rows["fair_score"]) > roc_auc_score(rows["repaid"], rows["score"])
    assert fitted.table().row(0, named=True)["points"] == fitted.slope < 1


def test_a_large_table_is_fitted_on_a_sample_that_keeps_a_small_group(monkeypatch):
    monkeypatch.setattr(adjuster, "FIT_ROWS", 3000)
    frame = NEW.filter((pl.col("sex") == "M") | (pl.int_range(pl.len()) % 12 == 0))
    rows = adjusted(frame).table()
    assert kept(rows) == pytest.approx(0.5, abs=0.06)
    assert 0.047 < fairctl.audit(adjusted(frame, target_unfairness=0.05), sensitive="sex").value("w1", "sex") <= 0.05
    assert rows["fair_score"].sum() == pytest.approx(rows["score"].sum(), rel=1e-10)


def test_all_features_leaves_out_the_attribute_the_label_and_scores_by_any_name():
    frame = OLD.with_columns(
        title=pl.col("sex").replace({"F": "Ms", "M": "Mr"}),
        points=(600 - 40 * logit(OLD["score"].to_numpy())).round(),
        decision=(pl.col("score") > 0.5).cast(int),
        id=np.arange(len(OLD)),
    )
    joined = frame.select("id", bureau=pl.col("income") * 2)
    result = adjusted(frame, features="all", label="repaid", id="id", join=joined)
    assert set(result.fitted.shapes.columns) <= set(FEATURES)
    assert "'title' is not used as a feature: it gives away 'sex'" in texts(result)
    assert "'points' is not used" in texts(result)
    assert "--features all means 'income', 'job', 'tenure'." in texts(result)
    assert "'repaid' is not used as a feature: the score is its probability" in texts(adjusted(features="all"))
    with pytest.raises(InputError, match="'title' cannot be a feature"):
        adjusted(frame, features=["income", "title"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["income", "SEX"]}, "is sensitive"),
        ({"features": None}, "Name the columns"),
        ({"features": ["repaid"], "label": "repaid"}, "another role"),
        ({"constraint": "equalized-odds"}, "needs a `label`"),
        ({"constraint": "equal-opportunity", "label": "repaid"}, "needs `favourable"),
        ({"score": "repaid"}, "0/1 decisions"),
        ({"delta": 2}, "needs `strength`"),
        ({"level_up": True, "favourable": "high"}, "does not apply"),
        ({"epsilon": {"race": 0.5}}, "not sensitive"),
        ({"where": "sex=F"}, "fewer than two groups"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        adjusted(**options)


def test_new_rows_are_checked(usual):
    with pytest.raises(InputError, match="fixed in the"):
        fairctl.mitigate(NEW, transport=usual.fitted, epsilon=0.2)
    with pytest.raises(InputError, match="out of range"):
        usual.fitted.apply(NEW.with_columns(pl.col("score") * 100))
    assert "'job'" in texts(fairctl.mitigate(NEW.head(9).with_columns(job=pl.lit("pilot")), transport=usual.fitted))


def test_the_first_version_of_the_file_gives_the_scores_that_it_gave():
    folder = ROOT / "tests" / "kept" / "0.2.0"
    rows = pl.read_csv(folder / "adjusted.csv")
    fair = fairctl.Adjustment.load(folder / "adjustment.json").apply(rows.drop("fair_score"))["fair_score"]
    np.testing.assert_allclose(fair, rows["fair_score"], rtol=1e-13)


def test_no_cut_off_is_assumed_for_an_adjustment_that_was_fitted_for_another(usual):
    own = adjusted(favourable="high", approve=0.2).fitted
    assumed = [fairctl.mitigate(OLD, transport=fitted).changes.assumed_cut_off for fitted in (usual.fitted, own)]
    assert assumed == [0.5, None]


def test_a_level_that_gives_the_attribute_away_is_found_among_counts():
    frame = OLD.with_columns(n=pl.when(sex="F", job="trade").then(1).otherwise(100))
    assert "'sex' is all but given away by 'trade'" in texts(adjusted(frame, count="n"))


def test_a_table_of_counts_holds_back_people_and_not_whole_rows():
    coarse = NEW.drop("tenure").with_columns(pl.col("income").round().clip(-1, 2))
    people = coarse.with_columns(pl.col("score").mean().over("income", "job"))
    counts = people.group_by(people.columns, maintain_order=True).len("n")
    options = {"features": "income,job", "label": "repaid"}
    rows, counted = adjusted(people, **options), adjusted(counts, count="n", **options)
    assert counted.fitted.kept[0].held_out == pytest.approx(rows.fitted.kept[0].held_out, abs=0.1)
    assert figure(counted, "after", "auc") == pytest.approx(figure(rows, "after", "auc"), abs=0.02)


def test_two_attributes_with_different_proxies_are_both_repaired():
    rows = applicants(10_000, link=0.8)
    rows = rows.with_columns(old=np.random.default_rng(0).normal(0.9 * rows["tenure"]) > 0)
    result = adjusted(rows, sensitive="sex,old", epsilon=0.4)
    assert not result.notes
    after = result.table()
    for name, value in (("sex", "F"), ("old", True)):
        before, now = (
            wasserstein_distance(after.filter(pl.col(name) == value)[score], after[score]) / after[score].std()
            for score in ("score", "fair_score")
        )
        assert now / before == pytest.approx(0.4, abs=0.03)


def test_asking_for_more_than_the_features_can_give_never_gives_much_less():
    rows = applicants(10_000, link=0.8)
    noisy_tenure = np.random.default_rng(0).normal(0.9 * rows["tenure"])
    rows = rows.with_columns(age=np.digitize(noisy_tenure, [-1.2, 1.2]))
    kept = [
        max(own.fitted for own in adjusted(rows, sensitive="sex,age", epsilon=epsilon).fitted.kept)
        for epsilon in (0.5, 0.3, 0.1, 0)
    ]
    assert kept[:2] == pytest.approx([0.5, 0.3], abs=0.02)
    assert (np.diff(kept) < 0.03).all()


def scored_by_hidden_groups(seed):
    """The score reads two attributes that the features know nothing of."""
    rows, (a, b) = applicants(20_000, seed, link=0.8), np.random.default_rng([seed, 1]).random((2, 20_000)) < 0.5
    return rows.with_columns(a=a, b=b, score=expit(logit(rows["score"].to_numpy()) + 0.8 * a + 0.8 * b - 0.8))


@pytest.mark.parametrize("seed", [0, 5, 7])
def test_a_gap_is_not_drowned_by_exaggerating_the_scores_and_the_summary_is_of_the_saved_fit(seed):
    result = adjusted(scored_by_hidden_groups(seed), sensitive="a,b", epsilon=0.3)
    assert "cannot bring" in texts(result)
    new = fairctl.audit(scored_by_hidden_groups(seed + 10), transport=result.fitted, label="repaid")
    assert new.value("log_loss") < new.value("log_loss", score="score") + 0.02
    assert all(own.held_out == pytest.approx(own.fitted, abs=0.08) for own in result.fitted.kept)
