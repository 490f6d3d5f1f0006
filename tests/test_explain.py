"""`explain`: drivers and subgroups. All data but Adult are synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import ADULT_TEST, ROOT
from statsmodels.stats.multitest import multipletests

import fairctl
from fairctl.base.arrays import sigmoid
from fairctl.explaining.subgroups.question import holm

FEATURES = "income,age,region,proxy"


def borrowers(seed=0, size=8000):
    rng = np.random.default_rng(seed)
    women = rng.random(size) < 0.5
    return pd.DataFrame(
        {
            "sex": np.where(women, "F", "M"),
            "income": rng.normal(-0.6 * women),
            "age": rng.uniform(20, 70, size) - 5 * women,
            "region": np.where(rng.random(size) < 0.3 + 0.2 * women, "north", rng.choice(["east", "west"], size)),
            "proxy": rng.normal(3.0 * women),
            "w": rng.uniform(0.2, 3, size),
        }
    )


def true_terms(frame):
    return {"income": 10 * frame.income, "age": 8 * np.sin(frame.age / 15), "region": -6.0 * (frame.region == "north")}


def gap_in(frame, values, weights=None):
    women, men = (
        np.average(values[own], weights=None if weights is None else weights[own])
        for own in (frame.sex == "F", frame.sex == "M")
    )
    return women - men


def parts_of(frame, **options):
    (gap,) = fairctl.explain(frame, **{"sensitive": "sex", "features": FEATURES, "reference": "M"} | options).gaps
    return {part.feature: part.value for part in gap.parts}


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_parts_of_an_additive_score_are_recovered_and_sum_to_the_gap(weight):
    frame = borrowers()
    frame["score"] = 600 + sum(true_terms(frame).values())
    parts, weights = parts_of(frame, weight=weight), frame[weight] if weight else None
    assert sum(parts.values()) == pytest.approx(gap_in(frame, frame.score, weights), abs=1e-9)
    for feature, values in {**true_terms(frame), "proxy": 0 * frame.w, "(unexplained)": 0 * frame.w}.items():
        assert parts[feature] == pytest.approx(gap_in(frame, values, weights), abs=0.02)


def test_a_strong_proxy_that_the_score_ignores_is_no_driver():
    frame = borrowers(1)
    frame["score"] = sigmoid(sum(true_terms(frame).values()).to_numpy() / 5 + frame.income * (frame.age > 50))
    parts = parts_of(frame)
    assert abs(parts["proxy"]) < 0.05 * abs(sum(parts.values()))


def test_what_the_score_takes_from_the_attribute_itself_is_unexplained_and_not_the_proxys():
    frame = borrowers(2)
    frame["score"] = 600 + 10 * frame.income - 7 * (frame.sex == "F")
    parts = parts_of(frame)
    assert parts["(unexplained)"] == pytest.approx(-7, abs=0.1) and abs(parts["proxy"]) < 0.1


def test_on_noisy_scores_an_idle_features_interval_holds_its_level():
    covered = 0
    for seed in range(25):
        frame = borrowers(seed, 300)
        frame["score"] = 600 + 10 * frame.income + np.random.default_rng(seed + 100).normal(0, 15, 300)
        part = fairctl.explain(frame, sensitive="sex", features=FEATURES, reference="M", min_rows=300).get(
            "gap_contribution", "sex", "F", feature="proxy"
        )
        covered += part.low <= 0 <= part.high
    assert covered >= 23


def test_inferred_groups_get_their_true_parts():
    frame, rng = borrowers(3, 30_000), np.random.default_rng(3)
    frame["F"] = sigmoid(2 * rng.normal(np.where(frame.sex == "F", 1, -1)))
    frame["score"] = 600 + sum(true_terms(frame).values())
    parts = parts_of(frame.drop(columns="sex"), sensitive=None, membership="sex=F,+M")
    assert parts["income"] == pytest.approx(gap_in(frame, 10 * frame.income), rel=0.08) and abs(parts["proxy"]) < 0.05


def decisions(seed, drop, size=50_000):
    """The planted subgroup holds 3% of the rows."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(size, 4)), columns=["a", "b", "c", "d"])
    frame = frame.assign(
        kind=rng.integers(6, size=size), sex=pd.Categorical.from_codes(rng.integers(2, size=size), ["F", "M"])
    )
    women, planted = frame.sex == "F", (frame.a > 0.915) & (frame.kind == 2)
    return frame.assign(score=(rng.random(size) < 0.55 + 0.1 * np.tanh(frame.b) - women * (0.05 + drop * planted)) * 1)


def subgroups_of(frame, **options):
    return fairctl.explain(frame, sensitive="sex", features="a,b,c,d,kind", categorical="kind", **options).subgroups


def test_a_planted_subgroup_is_found():
    found = [subgroups_of(decisions(seed, 0.2), seed=seed)[:1] for seed in range(10)]
    right = [s for some in found for s in some if "a > " in s.rule and "kind = 2" in s.rule and s.group == "F"]
    assert len(right) >= 9
    assert np.mean([s.value for s in right]) == pytest.approx(-0.25, abs=0.04)
    assert np.mean([s.rows for s in right]) == pytest.approx(750, rel=0.25)


def test_with_none_planted_few_runs_report_one():
    assert sum(bool(subgroups_of(decisions(seed, 0, 4000), seed=seed)) for seed in range(45)) <= 3


