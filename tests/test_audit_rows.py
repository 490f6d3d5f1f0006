"""Audits of segments, of rows with blank labels, and of a saved repair's result."""

import numpy as np
import polars as pl
import pytest
from helpers import selections

import fairctl

ROLES = {"sensitive": "sex", "label": "label", "favourable": "high", "threshold": 0.5}


def figures(audit, segment=None):
    return {
        (m.metric, m.attribute, m.group, end): getattr(m, end)
        for m in audit.metrics
        for end in ("value", "low", "high")
        if m.segment == segment and getattr(m, end) is not None
    }


def test_a_segment_is_the_audit_of_its_rows(scored):
    audit = fairctl.audit(scored, by="region", weight="weight", **ROLES)
    assert audit.segments == ["east", "north", "west"]
    for region in audit.segments:
        alone = fairctl.audit(scored.filter(region=region), weight="weight", **ROLES)
        assert figures(audit, region) == pytest.approx(figures(alone), rel=1e-9)


def test_segments_share_the_whole_tables_cut_off(scored):
    audit = fairctl.audit(scored, by="region", sensitive="sex", favourable="high", approve=0.3)
    west = scored.filter(region="west")["score"]
    assert audit.value("favourable_rate", segment="west") == (west >= audit.thresholds["score"]).mean() > 0.35


def jobs(**segments):
    return pl.concat(selections(**groups).with_columns(job=pl.lit(job)) for job, groups in segments.items())


def test_a_limit_holds_in_every_segment():
    frame = jobs(x={"A": (100, 400), "B": (300, 400)}, y={"A": (300, 400), "B": (100, 400)}, z={"A": (5, 10)})
    options = {"sensitive": "g", "favourable": "high", "min": {"impact_ratio": 0.8}}
    assert fairctl.audit(frame, **options).passed
    checks = fairctl.audit(frame, by="job", **options).checks
    assert [(check.segment, check.verdict, check.group) for check in checks] == [
        (None, "pass", "A"),
        ("x", "fail", "A"),
        ("y", "fail", "B"),
        ("z", "inconclusive", None),
    ]


def test_a_group_is_left_out_by_its_share_of_the_whole():
    frame = jobs(x={"A": (500, 1000), "B": (500, 1000)}, y={"A": (0, 10), "B": (500, 1000), "C": (9, 10)})
    audit = fairctl.audit(frame, sensitive="g", by="job", min_share=0.02)
    gap = audit.get("parity_gap", "g", segment="y")
    assert (gap.value, gap.worst, gap.versus) == (0.5, "A", "B")


@pytest.mark.parametrize("words", [False, True])
def test_blank_labels(scored, words):
    label = pl.col("label").replace_strict({0: "bad", 1: "good"}) if words else pl.col("label")
    blank = pl.when(pl.col("id") % 2 == 0).then(pl.lit("N/A")) if words else None
    rows = scored.with_columns(label=pl.when(pl.col("score") + pl.col("weight") / 5 > 0.7).then(label).otherwise(blank))
    known = rows.filter(pl.col("label").is_not_null() & (pl.col("label").cast(str) != "N/A"))
    options = ROLES | {"positive": "good" if words else None}
    audit, labelled, everyone = (fairctl.audit(table, **options) for table in (rows, known, scored.with_columns(label)))
    for name in ("auc", "tpr", "fpr", "mse", "log_loss", "actual_to_expected", "accuracy"):
        assert audit.get(name, "sex", "F") == labelled.get(name, "sex", "F")
    assert audit.get("equalized_odds_gap", "sex") == labelled.get("equalized_odds_gap", "sex")
    assert audit.get("impact_ratio", "sex") == everyone.get("impact_ratio", "sex")
    share = len(known.filter(sex="F")) / len(rows.filter(sex="F"))
    assert audit.value("labelled_share", "sex", "F") == share
    assert any(f"'F' {share:.0%}" in note.text and "turned down" in note.text for note in audit.notes)


def test_outcomes_of_the_approved_alone_prove_no_equal_opportunity(scored):
    rows = scored.with_columns(label=pl.when(pl.col("score") >= 0.5).then("label"))
    audit = fairctl.audit(rows, max={"equal_opportunity_gap": 0.05, "predictive_parity_gap": 0.2}, **ROLES)
    assert [(check.verdict, check.value is None) for check in audit.checks] == [("fail", True), ("pass", False)]


def test_a_group_with_no_labelled_amounts(scored):
    rows = scored.with_columns(loss=pl.when(pl.col("sex") == "M").then("weight"))
    audit = fairctl.audit(rows, sensitive="sex", label="loss")
    men = rows.filter(sex="M")
    assert audit.value("mse") == pytest.approx(((men["score"] - men["loss"]) ** 2).mean())
    assert audit.get("mse", "sex", "F").note == "no row has a label"
    with pytest.raises(fairctl.InputError, match="every label is blank"):
        fairctl.audit(rows.filter(sex="F"), label="loss")


@pytest.mark.parametrize("method", [{}, {"method": "thresholds", "constraint": "parity", "label": "label"}])
def test_a_saved_repair_needs_no_model(scored, method):
    repaired = fairctl.mitigate(scored, sensitive="sex", **method)
    expected = fairctl.audit(repaired, sensitive="sex").metrics
    assert fairctl.audit(scored, transport=repaired.fitted).metrics == expected
    assert fairctl.audit(repaired, transport=repaired.fitted).metrics == expected


def test_a_repair_that_did_not_make_the_column_is_refused(scored):
    other = fairctl.mitigate(scored, sensitive="region").fitted
    with pytest.raises(fairctl.InputError, match="is not what `transport` makes"):
        fairctl.audit(fairctl.mitigate(scored, sensitive="sex"), transport=other)


def test_a_model_of_rates_brings_its_exposure(scored):
    rng = np.random.default_rng(0)
    rows = scored.head(600).select("sex", x="score", years="weight")
    rows = rows.with_columns(claims=rng.poisson(rows["x"] * rows["years"] / 3))
    model = fairctl.train(rows, label="claims", family="poisson", exposure="years", sensitive="sex")
    audit = fairctl.audit(rows, model=model)
    assert (audit.columns["score"].kind, audit.thresholds["score"], audit.family) == ("rate", None, "poisson")
    assert audit.value("actual_to_expected") == pytest.approx(1)


def test_a_repair_of_small_rates_says_that_they_are_no_probabilities(scored):
    fitted = fairctl.mitigate(scored, sensitive="sex", exposure="weight").fitted
    assert fairctl.audit(scored, transport=fitted).thresholds == {"score": None, "fair_score": None}
