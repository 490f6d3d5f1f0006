"""`--control`, against statsmodels. All data are synthetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers import ROOT

import fairctl

CONTROLS = "income,grade,job,owner"
FORMULA = "C(g, Treatment('a')) + income + grade + job + owner"


@pytest.fixture(scope="module")
def people():
    rng, size = np.random.default_rng(3), 3000
    g = rng.choice(["a", "b", "c"], size, p=[0.6, 0.3, 0.1])
    frame = pd.DataFrame(
        {
            "g": g,
            "income": rng.lognormal(10 - 0.3 * (g != "a"), 0.5),
            "grade": rng.choice([f"grade {k}" for k in range(7)], size),
            "job": rng.choice([f"job {k}" for k in range(12)], size),
            "owner": rng.choice(["rents", "owns"], size),
            "w": rng.uniform(0.2, 3, size),
            "n": rng.integers(1, 4, size),
        }
    )
    merit = np.log(frame.income) - 10 + 0.1 * frame.grade.str[-1].astype(int) - 0.4 * (g == "b") - 0.2 * (g == "c")
    return frame.assign(
        ok=(merit + rng.logistic(size=size) > 0).astype(int), pay=np.exp(10 + 0.3 * merit + rng.normal(0, 0.2, size))
    )


def audited(frame, score, **options):
    return fairctl.audit(frame, score=score, **{"sensitive": "g", "control": CONTROLS, "reference": "a"} | options)


def ends(audit, metric, group):
    found = audit.get(metric, "g", group)
    return [found.value, found.low, found.high]


def term(fit, group):
    name = f"C(g, Treatment('a'))[T.{group}]"
    return np.array([fit.params[name], *fit.conf_int().loc[name]])


def test_odds_ratios_are_the_logits(people):
    audit = audited(people, "ok")
    raw, fit = (smf.logit(f"ok ~ {terms}", people).fit(disp=0) for terms in ("C(g, Treatment('a'))", FORMULA))
    for group in "bc":
        assert ends(audit, "odds_ratio", group) == pytest.approx(np.exp(term(raw, group)), abs=1e-6)
        assert ends(audit, "adjusted_odds_ratio", group) == pytest.approx(np.exp(term(fit, group)), abs=1e-6)
        change = (fit.predict(people.assign(g=group)) - fit.predict(people.assign(g="a"))).mean()
        assert audit.value("adjusted_gap", "g", group) == pytest.approx(change, abs=1e-6)
    assert audit.get("adjusted_odds_ratio", "g", "b").p_value == pytest.approx(fit.pvalues.iloc[1], abs=1e-6)


def test_the_adjusted_gap_has_the_marginal_effects_interval(people):
    two = people[people.g != "c"]
    effects = smf.logit(f"ok ~ {FORMULA}", two).fit(disp=0).get_margeff(dummy=True)
    expected = [effects.margeff[0], *effects.conf_int()[0]]
    assert ends(audited(two, "ok"), "adjusted_gap", "b") == pytest.approx(expected, abs=1e-6)


def test_amounts_are_least_squares_with_hc3_errors(people):
    audit = audited(people, "pay")
    money, logs = (smf.ols(f"{y} ~ {FORMULA}", people).fit(cov_type="HC3") for y in ("pay", "np.log(pay)"))
    for group in "bc":
        assert ends(audit, "adjusted_gap", group) == pytest.approx(term(money, group), abs=1e-6)
        assert ends(audit, "adjusted_percent_gap", group) == pytest.approx(np.expm1(term(logs, group)), abs=1e-6)


def test_sampling_weights_get_the_sandwich(people):
    money = smf.wls(f"pay ~ {FORMULA}", people, weights=people.w).fit(cov_type="HC3")
    assert ends(audited(people, "pay", weight="w"), "adjusted_gap", "b") == pytest.approx(term(money, "b"), abs=1e-6)
    fit = smf.glm(f"ok ~ {FORMULA}", people, family=sm.families.Binomial(), var_weights=people.w).fit(cov_type="HC0")
    found = ends(audited(people.assign(w=people.w * 1000), "ok", weight="w"), "adjusted_odds_ratio", "b")
    assert found == pytest.approx(np.exp(term(fit, "b")), abs=1e-6)


@pytest.mark.parametrize(("score", "metric"), [("ok", "adjusted_gap"), ("pay", "adjusted_percent_gap")])
def test_a_count_is_the_row_repeated(people, score, metric):
    repeated = people.loc[people.index.repeat(people.n)]
    expected = ends(audited(repeated, score), metric, "b")
    assert ends(audited(people, score, count="n"), metric, "b") == pytest.approx(expected, abs=1e-8)


def test_a_low_score_as_the_good_end_gives_the_same_odds(people):
    turned = audited(people.assign(ok=1 - people.ok), "ok", favourable="low", reference=None)
    for metric in ("odds_ratio", "adjusted_odds_ratio", "mean_gap", "adjusted_gap"):
        assert ends(turned, metric, "b") == pytest.approx(ends(audited(people, "ok"), metric, "b"))


def test_rows_of_unknown_group_take_no_part(people):
    hidden = people.assign(g=people.g.where(people.index % 5 > 0))
    expected = ends(audited(hidden.dropna(), "ok"), "adjusted_gap", "b")
    assert ends(audited(hidden, "ok"), "adjusted_gap", "b") == pytest.approx(expected)


def test_a_blank_control_is_a_level_of_its_own(people):
    blank = people.assign(income=people.income.where(people.index % 7 > 0))
    filled = blank.assign(gone=blank.income.isna(), income=blank.income.fillna(0))
    fit = smf.ols(f"pay ~ {FORMULA} + gone", filled).fit(cov_type="HC3")
    assert ends(audited(blank, "pay"), "adjusted_gap", "b") == pytest.approx(term(fit, "b"), abs=1e-6)


def test_controls_that_repeat_each_other_change_nothing(people):
    twice = audited(people.assign(cents=people.income * 100, title=people.job), "ok", control=f"{CONTROLS},cents,title")
    assert ends(twice, "adjusted_gap", "b") == pytest.approx(ends(audited(people, "ok"), "adjusted_gap", "b"))


@pytest.mark.parametrize("score", ["ok", "pay"])
def test_a_control_that_is_aliased_with_the_group_is_named(people, score):
    audit = audited(people.assign(job=people.job.where(people.g != "c", "their own")), score)
    assert audit.value("adjusted_gap", "g", "c") is None and "'job'" in audit.get("adjusted_gap", "g", "c").note
    assert audit.value("adjusted_gap", "g", "b") < 0


def test_a_level_that_settles_the_decision_is_named_and_its_rows_set_aside(people):
    settled = people.assign(ok=people.ok.where(people.job != "job 0", 0))
    audit, rest = audited(settled, "ok"), settled[settled.job != "job 0"]
    fit = smf.logit(f"ok ~ {FORMULA}", rest).fit(disp=0)
    assert ends(audit, "adjusted_odds_ratio", "b") == pytest.approx(np.exp(term(fit, "b")), abs=1e-6)
    diluted = audited(rest, "ok").value("adjusted_gap", "g", "b") * len(rest) / len(settled)
    assert audit.value("adjusted_gap", "g", "b") == pytest.approx(diluted)
    assert any(f"'job' settled the decision in {len(settled) - len(rest)} rows" in note.text for note in audit.notes)


def test_a_control_that_decides_everything_gives_no_value_and_no_pass(people):
    ruled = people.assign(ok=(people.income > 20_000) * 1)
    audit = audited(ruled, "ok", favourable="high", min={"adjusted_odds_ratio": 0.8})
    assert audit.value("adjusted_odds_ratio", "g") is None and not audit.passed
    assert "'income'" in audit.get("adjusted_gap", "g", "b").note


def test_a_limit_sees_a_reference_that_the_controls_put_behind():
    cells = [("f", "easy", 560, 800), ("m", "easy", 180, 200), ("f", "hard", 20, 200), ("m", "hard", 240, 800)]
    rows = [(g, job, ok, hits if ok else size - hits) for g, job, hits, size in cells for ok in (0, 1)]
    frame = pd.DataFrame(rows, columns=["g", "job", "ok", "n"])
    audit = fairctl.audit(
        frame, score="ok", sensitive="g", control="job", count="n", favourable="high", min={"adjusted_odds_ratio": 0.8}
    )
    assert audit.value("adjusted_odds_ratio", "g", "m") > 3
    assert (audit.checks[0].verdict, audit.checks[0].group) == ("fail", "f")


def test_a_small_groups_interval_holds_its_level():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(150):
        frame = {"g": ["b"] * 4 + ["a"] * 60, "x": rng.normal(size=64), "pay": rng.normal(100, 10, 64)}
        _, low, high = ends(audited(pd.DataFrame(frame), "pay", control="x"), "adjusted_gap", "b")
        covered += low <= 0 <= high
    assert covered >= 0.93 * 150


def test_the_audited_column_is_no_control(people):
    with pytest.raises(fairctl.InputError, match="'pay' is audited"):
        audited(people, "pay", control="pay")


def test_a_gap_that_level_hides_fails_a_limit_in_either_direction(sh):
    call = f"fairctl audit {ROOT}/tests/cases/pay_simpson.csv --score salary --sensitive gender --favourable high"
    sh(f"{call} --control level --max adjusted_percent_gap=0.05 -o audit.json", 1)
    audit = fairctl.Audit.load("audit.json")
    assert audit.value("percent_gap", "gender", "F") == pytest.approx(-0.040, abs=5e-4)
    assert audit.value("adjusted_percent_gap", "gender", "F") == pytest.approx(-0.100, abs=5e-4)
    assert audit.controls == ["level"]


def test_a_segment_is_adjusted_as_its_own_table_would_be(people):
    frame = people.assign(p=np.where(people.g == "a", 0.9, 0.2))
    options = {"control": "income,grade", "membership": "r=p,+q", "weight": "w", "reference": "g=a,r=p"}
    split, alone = audited(frame, "pay", by="owner", **options), audited(frame[frame.owner == "owns"], "pay", **options)
    for place in (("g", "b"), ("r", "q")):
        assert split.value("adjusted_gap", *place, segment="owns") == pytest.approx(alone.value("adjusted_gap", *place))
