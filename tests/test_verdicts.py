"""Audits whose arithmetic was right and whose verdict was wrong. The files in cases/ are synthetic."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import grouped, selections

import fairctl

CASES = Path(__file__).parent / "cases"
FOUR_FIFTHS = {"favourable": "high", "min": {"impact_ratio": 0.8}}


def case(name, **options):
    return fairctl.audit(CASES / f"{name}.csv", **options)


def warnings(audit):
    return " ".join(note.text for note in audit.notes if note.level == "warning")


def test_equal_opportunity_is_about_the_good_payers(sh):
    options = "--score flag --label default --sensitive sex --favourable low --max equal_opportunity_gap=0.05"
    assert "FAIL equal_opportunity_gap" in sh(f"fairctl audit {CASES}/low_eo.csv {options}", 1).err
    audit = case("low_eo", score="flag", label="default", sensitive="sex", favourable="low")
    assert (audit.value("equal_opportunity_gap", "sex"), audit.get("equal_opportunity_gap", "sex").worst) == (0.4, "F")


def test_error_rates_as_the_person_sees_them(scored):
    audit = fairctl.audit(scored, sensitive="sex", label="label", favourable="low", threshold=0.6)
    women = scored.filter(sex="F").with_columns(cleared=pl.col("score") < 0.6, honest=pl.col("label") == 0)
    assert audit.value("opportunity_rate", "sex", "F") == women.filter("honest")["cleared"].mean()
    assert audit.value("undeserved_rate", "sex", "F") == women.filter(~pl.col("honest"))["cleared"].mean()
    assert audit.value("favourable_precision", "sex", "F") == women.filter("cleared")["honest"].mean()
    assert {audit.get(name, "sex").worst for name in ("parity_gap", "impact_ratio", "smd")} == {"M"}


@pytest.mark.parametrize(
    "limit",
    [
        {"max": {"equal_opportunity_gap": 0.05}},
        {"max": {"predictive_parity_gap": 0.05}},
        {"min": {"mean_gap": -0.05}, "reference": "M"},
    ],
)
def test_a_limit_that_turns_with_the_favourable_end_needs_it(limit):
    with pytest.raises(fairctl.InputError, match="needs `favourable"):
        case("low_eo", score="flag", label="default", sensitive="sex", **limit)


@pytest.mark.parametrize(
    ("frame", "limit"),
    [
        (grouped(A=[100, 110], B=[120, 130]), {"max": {"percent_gap": 5}}),
        (grouped(A=[100, 110], B=[120, 130]), {"min": {"median_percent_gap": -1}}),
        (selections(A=(2, 10), B=(8, 10)), {"max": {"mean_gap": 5}}),
    ],
)
def test_a_limit_in_per_cents_is_refused(frame, limit):
    with pytest.raises(fairctl.InputError, match=r"Write .* as -?0\.0"):
        fairctl.audit(frame, sensitive="g", **limit)


@pytest.mark.parametrize("limit", [{"max": {"mean_gap": 50}}, {"min": {"median": 50}}])
def test_a_figure_with_too_few_rows_for_an_interval_is_not_proven(limit):
    frame = grouped(A=[100.0, 101.0, 102.0] * 30, B=[99.0])
    assert fairctl.audit(frame, sensitive="g", confident=True, **limit).checks[0].verdict == "inconclusive"


@pytest.mark.parametrize("limit", ["percent_gap", "median_percent_gap", "adjusted_percent_gap"])
@pytest.mark.parametrize("top", [[900.0], [900.0, 60.0]])
def test_a_few_people_on_top_do_not_hide_a_plain_gap(limit, top):
    rng = np.random.default_rng(0)
    frame = grouped(F=rng.normal(78, 9, 500), M=rng.normal(100, 9, 500), X=top)
    frame = frame.with_columns(x=rng.normal(size=len(frame)))
    audit = fairctl.audit(frame, sensitive="g", control="x", max={limit: 0.05}, allow_inconclusive=True)
    assert not audit.passed and audit.get(limit, "g", "F").versus == "M"


@pytest.mark.parametrize("limit", [{"min": {"odds_ratio": 0.8}}, {"max": {"mean_gap": 0.1}}])
def test_a_few_people_on_top_do_not_hide_a_plain_gap_in_decisions(limit):
    frame = selections(F=(200, 500), M=(300, 500), X=(2, 3))
    assert fairctl.audit(frame, sensitive="g", favourable="high", **limit).checks[0].verdict == "fail"


@pytest.mark.parametrize("output", ["audit.md", "audit.xml"])
def test_a_failed_gate_does_not_log_a_small_groups_figures(sh, output):
    rows = grouped(A=[100.0, 101.0] * 20, B=[100.0, 102.0] * 20, C=[61.25, 61.25]).write_csv()
    logged = sh(f"fairctl audit --sensitive g --min mean=90 -o {output}", 1, rows).err
    assert "FAIL" in logged and "61" not in logged + Path(output).read_text()


def test_no_warning_tells_what_was_decided_for_a_small_group():
    def warned(size):
        frame = selections(A=(20, 50), B=(30, 50), C=(0, size)).with_columns(x=pl.int_range(pl.len()) % 2)
        return "'C'" in warnings(fairctl.audit(frame, sensitive="g", control="x"))

    assert (warned(4), warned(5)) == (False, True)


def test_the_median_gap_of_counted_rows_rests_on_people():
    frame = grouped(A=[100, 200], B=[100, 300]).with_columns(n=50)
    assert fairctl.audit(frame, sensitive="g", count="n").get("median_percent_gap", "g", "A").rows == 100


def test_segments_of_another_column_are_not_compared(scored):
    rows = scored.with_columns(odd=pl.col("id") % 2)
    audit = fairctl.audit(rows, sensitive="sex", by="label", against=fairctl.audit(rows, sensitive="sex", by="odd"))
    assert {check.segment for check in audit.checks} == {None} and "the same --by" in warnings(audit)


def test_where_on_the_command_line_replaces_a_policys_like_any_option(scored, tmp_path):
    (tmp_path / "p.toml").write_text('where = ["region = east"]\n')
    assert fairctl.audit(scored, policy=tmp_path / "p.toml", where="sex = F").where == ["sex = F"]


@pytest.mark.parametrize(
    ("name", "options", "group", "ratio"),
    [
        ("selected_codes", {"score": "action", "selected": 1, "sensitive": "sex", "favourable": "high"}, "F", 1 / 4),
        ("bands", {"score": "risk", "selected": "Medium,High", "sensitive": "race", "favourable": "low"}, "A", 3 / 7),
    ],
)
def test_selected_values_among_many(name, options, group, ratio):
    found = case(name, **options).get("impact_ratio", options["sensitive"])
    assert (found.worst, found.value) == (group, pytest.approx(ratio))


def test_selected_codes_beside_a_score():
    frame = grouped(A=[0.9, 0.8, 0.3, 0.1], B=[1.0, 0.7, 0.6, 0.2]).with_columns(
        code=pl.Series([1, 3, 3, 4, 1, 2, 2, 3])
    )
    audit = fairctl.audit(frame, score="score,code", selected=["1", "2"], sensitive="g")
    assert [audit.value("impact_ratio", "g", score=name) for name in ("score", "code")] == [2 / 3, 1 / 3]
    with pytest.raises(fairctl.InputError, match="no row has the `selected` value '7'"):
        fairctl.audit(frame, score="code", selected="1,7", sensitive="g")


def test_a_prediction_that_positive_leaves_behind(sh):
    line = f"fairctl audit {CASES}/positive0.csv --score pred --label truth --positive 0 --sensitive sex"
    assert "--selected 0" in sh(line, 2).err
    assert case("positive0", score="pred", label="truth", positive=0, selected=0).value("accuracy") == 0.85


def test_approvals_against_defaults_need_no_selected(scored):
    frame = scored.select(approved=pl.col("score") > 0.5, default=1 - pl.col("label"))
    assert fairctl.audit(frame, score="approved", label="default", positive=0).value("accuracy") > 0.6
    with pytest.raises(fairctl.InputError, match="`positive`"):
        fairctl.audit(frame, score="approved", label="default")


def test_a_score_that_runs_against_its_label(sh):
    assert "--positive" in sh(f"fairctl audit {CASES}/reversed_score.csv --score fico --label default", 2).err
    roles = {"score": "fico", "label": "default"}
    with pytest.raises(fairctl.InputError, match="runs against"):
        case("reversed_score", favourable="high", **roles)
    assert "runs against" in warnings(case("reversed_score", positive=1, **roles))
    right = case("reversed_score", positive=0, **roles)
    assert right.value("auc") == pytest.approx(0.771, abs=5e-4) and "runs against" not in warnings(right)


def test_a_merely_useless_score_is_not_refused():
    frame = pl.DataFrame({"score": [0.1, 0.2, 0.6, 0.7, 0.4, 0.5], "y": [1, 0, 0, 0, 1, 1]})
    assert fairctl.audit(frame, label="y").value("auc") < 0.5


def test_the_decisions_that_were_written_are_audited(sh, scored):
    fairctl.train(scored.rename({"score": "x"}), label="label", features="x").save("model.json")
    scored.rename({"score": "x"}).write_csv("rows.csv")
    audit = "fairctl audit --sensitive sex --favourable high --min impact_ratio=0.1 -o audit.json"
    sh(f"fairctl predict rows.csv --model model.json --threshold 0.7 | tee out.csv | {audit}")
    rates = pl.read_csv("out.csv").group_by("sex").agg(pl.col("decision").mean())["decision"]
    check = fairctl.Audit.load("audit.json").checks[0]
    assert (check.value, check.threshold) == (pytest.approx(rates.min() / rates.max()), pytest.approx(0.7, abs=1e-3))


def test_written_decisions_on_amounts_and_after_a_repair(scored):
    frame = scored.select("sex", pay=pl.col("score") * 1000).with_columns(pay_decision=pl.col("pay") >= 800)
    audit = fairctl.audit(frame, score="pay", sensitive="sex")
    assert audit.value("selection_rate") == frame["pay_decision"].mean()
    repaired = fairctl.audit(fairctl.mitigate(scored, sensitive="sex", threshold=0.8), sensitive="sex")
    assert repaired.thresholds == pytest.approx({"score": 0.8, "fair_score": 0.8}, abs=2e-3)
    by_hand = scored.with_columns(decision=pl.col("label"))
    assert "does not follow from a cut-off" in warnings(fairctl.audit(by_hand, sensitive="sex"))


def test_a_column_named_score_is_not_taken_for_the_models(scored):
    rows = scored.head(400).with_columns(x=pl.col("score") ** 2)
    reads_score = fairctl.train(rows, label="label", features="score,weight")
    audit = fairctl.audit(rows, model=reads_score, sensitive="sex")
    own = fairctl.predict(rows, model=reads_score, name="p").table()["p"]
    assert audit.scores == ["model_score"] and audit.value("median") == pytest.approx(own.median())
    other = fairctl.train(rows, label="label", features="x")
    with pytest.raises(fairctl.InputError, match=r"'score' .* does not hold the scores"):
        fairctl.audit(rows, model=other)
    assert fairctl.audit(rows, model=other, score="score").value("median") == pytest.approx(rows["score"].median())


def test_a_pass_at_an_assumed_cut_off_must_hold_at_the_quartiles(sh):
    rows = (CASES / "two_thresholds.csv").read_text().replace("0.5", "0.4")
    line = "fairctl audit --sensitive sex --favourable high --min impact_ratio=0.8"
    error = sh(line, 2, rows).err
    assert "--threshold" in error and "--approve" in error
    assert "cut-off 0.5" in " ".join(sh(f"{line} --threshold 0.5", 0, rows).out.split())


@pytest.mark.parametrize("limit", [{"max": {"parity_gap": 0.1}}, {"min": {"odds_ratio": 0.5}}])
def test_default_probabilities_that_are_nearly_all_under_a_half(limit):
    rng = np.random.default_rng(0)
    frame = grouped(A=[*rng.beta(2, 30, 990), *[0.6] * 10], B=[*rng.beta(4, 30, 990), *[0.6] * 10])
    with pytest.raises(fairctl.InputError, match="depends on the cut-off"):
        fairctl.audit(frame, sensitive="g", favourable="low", **limit)
    assert not fairctl.audit(frame, sensitive="g", favourable="low", approve=0.7, **limit).passed
    shuffled = frame.with_columns(pl.col("score").shuffle(1))
    assert fairctl.audit(shuffled, sensitive="g", favourable="low", max={"parity_gap": 0.1}).passed


def test_the_command_line_cannot_loosen_a_policy(sh):
    Path("p.toml").write_text('sensitive = ["sex"]\nfavourable = "high"\n[min]\nimpact_ratio = 0.8\n')
    assert "at least 0.8" in sh(f"fairctl audit {CASES}/unfair.csv --policy p.toml --min impact_ratio=0.1", 1).err
    Path("p.toml").write_text('sensitive = ["sex"]\nthreshold = 0.3\n[max]\nparity_gap = 0.9\n')
    for typed, applied in ((0.95, 0.9), (0.2, 0.2)):
        assert [check.limit for check in case("unfair", policy="p.toml", max={"parity_gap": typed}).checks] == [applied]
    assert case("unfair", policy="p.toml", favourable="high", approve=0.5).approve == 0.5
    Path("p.toml").write_text('sensitive = ["sex"]\n[min]\n')
    with pytest.raises(fairctl.InputError, match=r"\[min\] is empty"):
        case("unfair", policy="p.toml")


def test_counts_are_people():
    audit = case("counts", score="hired", count="n", sensitive="sex", **FOUR_FIFTHS)
    check = audit.checks[0]
    assert (audit.people, check.verdict) == (4250, "fail")
    assert (check.value, check.low, check.high) == pytest.approx((0.6, 0.55, 0.65), abs=0.005)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_a_count_gives_what_the_repeated_row_gives(scored, weight):
    rows = scored.head(300).with_columns(n=pl.col("id") % 4)
    options = {"sensitive": "sex,region", "label": "label", "weight": weight}
    counted = fairctl.audit(rows, count="n", **options).table()
    repeated = fairctl.audit(rows[np.repeat(np.arange(300), rows["n"])], **options).table()
    figures = ["value", "low", "high", "rows", "p_value", "chance"]
    np.testing.assert_allclose(counted[figures].to_numpy(), repeated[figures].to_numpy(), rtol=1e-6, atol=1e-9)


def test_exposure_counts_once_and_weights_every_figure():
    roles = {"score": "premium", "sensitive": "gender", "exposure": "exposure"}
    assert case("double", label="claims", weight="exposure", **roles).value("actual_to_expected") == pytest.approx(1)
    for label in ("claims", None):
        audit = case("expo", label=label, max={"w1": 1}, **roles)
        assert [audit.value("mean", "gender", group) for group in "FM"] == pytest.approx([136.4, 463.6], abs=0.05)
        assert not audit.passed


def test_weight_and_exposure_together(scored):
    rows = scored.with_columns(years=pl.col("id") % 3 / 2 + 0.1, claims=pl.col("id") % 5 // 2)
    audit = fairctl.audit(rows, label="claims", weight="weight", exposure="years", sensitive="sex")
    score, weight, years, claims = (rows[name].to_numpy() for name in ("score", "weight", "years", "claims"))
    assert audit.value("mean") == pytest.approx(np.average(score, weights=weight * years))
    assert audit.value("actual_to_expected") == pytest.approx(weight @ claims / (weight @ (years * score)))


def test_rates_and_amounts_get_no_cut_off(sh):
    options = "--label claims --exposure exposure --task regression --favourable low --min impact_ratio=0.8"
    assert "--threshold" in sh(f"fairctl audit {CASES}/freq_gate.csv --score freq --sensitive gender {options}", 2).err
    audit = case("rate", score="rate", sensitive="sex", favourable="low", task="regression")
    assert (audit.columns["rate"].kind, audit.get("impact_ratio", "sex")) == ("amount", None)
    assert audit.value("w1", "sex") > 0


def test_a_label_of_amounts_makes_small_scores_amounts(scored):
    audit = fairctl.audit(scored.with_columns(loss=pl.col("score") * pl.col("weight")), label="loss", sensitive="sex")
    assert audit.thresholds == {"score": None} and audit.get("log_loss") is None


def test_a_reference_whose_names_hold_an_equals_sign():
    audit = case("ref_eq", score="ok", sensitive="Age >= 62", reference="Age >= 62=0")
    assert audit.references == {"Age >= 62": "0"}
    frame = selections(**{"<=30": (2, 10), ">30": (4, 10)})
    for reference in ("g=<=30", "<=30"):
        assert fairctl.audit(frame, sensitive="g", reference=reference).value("impact_ratio", "g", ">30") == 2


def test_five_people_prove_nothing():
    few, many = selections(A=(2, 3), B=(4, 5)), selections(A=(2000, 3000), B=(4000, 5000))

    def judged(frame, **more):
        check = fairctl.audit(frame, sensitive="g", **FOUR_FIFTHS, **more).checks[0]
        return check.verdict, check.proven

    assert [judged(few), judged(few, confident=True)] == [("pass", False), ("inconclusive", False)]
    assert judged(many, confident=True) == ("pass", True)


def test_confident_holds_for_every_group():
    frame = selections(A=(620, 1000), B=(9, 10))
    check = fairctl.audit(frame, sensitive="g", min={"selection_rate": 0.58}, confident=True).checks[0]
    assert (check.verdict, check.group) == ("inconclusive", "B")


def test_a_limit_on_each_proxy(scored):
    rows = scored.head(600).with_columns(height=(pl.col("sex") == "M") + pl.col("weight") / 2)
    checks = fairctl.audit(rows, features="height,id", sensitive="sex", max={"proxy_feature_auc": 0.7}).checks
    assert [(check.feature, check.verdict) for check in checks] == [("height", "fail")]


@pytest.mark.parametrize(
    ("place", "meant"), [(("impact_ration",), "impact_ratio"), (("mean", "sx"), "sex"), (("mean", "sex", "f"), "F")]
)
def test_a_misspelt_name_is_an_error(scored, place, meant):
    with pytest.raises(fairctl.InputError, match=f"Did you mean '{meant}'"):
        fairctl.audit(scored, sensitive="sex").value(*place)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"approve": 0.5}, "needs `favourable"),
        ({"approve": 0.5, "favourable": "high", "threshold": 0.4}, "sets the cut-off too"),
        ({"approve": 1, "favourable": "high"}, "between 0 and 1"),
        ({"approve": 0.5, "favourable": "high", "score": "label"}, "decisions already"),
        ({"threshold": 600, "score": "label"}, "decisions already"),
        ({"confident": True}, "needs a limit"),
        ({"allow_inconclusive": True}, "needs a limit"),
        ({"min_share": 0.1}, "needs `sensitive`"),
        ({"task": "classification"}, "needs `label`"),
        ({"task": "regression", "label": "label", "positive": 1}, "two classes"),
        ({"sensitive": "sex", "reference": "F,M"}, "two groups"),
        ({"id": "nobody"}, "no column 'nobody'"),
    ],
)
def test_an_option_with_nothing_to_do_is_refused(scored, options, words):
    with pytest.raises(fairctl.InputError, match=words):
        fairctl.audit(scored, **options)
