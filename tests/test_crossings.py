"""Verdicts and figures where two features meet. All tables are synthetic."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.stats import wasserstein_distance

import fairctl


def warnings(audit):
    return " ".join(note.text for note in audit.notes if note.level == "warning")


def staff(pay, seniors):
    """Each group is paid its own multiple of the level's rate, and has its own number of seniors in 100."""
    rng = np.random.default_rng(0)
    rows = [
        (group, "senior" if place < seniors[group] else "junior", factor * (80 if place < seniors[group] else 40))
        for group, factor in pay.items()
        for place in range(100)
    ]
    frame = pl.DataFrame(rows, schema=["g", "level", "pay"], orient="row")
    return frame.with_columns(pl.col("pay") * np.exp(rng.normal(0, 0.002, len(frame))))


PAY = {"score": "pay", "sensitive": "g", "control": "level", "favourable": "high"}


def test_a_floor_on_an_adjusted_gap_fails_if_the_best_paid_group_is_behind_within_levels():
    frame = staff({"F": 0.9, "M": 1.0}, {"F": 80, "M": 20})
    audit = fairctl.audit(frame, **PAY, min={"adjusted_percent_gap": -0.05, "adjusted_gap": -2})
    assert [(check.verdict, check.group, check.versus) for check in audit.checks] == [("fail", "F", "M")] * 2
    stated = fairctl.audit(frame, **PAY, reference="g=M")
    for check in audit.checks:
        same = stated.get(check.metric, "g", "F")
        assert (check.value, check.low, check.high) == pytest.approx((same.value, same.low, same.high))
    assert fairctl.audit(frame, **PAY, reference="g=F", min={"adjusted_percent_gap": -0.05}).passed


def test_a_ceiling_on_an_adjusted_gap_holds_between_groups_on_either_side_of_the_reference():
    frame = staff({"a": 1.0, "b": 1.04, "c": 0.96}, {"a": 80, "b": 20, "c": 20})
    (check,) = fairctl.audit(frame, **PAY, max={"adjusted_percent_gap": 0.05}).checks
    assert (check.verdict, check.group, check.versus) == ("fail", "c", "b")
    assert check.value == pytest.approx(1 - 0.96 / 1.04, abs=1e-3)
    assert fairctl.audit(frame, **PAY, reference="g=a", max={"adjusted_percent_gap": 0.05}).passed


def test_limits_that_cannot_fail_do_not_pass_unremarked():
    frame = staff({"F": 1.3, "M": 1.0}, {"F": 50, "M": 50})
    premiums = {"score": "pay", "sensitive": "g", "favourable": "low"}
    with pytest.raises(fairctl.InputError, match="would check nothing"):
        fairctl.audit(frame, **premiums, min={"percent_gap": -0.05})
    assert not fairctl.audit(frame, **premiums, reference="g=F", min={"percent_gap": -0.05}).passed
    assert "cannot fail" in warnings(fairctl.audit(frame, **premiums, threshold=90, max={"impact_ratio": 1.25}))
    band = {"min": {"impact_ratio": 0.8}, "max": {"impact_ratio": 1.25}}
    assert "cannot fail" not in warnings(fairctl.audit(frame, **premiums, threshold=90, **band))


@pytest.mark.parametrize("unit", [1 / 365, 1 / 12, 1, 1000])
def test_a_median_does_not_depend_on_the_unit_of_the_weights(unit):
    rng = np.random.default_rng(1)
    for _ in range(5):
        premiums, months = rng.integers(100, 900, 12), rng.integers(1, 4, 12)
        audit = fairctl.audit(pl.DataFrame({"score": premiums, "e": months * unit}), exposure="e")
        median = audit.get("median")
        assert median.value == np.median(np.repeat(premiums, months))
        assert median.low <= median.value <= median.high


def test_a_verdict_counts_people_where_rows_stand_for_many():
    frame = pl.DataFrame({"g": ["F", "F", "M", "M"], "score": [1, 0, 1, 0], "n": [38, 62, 50, 50]})
    audit = fairctl.audit(frame, sensitive="g", count="n", favourable="high", min={"impact_ratio": 0.8})
    for form in ("markdown", "junit"):
        assert re.search(r"100 people\. About [\d,]+ people in all", audit.render(form))


def test_against_says_that_the_segments_of_the_baseline_go_unchecked():
    frame = staff({"F": 1.0, "M": 1.0}, {"F": 50, "M": 50})
    earlier = fairctl.audit(frame, score="pay", sensitive="g", by="level")
    assert "its segments, by 'level'" in warnings(fairctl.audit(frame, score="pay", sensitive="g", against=earlier))


def test_a_tariff_keeps_actual_over_expected_beside_its_controls():
    frame = staff({"F": 1.0, "M": 1.0}, {"F": 50, "M": 50}).with_columns(claims=pl.col("pay") * 1.25)
    assert re.search(r"A/E[\s\S]*1\.250", fairctl.audit(frame, **PAY, label="claims").render("markdown"))


