"""Additive models as users meet them: accuracy, families, tables, parity and the discrimination-free price."""

import csv
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from helpers import ADULT_ROLES, ADULT_TEST, ADULT_TRAIN, GERMAN, GERMAN_ROLES, ROOT, scores_of
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import fairctl

CASES = ROOT / "tests" / "cases"
REFERENCES = {
    "gaussian": sm.families.Gaussian(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
}


@pytest.fixture(scope="module")
def policies():
    """Synthetic. Each family has a label of its own name, which is a total over the years."""
    rng = np.random.default_rng(0)
    age, area, years = rng.uniform(18, 80, 1500), rng.choice(["city", "farm", "town"], 1500), rng.uniform(0.2, 1, 1500)
    rate = np.exp(0.6 - age / 60 + 0.5 * (area == "city"))
    claims = rng.poisson(rate * years)
    sex = np.where(rng.random(1500) < expit((age - 50) / 10), "F", "M")
    labels = {
        "gaussian": years * rng.normal(100 * rate, 20),
        "poisson": claims,
        "gamma": years * rng.gamma(3, 300 * rate),
        "tweedie": rng.gamma(2 * claims, 400),
    }
    return pl.DataFrame({"age": age, "area": area, "years": years, "sex": sex, **labels})


def priced(policies, family, **options):
    roles = {"label": family, "features": "age,area", "exposure": "years", "sensitive": "sex"}
    return fairctl.train(policies, family=family, **roles | options)


def test_adult_meets_its_figures(adult_models):
    plain, default, strong = (fairctl.audit(ADULT_TEST, model=adult_models[strength]) for strength in (0, 1, 3))
    assert plain.value("auc") >= 0.924 and default.value("auc") >= 0.918 and strong.value("auc") >= 0.905
    assert strong.value("roughness") <= 0.6 * plain.value("roughness")
    assert plain.value("tpr") - strong.value("tpr") <= 0.03
    assert len(adult_models[1].file_content()) < 1e6


def test_epsilon_reaches_four_fifths_on_new_rows_without_reading_sex():
    model = fairctl.train(ADULT_TRAIN, epsilon={"sex": 0.28}, **ADULT_ROLES)
    test = pl.read_parquet(ADULT_TEST)
    audit = fairctl.audit(test.with_columns(score=scores_of(test.drop("sex", "race"), model)), model=model)
    assert audit.value("impact_ratio", "sex") >= 0.8 and audit.value("auc") >= 0.898
    assert [(one.attribute, round(one.reached, 2)) for one in model.parity] == [("sex", 0.28)]


@pytest.mark.parametrize("favourable", ["high", "low"])
def test_equal_opportunity_evens_those_with_the_good_outcome(favourable):
    rng = np.random.default_rng(1)
    good, male = rng.random(6000) < 0.5, rng.random(6000) < 0.5
    # Among the good, men look better; among the rest, women do.
    frame = pl.DataFrame(
        {"x": rng.normal(1.5 * good + 0.8 * (male == good)), "z": rng.normal(2.0 * male), "male": male}
    )
    frame = frame.with_columns(y=good if favourable == "high" else ~good)
    options = {"label": "y", "sensitive": "male", "strength": 0, "favourable": favourable}

    def gap(**more):
        scores = scores_of(frame, fairctl.train(frame, **options, **more))
        return abs(scores[good & male].mean() - scores[good & ~male].mean())

    assert gap(epsilon=0.2, constraint="equal-opportunity") < 0.3 * gap()


def test_the_summary_has_the_audits_group_figures(adult_models):
    model = adult_models[3]
    scored = model.apply(pl.read_parquet(ADULT_TRAIN))
    audit = fairctl.audit(scored, sensitive="sex,race", favourable="high")
    assert len(model.training.groups) == 4 and "impact_ratio (sex)" in repr(model)
    for one in model.training.groups:
        assert one.after == pytest.approx(audit.value(one.metric, one.attribute), rel=1e-6)


@pytest.mark.parametrize("family", REFERENCES)
def test_a_plain_linear_fit_is_statsmodels(policies, family):
    inputs = np.column_stack([np.ones(1500), policies["age"], policies["area"] == "city", policies["area"] == "farm"])
    years = policies["years"].to_numpy()
    reference = sm.GLM(policies[family].to_numpy() / years, inputs, REFERENCES[family], var_weights=years).fit(
        tol=1e-13
    )
    expected = reference.fittedvalues * policies[family].sum() / (years @ reference.fittedvalues)
    np.testing.assert_allclose(
        scores_of(policies, priced(policies, family, shape="linear", strength=0)), expected, rtol=1e-6
    )


@pytest.mark.parametrize("family", REFERENCES)
def test_totals_balance_through_every_penalty_and_the_currency_changes_nothing(policies, family):
    options = {"strength": 3, "epsilon": 0.7, "interactions": 1}
    model = priced(policies, family, **options)
    scores = scores_of(policies, model)
    assert scores @ policies["years"].to_numpy() == pytest.approx(policies[family].sum(), rel=1e-9)
    tuned = scores_of(policies, fairctl.finetune(policies.drop(family), model=model, strength=10))
    assert tuned @ policies["years"].to_numpy() == pytest.approx(policies[family].sum(), rel=1e-9) and not np.allclose(
        tuned, scores
    )
    in_cents = priced(policies.with_columns(pl.col(family) * 1e6), family, **options)
    np.testing.assert_allclose(scores_of(policies, in_cents), 1e6 * scores, rtol=1e-3)


def test_totals_balance_where_the_fit_rounds_its_numbers():
    rng = np.random.default_rng(2)
    x = rng.normal(size=70_000)
    frame = pl.DataFrame({"x": x, "y": rng.poisson(np.exp(np.sin(2 * x)))})
    scores = scores_of(frame, fairctl.train(frame, label="y", family="poisson", strength=0))
    assert scores.sum() == pytest.approx(frame["y"].sum(), rel=1e-9)
    assert np.abs(np.log(scores) - np.sin(2 * x)).mean() < 0.03


def test_a_price_goes_through_predict_audit_report_and_compare(sh, policies):
    policies.select("age", "area", "years", "sex", "poisson").write_csv("p.csv")
    roles = "--label poisson --family poisson --exposure years --sensitive sex --favourable low"
    done = sh(f"fairctl train p.csv {roles} -o m.json && fairctl predict p.csv --model m.json -o s.csv")
    assert "percent_gap (sex)" in done.err and "per unit of 'years'" in done.err
    audit = fairctl.audit("s.csv", model="m.json")
    assert audit.value("actual_to_expected") == pytest.approx(1, abs=1e-9) and audit.get("impact_ratio", "sex") is None
    after = fairctl.Model.load("m.json").training.after
    assert audit.value("roughness") == pytest.approx(after["roughness"], rel=1e-3)
    sh("fairctl report s.csv --model m.json -o r.html")
    assert "factor on the score" in Path("r.html").read_text()
    assert "gini" in sh(f"fairctl compare p.csv {roles} --folds 2").out


@pytest.mark.parametrize(
    ("family", "change", "words"),
    [
        ("poisson", {"poisson": -1}, "row 8, column 'poisson': it is -1"),
        ("poisson", {"poisson": 2, "years": 0}, "row 8, column 'poisson': it is 2, with an exposure of 0"),
        ("gamma", {"gamma": 0}, "row 8, column 'gamma': it is 0.*tweedie"),
        ("tweedie", {"tweedie": None}, "row 8, column 'tweedie': the value is missing"),
    ],
)
def test_a_bad_label_is_an_error_with_its_row(policies, family, change, words):
    spoiled = policies.clone()
    for column, value in change.items():
        spoiled[7, column] = value
    with pytest.raises(fairctl.InputError, match=words):
        priced(spoiled, family)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"family": "logistic"}, "`exposure` needs a `family`"),
        ({"family": "logistic", "exposure": None}, "third value.*`family='poisson'`"),
        ({"power": 1.2}, "`power` needs"),
        ({"positive": 1}, "`positive` is for classes"),
        ({"max_auc_loss": 0.01}, "`max_gini_loss`"),
        ({"constraint": "equalized-odds", "epsilon": 0.5}, "compares classes"),
        ({"constraint": "parity"}, "needs `epsilon`"),
        ({"epsilon": 0.5, "sensitive": None}, "needs `sensitive`"),
        ({"shape": "linear", "interactions": 1}, "needs `shape='additive'`"),
        ({"discrimination_free": True, "use_sensitive": True}, "reads no group"),
        ({"paper": True}, "linear logistic"),
    ],
)
def test_options_that_cannot_act_are_refused(policies, options, words):
    usual = {"label": "poisson", "family": "poisson", "exposure": "years", "features": "age", "sensitive": "sex"}
    with pytest.raises(fairctl.InputError, match=words):
        fairctl.train(policies, **usual | options)


