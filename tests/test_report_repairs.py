"""The report's chapters on the user's own repair, and on a trial one."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import fairctl
from fairctl.reporting import html


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    """These tests read what the charts hold, and drawing them would take most of the time."""
    monkeypatch.setattr(html, "draw", lambda *_, **__: b"<svg></svg>")


def drawing(report, name):
    return next(chart.drawing for chart in report.charts if chart.name == name)


def test_an_outside_models_saved_map_is_the_one_studied(scored):
    prices = scored.with_columns(pl.col("score") * 1000).rename({"score": "price"})
    rows = fairctl.mitigate(prices, score="price", sensitive="sex,region", max_change=0.1, favourable="low")
    report = fairctl.report(prices, transport=rows.fitted, label="label", threshold=500)
    assert "What the repair did" in report.html and "What a repair would cost" not in report.html
    table = rows.table()
    moves = (table["fair_score"] / table["price"] - 1).to_numpy()
    boxes = drawing(report, "winners")
    women = np.quantile(moves[table["sex"] == "F"], [0.05, 0.25, 0.5, 0.75, 0.95], method="inverted_cdf")
    np.testing.assert_allclose(boxes.quantiles[boxes.labels.index("sex=F")], women)
    changed = ((table["price"] >= 500) != (table["fair_score"] >= 500)).mean()
    assert f"{changed:.1%} of decisions change" in report.html and "rise, by up to 10.0%" in report.html
    assert f"to {roc_auc_score(table['label'], table['fair_score']):.3f}" in report.html
    steps = drawing(report, "waterfall-made")
    assert steps.steps == ["sex", "region", "the cap"] and steps.totals[2] < steps.totals[3] / 10
    assert steps.totals[3] == pytest.approx(report.findings.value("unfairness", score="fair_score"))
    assert "Two people with the same score" in report.html


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "thresholds", "constraint": "parity", "label": "label"}, "a threshold of its own"),
        ({"method": "adjust", "features": "hint"}, "reads no sensitive attribute"),
    ],
)
def test_every_kind_of_saved_repair_has_its_chapter(scored, options, words):
    table = scored.with_columns(hint=pl.col("weight") + 2 * (pl.col("sex") == "M"))
    rows = fairctl.mitigate(table, sensitive="sex", favourable="high", **options)
    report = fairctl.report(table, transport=rows.fitted, label="label")
    ratios = [report.findings.value("impact_ratio", "sex", score=score) for score in report.findings.scores]
    assert f"the impact ratio for sex from {ratios[0]:.3f} to {ratios[1]:.3f}" in report.html and words in report.html
    assert drawing(report, "winners").labels == ["everyone", "sex=F", "sex=M"]


def test_two_columns_are_enough(scored):
    report = fairctl.report(scored.with_columns(fair_score=pl.col("score") / 2), sensitive="sex")
    assert f"100.0% of scores fall, by up to {50 * scored['score'].max():.1f} points" in report.html
    two_models = fairctl.report(scored.with_columns(other=pl.col("score") / 2), score="score,other", sensitive="sex")
    assert "What the repair did" not in two_models.html


def test_the_trial_shows_who_changes_places_within_a_group(scored):
    bands = [drawing(fairctl.report(scored, sensitive=names), "map-sex").bands["F"] for names in ("sex", "sex,region")]
    alone, crossed = (np.median(high - low) for low, high in bands)
    assert alone < 0.01 and crossed > 0.05


def test_a_small_group_has_no_figure_and_sets_no_extreme(scored):
    lone = pl.col("id") == 0
    table = scored.with_columns(
        sex=pl.when(lone).then(pl.lit("X")).otherwise("sex"),
        score=pl.col("score") * 1000,
        fair_score=pl.col("score") * pl.when(lone).then(1777).otherwise(1010),
    )
    hidden, shown = (fairctl.report(table, sensitive="sex", show_small=show).html for show in (False, True))
    assert "77.7%" in shown and "sex=X" in shown
    assert "77.7%" not in hidden and "sex=X" not in hidden and "by up to 1.0%" in hidden


def test_a_cut_off_other_than_the_pages_is_named(scored):
    options = {"method": "thresholds", "constraint": "parity", "approve": 0.2, "favourable": "high"}
    fitted = fairctl.mitigate(scored, sensitive="sex", **options).fitted
    assert (scored["score"] >= fitted.common).mean() == pytest.approx(0.2)
    assert f"Against one cut-off of {fitted.common:.6g} for everyone" in fairctl.report(scored, transport=fitted).html


def test_no_point_of_a_curve_rests_on_under_ten_rows(scored):
    few = pl.concat([scored.filter(sex="M"), scored.filter(sex="F").head(39)])
    x, _ = drawing(fairctl.report(few, sensitive="sex"), "map-sex").panels[""]["F"]
    assert len(x) == 3


def test_a_partial_repair_that_cannot_be_tried_is_refused(scored):
    for options in ({}, {"sensitive": "sex", "score": "label"}):
        with pytest.raises(fairctl.InputError, match="`epsilon` needs"):
            fairctl.report(scored, epsilon=0.5, **options)
