"""Group metrics: known answers, and agreement with Fairlearn, scikit-learn and SciPy."""

import fairlearn.metrics as fl
import numpy as np
import polars as pl
import pytest
import sklearn.metrics as sk
from helpers import MOTOR, grouped, selections
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fairctl
from fairctl.metrics.curves import lowest_ratios
from fairctl.metrics.outcome import Outcome
from fairctl.stats.distribution import Distribution
from fairctl.stats.order import sorting_order

DECISION_METRICS = {
    "selection_rate": fl.selection_rate,
    "tpr": fl.true_positive_rate,
    "fpr": fl.false_positive_rate,
    "fnr": fl.false_negative_rate,
    "precision": sk.precision_score,
    "accuracy": sk.accuracy_score,
    "f1": sk.f1_score,
}
SCORE_METRICS = {
    "auc": sk.roc_auc_score,
    "log_loss": sk.log_loss,
    "mse": sk.mean_squared_error,
    "mae": sk.mean_absolute_error,
    "mean": fl.mean_prediction,
}


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize("attribute", ["sex", "region", "sex*region"])
def test_agreement_with_fairlearn_and_scikit_learn(scored, weight, attribute):
    frame = scored.with_columns(pl.col("score").round(2), (pl.col("sex") + "*" + pl.col("region")).alias("sex*region"))
    audit = fairctl.audit(frame, sensitive="sex,region", label="label", weight=weight)
    labels, scores, groups = (frame[name].to_numpy() for name in ("label", "score", attribute))
    decisions, weights = (scores >= 0.5) * 1, weight and frame[weight].to_numpy()
    frames = {}
    for metrics, output in ((DECISION_METRICS, decisions), (SCORE_METRICS, scores)):
        for name, metric in metrics.items():
            theirs = frames[name] = fl.MetricFrame(
                metrics=metric,
                y_true=labels,
                y_pred=output,
                sensitive_features=groups,
                sample_params={"sample_weight": weights},
            )
            assert audit.value(name) == pytest.approx(theirs.overall, abs=1e-9)
            assert {g: audit.value(name, attribute, g) for g in set(groups)} == pytest.approx(
                dict(theirs.by_group), abs=1e-9
            )
    for name, metric in {
        "parity_gap": fl.demographic_parity_difference,
        "impact_ratio": fl.demographic_parity_ratio,
        "equal_opportunity_gap": fl.equal_opportunity_difference,
        "equalized_odds_gap": fl.equalized_odds_difference,
    }.items():
        expected = metric(labels, decisions, sensitive_features=groups, sample_weight=weights)
        assert audit.value(name, attribute) == pytest.approx(expected, abs=1e-9)
    assert audit.value("predictive_parity_gap", attribute) == pytest.approx(frames["precision"].difference(), abs=1e-9)
    deviation = np.sqrt(np.cov(scores, aweights=weights, ddof=0))
    assert audit.value("smd", attribute) == pytest.approx(frames["mean"].difference() / deviation, abs=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([6, 50, 5000]), st.sampled_from([0, 1, 12]), st.sampled_from([0, 1e6]))
def test_distances_agree_with_scipy_and_numpy(seed, rows, decimals, offset):
    rng = np.random.default_rng(seed)
    groups, weights = np.arange(rows) % 3, rng.integers(1, 4, rows)
    scores = rng.normal(0.2 * groups, 1 + groups).round(decimals) + offset
    frame = pl.DataFrame({"g": groups, "score": scores, "w": weights})
    audit, weighted = (fairctl.audit(frame, sensitive="g", **{role: "w"}) for role in ("count", "weight"))
    everyone, levels = np.repeat(scores, weights), np.linspace(0.01, 0.99, 100)
    for group in range(3):
        own = np.repeat(scores[groups == group], weights[groups == group])
        expected = {
            "w1": stats.wasserstein_distance(own, everyone),
            "ks": stats.ks_2samp(own, everyone, method="asymp").statistic,
            "quantile_gap": np.abs(np.quantile(own, levels) - np.quantile(everyone, levels)).max(),
            "scoring_rate": (own > np.median(everyone)).mean(),
        }
        assert {name: audit.value(name, "g", str(group)) for name in expected} == pytest.approx(
            expected, abs=1e-9 + offset * 1e-15
        )
        # Quantiles are interpolated between people, and a sampling weight makes no more of those.
        del expected["quantile_gap"]
        assert {name: weighted.value(name, "g", str(group)) for name in expected} == pytest.approx(
            expected, abs=1e-9 + offset * 1e-15
        )