def test_a_constant_tariff_has_a_gini_of_exactly_0():
    frame = pl.DataFrame({"score": [100.0] * 40, "claims": np.arange(40.0) % 7 * 13.1, "e": np.linspace(0.1, 1, 40)})
    gini = fairctl.audit(frame, label="claims", exposure="e").get("gini")
    assert (gini.value, gini.low, gini.high) == (0, 0, 0)


def test_a_few_rows_of_unknown_group_do_not_set_w1_anywhere():
    scores = np.random.default_rng(0).beta(2, 8, 1000)
    frame = pl.DataFrame({"g": ["F"] * 500 + ["M"] * 500 + [None] * 6, "score": np.append(scores, [0.95] * 6)})
    w1 = fairctl.audit(frame, sensitive="g").value("w1", "g")
    everyone = frame["score"].to_numpy()
    assert w1 == pytest.approx(max(wasserstein_distance(own, everyone) for own in (scores[:500], scores[500:])))

    def summarised(**options):
        repaired = fairctl.mitigate(frame, sensitive="g", **options)
        return [metric.value for metric in repaired.summary if metric.metric == "w1"], repaired.table()

    (before, after), rows = summarised()
    assert before == pytest.approx(w1)
    assert after == pytest.approx(fairctl.audit(rows, sensitive="g").value("w1", "g", score="fair_score"))
    assert summarised(target_unfairness=w1 * 1.01)[0] == pytest.approx([w1, w1])
    page = re.sub("<[^>]+>", " ", fairctl.report(frame, sensitive="g").html)
    assert re.search(r"unfairness \(w1\) from (\S+)", page)[1] == f"{w1:.4f}"
    assert float(re.search(r"Sum of w1 over the attributes\s+(\S+)", page)[1]) == pytest.approx(w1, abs=1e-3)


@pytest.mark.parametrize("option", ["weight", "exposure"])
def test_rows_with_no_weight_do_not_pad_a_group_of_one(option):
    frame = staff({"F": 1.0, "M": 1.0}, {"F": 50, "M": 50}).with_columns(w=1.0)
    padded = pl.DataFrame({"g": ["X"] * 8, "level": "senior", "pay": 987.6, "w": [1.0] + [0.0] * 7})
    audit = fairctl.audit(pl.concat([frame, padded]), **PAY, **{option: "w"})
    assert audit.value("count", "g", "X") == 1
    assert "987" not in audit.render("markdown", detail=True)
    assert "987" in audit.render("table")
    assert not re.search(r"-10[1-9]\.\d%|-100\.[1-9]%", audit.render("table"))
    weightless = fairctl.audit(pl.concat([frame, padded[1:]]), **PAY, **{option: "w"})
    assert "'X' has no weight" in warnings(weightless)


def applicants():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"g": ["F", "M"] * 150, "x": rng.normal(np.tile([0, 0.5], 150))})
    return frame.with_columns(y=pl.col("x") + rng.normal(size=300) > 0)


def test_a_repair_is_judged_at_the_cut_off_of_the_decisions_before_it_and_is_never_dropped():
    model = fairctl.train(applicants(), label="y", features="x", sensitive="g")
    decided = fairctl.predict(applicants(), model=model, threshold=0.7).table()
    repair = fairctl.mitigate(decided.select("g", "score"), sensitive="g").fitted
    thresholds = fairctl.audit(decided, transport=repair).thresholds
    assert thresholds["fair_score"] == thresholds["score"] == pytest.approx(0.7, abs=0.01)
    with pytest.raises(fairctl.InputError, match="Run predict first"):
        fairctl.audit(applicants(), model=model, transport=repair)


def test_against_says_when_a_batch_is_too_small_to_show_any_change():
    options = {"score": "y", "sensitive": "g", "favourable": "high"}
    earlier = fairctl.audit(applicants(), **options)
    few = pl.DataFrame({"g": ["F", "F", "M", "M"], "y": [False, False, True, True]})
    assert "could not have seen any change in impact_ratio" in warnings(fairctl.audit(few, **options, against=earlier))
    assert not warnings(fairctl.audit(applicants(), **options, against=earlier))
    blind = fairctl.audit(few, **options, against=earlier)
    assert not blind.passed and {check.verdict for check in blind.checks if check.metric == "impact_ratio"} == {
        "inconclusive"
    }


def test_a_group_that_is_left_out_is_marked_beside_its_figures():
    frame = pl.concat([applicants(), applicants().head(20).with_columns(g=pl.lit("X"))])
    audit = fairctl.audit(frame, score="y", sensitive="g", min_share=0.1)
    assert re.search(r"X †[\s\S]*† under --min-share", audit.render("table"))
    assert "left out of the findings and limits: 'X'" in audit.render("table", detail=True)