@pytest.mark.parametrize("strength", [0, 1])
def test_a_mere_proxy_gets_no_effect_on_the_discrimination_free_price(strength):
    rng = np.random.default_rng(3)
    male, age = rng.random(30_000) < 0.4, rng.integers(18, 70, 30_000)
    red, by_age = rng.random(30_000) < np.where(male, 0.8, 0.2), np.exp(1 - age / 50)
    frame = pl.DataFrame({"age": age, "red": red, "male": male, "y": rng.poisson(by_age * np.where(male, 2, 1))})
    options = {"label": "y", "family": "poisson", "sensitive": "male", "strength": strength}
    unaware, free = (fairctl.train(frame, discrimination_free=chosen, **options) for chosen in (False, True))

    def factor(model):
        return np.divide(*scores_of(pl.DataFrame({"age": [40, 40], "red": [True, False]}), model))

    assert factor(unaware) > 1.4 and factor(free) == pytest.approx(1, abs=0.03)  # Two standard errors.
    prices = scores_of(frame.drop("male"), free)
    assert np.abs(prices / (1.4 * by_age) - 1).mean() < 0.02
    assert prices.sum() == pytest.approx(frame["y"].sum(), rel=1e-9)


def test_interactions_recover_a_planted_product():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(8000, 6))
    linear = 1.5 * x[:, 1] * x[:, 4] + x[:, 0]
    frame = pl.DataFrame(x, schema=list("abcdef")).with_columns(y=rng.random(8000) < expit(linear))
    flat, crossed = (fairctl.train(frame[:5000], label="y", strength=0, interactions=n) for n in (0, 1))
    areas = [
        roc_auc_score(frame["y"][5000:], s)
        for s in (scores_of(frame[5000:], flat), scores_of(frame[5000:], crossed), linear[5000:])
    ]
    assert crossed.shapes.terms[-1].name == "b × e" and areas[0] + 0.08 < areas[1] > areas[2] - 0.015