@pytest.mark.parametrize("counts", [(2, 9, 8, 10), (0, 5, 5, 5), (400, 1000, 4500, 10_000), (3, 7, 3, 6)])
def test_the_significance_test_is_fishers(counts):
    a, n, b, m = counts
    audit = fairctl.audit(selections(A=(a, n), B=(b, m)), sensitive="g")
    assert audit.get("impact_ratio", "g", "A").p_value == pytest.approx(
        stats.fisher_exact([[a, n - a], [b, m - b]]).pvalue
    )


def test_blank_rows_are_shown_and_left_out_of_gaps():
    audit = fairctl.audit(pl.DataFrame({"g": ["A", "A", "B", "B", None], "score": [1, 0, 1, 0, 1]}), sensitive="g")
    assert [audit.value("count", "g", group) for group in audit.groups["g"]] == [2, 2, 1]
    assert audit.value("selection_rate", "g", "(unknown)") == 1
    assert (audit.value("parity_gap", "g"), audit.value("impact_ratio", "g")) == (0, 1)


def test_a_small_group_never_vanishes():
    audit = fairctl.audit(selections(A=(20, 40), B=(20, 40), C=(0, 20)), sensitive="g")
    assert (audit.value("parity_gap", "g"), audit.value("impact_ratio", "g")) == (0.5, 0)


def test_equal_groups_have_a_gap_interval_that_covers_zero():
    gap = fairctl.audit(selections(**dict.fromkeys("ABCD", (10, 20))), sensitive="g").get("parity_gap", "g")
    assert gap.low == 0 < gap.high


def test_a_group_of_one_has_a_wide_interval():
    rate = fairctl.audit(selections(A=(25, 50), B=(1, 1)), sensitive="g").get("selection_rate", "g", "B")
    assert rate.high - rate.low > 0.9


def test_a_group_with_no_positives_has_no_tpr():
    audit = fairctl.audit(
        grouped(A=[0.9, 0.2], B=[0.8, 0.1]).with_columns(y=pl.Series([1, 0, 0, 0])), sensitive="g", label="y"
    )
    assert audit.value("tpr", "g", "B") is None and "no positive" in audit.get("tpr", "g", "B").note
    assert audit.value("equal_opportunity_gap", "g") is None


def test_a_score_on_the_threshold_is_selected():
    audit = fairctl.audit(pl.DataFrame({"score": [0.9, 0.8, 0.2, 0.1], "y": [1, 1, 0, 1]}), label="y", threshold=0.8)
    assert [audit.value(name) for name in ("tpr", "fpr", "accuracy")] == [2 / 3, 0, 0.75]


def test_decisions_in_words():
    assert fairctl.audit(grouped(A=["yes"] * 3, B=["no"] * 3), sensitive="g").value("parity_gap", "g") == 1
    words = grouped(A=["approved"] * 3, B=["denied", "Approved"])
    assert fairctl.audit(words, sensitive="g", selected="approved").value("impact_ratio", "g") == 0.5
    with pytest.raises(fairctl.InputError, match="`selected`"):
        fairctl.audit(words, sensitive="g")


def test_w1_sees_a_tail_that_quantiles_miss():
    audit = fairctl.audit(grouped(A=[0] * 399 + [1000], B=[0] * 400), sensitive="g")
    assert (audit.value("w1", "g"), audit.value("quantile_gap", "g")) == pytest.approx((1.25, 0))


def test_the_favourable_end_and_the_reference_group():
    frame = selections(A=(10, 100), B=(20, 100), C=(40, 100))
    assert fairctl.audit(frame, sensitive="g").value("impact_ratio", "g") == 0.25
    assert "Assumed" in str(fairctl.audit(frame, sensitive="g"))
    assert fairctl.audit(frame, sensitive="g", favourable="low").value("impact_ratio", "g") == 60 / 90
    against_b = fairctl.audit(frame, sensitive="g", reference="g=b")
    assert [against_b.value("impact_ratio", "g", group) for group in (None, "A", "B", "C")] == [0.5, 0.5, 1, 2]


