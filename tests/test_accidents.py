"""What a fitted result must not read, or undo, by accident. All rows are synthetic."""

import numpy as np
import polars as pl
import pytest
from helpers import ADULT_TRAIN
from lending import FEATURES, applicants

import fairctl

PEOPLE = applicants(2000).with_row_index("id")
ROLES = {"label": "repaid", "sensitive": "sex"}


def said(result):
    return " ".join(note.text for note in result.notes)


def with_claims(frame):
    rng = np.random.default_rng(0)
    claims = rng.poisson(0.4 * frame["score"].to_numpy())
    return frame.drop("repaid").with_columns(claims=claims, cost=rng.gamma(2, 500, len(frame)) * claims)


@pytest.mark.parametrize(("family", "label", "other"), [("poisson", "claims", "cost"), ("tweedie", "cost", "claims")])
def test_a_tariff_does_not_read_the_rest_of_the_outcome(family, label, other):
    rows, options = with_claims(PEOPLE).drop("score"), {"label": label, "family": family, "sensitive": "sex"}
    model = fairctl.train(rows, strength=0, **options)
    assert model.columns == FEATURES
    assert f"'{other}' is not used as a feature" in said(model)
    assert other in fairctl.train(rows, features=["income", other], strength=0, **options).columns


def test_a_model_reads_no_twin_of_a_group_and_no_repaired_score():
    title = pl.when(sex="M").then(pl.lit("Mr")).when(pl.col("tenure") > 0).then(pl.lit("Mrs")).otherwise(pl.lit("Ms"))
    rows = fairctl.mitigate(PEOPLE, sensitive="sex").table().with_columns(title=title, race=pl.col("id") % 2)
    model = fairctl.train(rows, strength=0, **ROLES)
    assert model.columns == [*FEATURES, "score", "race"]
    assert "'sex' by another name" in said(model)
    assert "The model reads 'race'" in said(model)


def test_fine_tuning_keeps_epsilon():
    adult = pl.read_parquet(ADULT_TRAIN).drop("married", "race", "native_country")
    old, new = adult.head(5000), adult.tail(3000)
    model = fairctl.train(old, label="income", positive="high", sensitive="sex", epsilon=0.25)
    tuned = fairctl.finetune(new, model=model, strength=10)

    def unfairness(fitted):
        scored = fitted.apply(new)
        return fairctl.audit(scored, sensitive="sex").value("w1", "sex") / scored["score"].std()

    assert unfairness(tuned) <= 1.01 * unfairness(model)
    assert tuned.tuning.after["roughness"] < 0.8 * tuned.tuning.before["roughness"]
    with pytest.raises(fairctl.InputError, match="would undo without that column"):
        fairctl.finetune(new.drop("sex"), model=model)


def test_fine_tuning_refuses_an_epsilon_that_needs_labels():
    model = fairctl.train(PEOPLE, features=FEATURES, epsilon=0.5, constraint="equalized-odds", **ROLES)
    with pytest.raises(fairctl.InputError, match="equalized-odds needs labels"):
        fairctl.finetune(PEOPLE, model=model)


def test_joining_does_not_start_a_lottery():
    options = {"method": "thresholds", "constraint": "equal-opportunity", "favourable": "high", **ROLES}
    joined = {"join": PEOPLE.select("id", "sex"), "id": "id", **options}

    def decisions(rows, **given):
        return fairctl.mitigate(rows, **given).table()["fair_decision"].to_list()

    rows = PEOPLE.with_columns(pl.col("score").round(1))
    plain, lottery = decisions(rows, **options), decisions(rows, id="id", **options)
    assert plain != lottery
    assert decisions(rows.drop("sex"), **joined) == plain
    assert decisions(rows.drop("sex"), seed=0, **joined) == lottery


def test_smoothing_takes_blank_labels():
    rows = PEOPLE.head(300).with_columns(repaid=pl.when(pl.col("score") > 0.3).then("repaid"))
    labelled, bare = (
        fairctl.mitigate(rows, method="smooth", features=FEATURES, **label).table()["fair_score"]
        for label in ({"label": "repaid"}, {})
    )
    np.testing.assert_array_equal(labelled, bare)


def adjusted(rows, **options):
    return fairctl.mitigate(rows, method="adjust", sensitive="sex", **options)


def test_an_adjustment_reads_no_other_protected_trait_and_no_outcome():
    mostly_sex = (pl.col("sex") == "F") ^ (pl.col("id") % 4 == 0)
    rows = PEOPLE.with_columns(race=mostly_sex, repaid=pl.when(pl.col("score") > 0.3).then("repaid"))
    result = adjusted(rows, features="all")
    assert {*result.fitted.shapes.columns} <= {*FEATURES}
    assert "'repaid' is not used" in said(result)
    assert "race" in adjusted(rows, features=["income", "race"]).fitted.scorecard()["feature"]
    assert "'cost' is not used" in said(
        adjusted(with_claims(PEOPLE), features="all", label="claims", task="regression")
    )


def test_a_joined_stratum_is_not_read_when_scoring():
    private = PEOPLE.select("id", "sex", origin=pl.col("id") % 2)
    result = adjusted(PEOPLE.drop("sex"), join=private, id="id", within="origin", features=FEATURES)
    assert {*result.fitted.shapes.columns} <= {*FEATURES}
    assert result.fitted.kept[0].fitted == pytest.approx(0.5, abs=0.03)


def test_a_cap_that_spoils_the_goal_is_named():
    result = adjusted(PEOPLE, features=FEATURES, max_change=0.03)
    kept = result.fitted.kept[0].fitted
    assert f"--max-change 0.03 is why 'sex' keeps {kept:.0%} of its unfairness, where 50% was asked" in said(result)
    assert "is why w1 for 'sex'" in said(adjusted(PEOPLE, features=FEATURES, max_change=0.03, target_unfairness=0.03))
    assert "is why" not in said(adjusted(PEOPLE, features=FEATURES, max_change=1))


def test_a_trial_repair_says_that_it_ignores_the_controls():
    page = fairctl.report(PEOPLE.head(200), sensitive="sex", favourable="high", control="job").html
    assert "a full repair that ignores the controls would take" in page


@pytest.mark.parametrize("unit", [" km", "kW", " m²", " m2", " yrs."])
def test_numbers_with_a_unit_are_not_taken_for_categories(unit):
    rows = applicants(600).with_columns(
        distance=pl.format("{}" + unit, pl.int_range(600) % 150 * 100),
        term=pl.format("{} months", pl.int_range(600) % 4),
    )
    said = f"followed by '{unit.strip().lower()}'"
    with pytest.raises(fairctl.InputError, match=said):
        fairctl.train(rows, label="repaid", features="income,distance")
    with pytest.raises(fairctl.InputError, match=said):
        fairctl.audit(rows, sensitive="sex", control="distance")
    model = fairctl.train(rows, label="repaid", features="income,distance,term", categorical="distance")
    assert model.columns == ["income", "distance", "term"]


def test_a_summary_says_if_ties_keep_the_shares_before_and_after_apart():
    def warned(rows):
        options = {"sensitive": "sex", "features": FEATURES, "favourable": "high", "approve": 0.4}
        return any("not parted" in note.text for note in fairctl.mitigate(rows, method="adjust", **options).notes)

    rows = applicants(2000)
    assert warned(rows.with_columns((pl.col("score") * 4).floor() + 1))
    assert not warned(rows)