@pytest.mark.parametrize(("name", "least"), [("sentinel", 0.89), ("heavy", 0.855)])
def test_outliers_do_not_spoil_the_model(name, least):
    assert fairctl.train(CASES / f"{name}.csv", label="y", sensitive="sex").training.after["auc"] >= least


def test_one_wild_cell_does_not_change_who_is_similar():
    wild, clean = (fairctl.audit(CASES / f"sc_{name}.csv", features="age,tenure") for name in ("sentinel", "clean"))
    assert wild.value("roughness") == pytest.approx(clean.value("roughness"), abs=0.0005)


def test_taking_a_log_changes_next_to_nothing(german_model):
    logged = pl.read_csv(GERMAN).with_columns(pl.col("credit_amount").log())
    after = fairctl.train(logged, **GERMAN_ROLES).training.after
    assert after["auc"] == pytest.approx(german_model.training.after["auc"], abs=0.0005)


def by_hand(lines, person):
    """A person's points, from the table alone."""

    def share(line, prefix, term):
        feature = line.get(f"{prefix}feature")
        if not feature:
            return 1
        value, cell = person[feature], line[f"{prefix}value"]
        knots = sorted({float(one[f"{prefix}value"]) for one in term if one[f"{prefix}rule"] != "match"})
        if not knots:
            return cell == (value if value in {one[f"{prefix}value"] for one in term} else "(other)")
        if value is None or cell == "(missing)":
            return value is None and cell == "(missing)"
        if line[f"{prefix}rule"] == "extend":
            return 1 - (value - float(cell)) / (sum(knots) - 2 * float(cell))
        return np.interp(value, knots, np.array(knots) == float(cell))

    total = float(lines[0]["points"])
    for key in {(line["feature"], line.get("with_feature")) for line in lines[1:]}:
        term = [line for line in lines if (line["feature"], line.get("with_feature")) == key]
        total += sum(float(line["points"]) * share(line, "", term) * share(line, "with_", term) for line in term)
    return total