@pytest.mark.parametrize("favourable", ["high", "low"])
def test_the_curve_over_thresholds_is_the_audits_ratio(scored, favourable):
    groups = [Distribution.of(own["score"].to_numpy()) for own in scored.partition_by("region")]
    curve = lowest_ratios(groups, np.array([0.3, 0.6]), Outcome(favourable))
    audits = [fairctl.audit(scored, sensitive="region", threshold=cut, favourable=favourable) for cut in (0.3, 0.6)]
    assert curve == pytest.approx([audit.value("impact_ratio", "region") for audit in audits])


def test_amounts_with_exposure():
    audit = fairctl.audit(MOTOR, score="premium", label="claim_cost", exposure="exposure", sensitive="gender")
    women = pl.read_csv(MOTOR).filter(gender="F")
    expected = women["premium"] * women["exposure"]
    assert audit.value("actual_to_expected", "gender", "F") == pytest.approx(women["claim_cost"].sum() / expected.sum())
    assert audit.value("mse", "gender", "F") == pytest.approx(sk.mean_squared_error(women["claim_cost"], expected))
    assert audit.get("impact_ratio", "gender") is None


def test_calibration_error_by_deciles(scored):
    audit = fairctl.audit(scored, label="label", sensitive="sex")
    women = scored.with_columns(decile=(pl.col("score").rank() - 1) // 300).filter(sex="F")
    gaps = women.group_by("decile").agg((pl.col("label") - pl.col("score")).sum().abs())["label"]
    assert audit.value("calibration_error", "sex", "F") == pytest.approx(gaps.sum() / len(women), abs=2e-3)


def figures_of(audit):
    return audit.table().select("value", "low", "high", "rows", "chance", "p_value").to_numpy()


@pytest.fixture(scope="module")
def untidy(scored):
    """Tied scores, rows with no weight, blank labels, and a region with none."""
    return scored.with_columns(
        pl.col("score").round(2),
        weight=pl.col("weight") * (pl.col("id") % 7 > 0),
        label=pl.when(pl.col("id") % 5 > 0, pl.col("region") != "west").then("label"),
    )


@pytest.mark.parametrize("options", [{}, {"weight": "weight"}, {"exposure": "weight", "task": "regression"}])
@pytest.mark.parametrize("rows", [97, 700])
def test_figures_do_not_depend_on_which_groups_are_measured_together(untidy, monkeypatch, options, rows):
    together = figures_of(fairctl.audit(untidy, sensitive="sex,region", label="label", **options))
    for module in ("stats.runs", "auditing.measuring"):
        monkeypatch.setattr(f"fairctl.{module}.CHUNK", rows)
    apart = figures_of(fairctl.audit(untidy, sensitive="sex,region", label="label", **options))
    np.testing.assert_allclose(apart, together, rtol=1e-9, atol=1e-12)


def test_among_many_groups_no_ratio_to_the_highest_can_be_over_one():
    groups = {f"large {k}": (60, 100) for k in range(70)} | {f"small {k}": (1, 2) for k in range(70)}
    ratios = fairctl.audit(selections(**groups), sensitive="g").table().filter(metric="impact_ratio")
    assert ratios["high"].max() == 1


def test_empty_intersections_stay_visible(scored):
    audit = fairctl.audit(scored.filter((pl.col("sex") == "M") | (pl.col("region") != "west")), sensitive="sex,region")
    assert audit.value("count", "sex*region", "F*west") == 0
    assert audit.value("impact_ratio", "sex*region") > 0


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 15]), st.sampled_from([1, 1e9, 1e30]))
def test_the_sorting_order_is_numpys(seed, decimals, outlier):
    scores = np.append(np.random.default_rng(seed).normal(size=20_000).round(decimals), outlier)
    assert (sorting_order(scores) == np.argsort(scores, kind="stable")).all()