def test_rows_that_stand_for_many_people_raise_no_false_alarm_and_hide_nothing():
    def counted(frame):
        return frame.assign(**{c: np.digitize(frame[c], [0, 0.915]) for c in "abcd"}).value_counts().reset_index()

    assert not subgroups_of(counted(decisions(0, 0)), count="count")
    assert subgroups_of(counted(decisions(0, 0.3)), count="count")[0].rule == "a > 1 and kind = 2"


def test_with_a_low_good_end_the_group_that_pays_more_is_named():
    frame = decisions(1, 0, 10_000)
    frame["score"] = 500 + 20 * frame.c + 30 * ((frame.sex == "M") & (frame.kind == 4))
    for end, group, sign in (("low", "M", 1), ("high", "F", -1)):
        first = subgroups_of(frame, favourable=end)[0]
        assert (first.rule, first.group) == ("kind = 4", group) and first.low < 30 * sign < first.high


def test_where_scores_miss_the_outcomes_is_found_among_the_labelled_rows():
    frame, rng = decisions(2, 0, 30_000), np.random.default_rng(2)
    frame["score"] = sigmoid(frame.b.to_numpy()) * 0.7
    truth = frame.score + 0.25 * ((frame.sex == "F") & (frame.kind == 1))
    frame["y"] = np.where(rng.random(len(frame)) < 0.2, np.nan, rng.random(len(frame)) < truth)
    (miss,) = (s for s in subgroups_of(frame, label="y") if s.kind == "calibration")
    assert miss.rule == "kind = 1 and sex = F" and miss.low < 0.25 < miss.high and miss.group is None


def test_decisions_in_words_are_spoken_of_as_a_share():
    frame = borrowers(size=2000)
    frame["score"] = np.where(frame.income < -0.5, "declined", "offered")
    result = fairctl.explain(frame, sensitive="sex", features=FEATURES, selected="declined", favourable="low")
    text = " ".join(result.render().split())
    assert "Favourable: score other than 'declined'" in text and "0.5" not in text.partition("Findings")[0]
    assert f"share with score of 'declined' is {gap_in(frame, frame.score == 'declined'):.3f} higher for 'F'" in text


def test_among_many_equal_groups_no_gap_is_explained():
    frame = borrowers(size=4000).assign(score=lambda frame: frame.income, team=np.arange(4000) % 40)
    (sentence,) = fairctl.explain(frame, sensitive="team", features="income", min_rows=4000).sections()[1].lines
    assert sentence == "No gap in mean score is clearly more than chance."


def test_holms_correction():
    p_values = [0.04, 0.001, 0.3, 0.012, 0.012]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_a_group_of_under_five_is_never_shown():
    frame = borrowers(4, 500)
    frame = frame.assign(score=600 + frame.income, sex=frame.sex.where(frame.index > 1, "X"))
    assert fairctl.explain(frame, sensitive="sex", features=FEATURES).groups == {"sex": ["F", "M"]}


def test_a_model_brings_its_features_and_the_threads_change_nothing(adult_models):
    one, two = (fairctl.explain(ADULT_TEST, model=adult_models[0], threads=threads) for threads in (1, 2))
    assert one.to_json() == two.to_json()
    audit = fairctl.audit(fairctl.predict(ADULT_TEST, model=adult_models[0]).table(), sensitive="sex")
    gap = next(gap for gap in one.gaps if gap.attribute == "sex")
    assert gap.value == pytest.approx(audit.value("mean", "sex", gap.group) - audit.value("mean", "sex", gap.versus))
    assert gap.parts[0].feature in ("marital_status", "relationship")


@pytest.mark.parametrize(
    ("options", "said"), [({"sensitive": "sex"}, "`features`"), ({"features": "income"}, "`sensitive`")]
)
def test_what_is_missing_is_named(options, said):
    with pytest.raises(fairctl.InputError, match=said):
        fairctl.explain(borrowers(size=100).assign(score=lambda frame: frame.w), **options)


def test_a_model_whose_only_feature_is_the_attribute_has_no_drivers():
    frame = borrowers(size=300).assign(y=lambda frame: frame.income > 0)
    model = fairctl.train(frame, label="y", features="region")
    with pytest.raises(fairctl.InputError, match="other than the sensitive"):
        fairctl.explain(frame, model=model, sensitive="region")


def test_through_the_program_in_every_format(sh):
    decisions(3, 0.5, 20_000).rename(columns={"a": "<a|"}).to_parquet("d.parquet")
    call = "fairctl explain d.parquet --sensitive sex --features all --categorical kind"
    saved = json.loads(sh(f"{call} --format json | tee e.json").out)
    assert {"kind", "rule", "attribute", "group", "rows", "value", "low", "high", "p_value"} <= {*saved["subgroups"][0]}
    result = fairctl.Explanation.load("e.json")
    assert sh(call).out == result.render() and "kind = 2" in result.render()
    assert "<a|" not in result.render("markdown") and "gap_contribution" in result.render("csv")
    assert result.subgroup_table()["rule"].to_list() == [subgroup["rule"] for subgroup in saved["subgroups"]]


def test_a_saved_explanation_opens_whole():
    path = ROOT / "tests/kept/0.2.0/explanation.json"
    result = fairctl.Explanation.load(path)
    assert json.loads(result.to_json()) == json.loads(path.read_text()) and result.subgroups and result.gaps