@pytest.mark.parametrize("options", ["--interactions 1", "--shape linear"])
def test_any_price_can_be_worked_out_from_the_table(sh, policies, options):
    policies.with_columns(pl.col("age") - 30).write_csv("p.csv")
    sh(f"fairctl train p.csv --label gamma --family gamma --features age,area {options} --table t.csv -o m.json")
    lines = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    people = pl.DataFrame({"age": [-50.0, 0.25, 33.3, None, 200], "area": ["city", "farm", "moon", "town", "city"]})
    expected = np.exp([by_hand(lines, person) for person in people.iter_rows(named=True)])
    np.testing.assert_allclose(scores_of(people, "m.json"), expected, rtol=1e-10)
    assert all(float(line["relativity"]) == pytest.approx(np.exp(float(line["points"]))) for line in lines)


def test_the_table_keeps_text_as_text_and_appears_only_with_the_model(sh):
    Path("f.csv").write_text("kind,y\n" + "=1+1,1\nplain,0\nplain,1\n=1+1,0\n=1+1,1\n" * 4)
    sh("fairctl train f.csv --label y --table t.csv -o missing/m.json", 2)
    assert not Path("t.csv").exists()
    sh("fairctl train f.csv --label y --table f.csv", 2)
    sh("fairctl train f.csv --label y --table t.csv")
    assert "'=1+1" in Path("t.csv").read_text()


def test_rows_with_no_exposure_are_left_out_with_a_note(policies):
    model = fairctl.train(policies, label="tweedie", family="gamma", exposure="poisson", features="age,area")
    idle = (policies["poisson"] == 0).sum()
    assert (
        model.training.rows == 1500 - idle and f"leaves out {idle} rows in which 'poisson' is 0" in model.notes[0].text
    )


def test_a_level_with_no_claim_is_not_given_away(policies):
    rare = policies.with_columns(
        area=pl.when((pl.col("poisson") == 0) & (pl.col("age") > 78)).then(pl.lit("isle")).otherwise("area")
    )
    isle = rare.filter(area="isle")
    assert scores_of(isle, priced(rare, "poisson")).min() > 0.05
    assert "always 0 where 'area' is 'isle'" in priced(rare, "poisson", shape="linear").notes[0].text


def test_values_too_close_for_a_slope_share_a_knot():
    frame = pl.DataFrame({"chance": [0.0, 1e-320, 1e-310, 0.5, 1] * 8, "y": [1, 1, 0, 0, 0] * 8})
    assert np.isfinite(scores_of(frame, fairctl.train(frame, label="y"))).all()


def test_a_rare_outcome_gets_no_flattering_ratio():
    rng = np.random.default_rng(5)
    male = rng.random(2000) < 0.5
    x = rng.normal(1.0 * male)
    frame = pl.DataFrame({"x": x, "male": male, "y": rng.random(2000) < expit(x - 4)})
    model = fairctl.train(frame, label="y", sensitive="male", favourable="low", strength=0)
    assert {one.metric: one.after is None for one in model.training.groups} == {"impact_ratio": True, "w1": False}
    assert "--approve" in repr(model)


def test_points_average_zero_so_that_the_base_is_typical(policies):
    model = priced(policies, "poisson")
    card, years = model.scorecard(), policies["years"].to_numpy()
    assert card["points"][0] == pytest.approx(np.average(np.log(scores_of(policies, model)), weights=years))
