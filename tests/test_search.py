"""`search`, its record and its page. All data are synthetic."""

import json
import os

import numpy as np
import polars as pl
import pytest
from helpers import ROOT
from lending import FEATURES, applicants, with_proxy
from sklearn.metrics import roc_auc_score

import fairctl
from fairctl import InputError

OLD, NEW = applicants(8000), applicants(6000, seed=1)
ROLES = {"sensitive": "sex", "features": FEATURES, "label": "repaid", "favourable": "high", "approve": 0.5}
FLAGS = "--sensitive sex --features all --label repaid --favourable high --approve 0.5"


def search(frame=OLD, **options):
    return fairctl.search(frame, **ROLES | options)


@pytest.fixture(scope="module")
def budgeted():
    return search(max_auc_loss=0.015, holdout=NEW)


def test_a_budget_takes_the_fairest_that_is_clearly_within_it(budgeted):
    assert budgeted.verdict == "found"
    assert {own.kind for own in budgeted.candidates} == {"given", "adjustment", "removal"}
    within = [own for own in budgeted.candidates if own.get("auc").difference_low >= -0.015]
    assert 1 < len(within) < len(budgeted.candidates)
    assert budgeted.chosen.name == max(within, key=lambda own: own.get("impact_ratio", "sex").value).name


def test_the_confirmed_figures_are_the_audits_of_the_saved_adjustment(budgeted):
    rows = budgeted.adjustment.apply(NEW)
    audit = fairctl.audit(rows, **ROLES | {"features": None})
    assert {own.metric for own in budgeted.chosen.figures} >= {"auc", "accuracy", "impact_ratio", "w1", "parity_gap"}
    for own in budgeted.chosen.figures:
        if own.metric not in ("disparity", "movement"):
            after, before = (audit.get(own.metric, own.attribute, score=name) for name in ("fair_score", "score"))
            assert (own.value, own.low, own.high) == (after.value, after.low, after.high)
            assert own.difference == pytest.approx(after.value - before.value, abs=1e-9)
    assert budgeted.value("auc") == pytest.approx(roc_auc_score(rows["repaid"], rows["fair_score"]))
    assert (rows["fair_score"] >= budgeted.chosen.threshold).mean() == 0.5


def test_the_rows_for_confirming_play_no_part_in_the_choice(budgeted):
    other = search(max_auc_loss=0.015, holdout=NEW.with_columns(NEW["sex"].shuffle(0)))
    assert other.candidates == budgeted.candidates
    assert (other.verdict, other.chosen, other.adjustment) == ("not-better", None, None)
    assert other.rejected.name == budgeted.chosen.name
    assert "No alternative is better beyond chance" in other.render()


def test_a_limit_takes_the_cheapest_that_clearly_meets_it_whichever_end_is_favourable():
    risk = OLD.with_columns(score=1 - pl.col("score"), repaid=1 - pl.col("repaid"))
    high, low = (
        search(rows, favourable=end, min={"impact_ratio": 0.8}) for rows, end in ((OLD, "high"), (risk, "low"))
    )
    for result in (high, low):
        ratios = [(own, own.get("impact_ratio", "sex")) for own in result.candidates]
        meeting = [own for own, ratio in ratios if 0.3 * ratio.value + 0.7 * ratio.low >= 0.8]
        assert result.chosen.name == max(meeting, key=lambda own: own.get("auc").value).name
        assert result.chosen.get("impact_ratio", "sex").value >= 0.8
        assert result.parts == {"fitting": 4000, "choosing": 2000, "confirming": 2000}
    assert low.chosen.epsilon["sex"] == pytest.approx(high.chosen.epsilon["sex"], abs=0.2)


def test_a_holdout_is_an_independent_sample_so_the_whole_interval_must_clear_the_limit():
    result = search(min={"impact_ratio": 0.8}, holdout=NEW)
    meeting = [own for own in result.candidates if own.get("impact_ratio", "sex").low >= 0.8]
    assert result.chosen.name == max(meeting, key=lambda own: own.get("auc").value).name


def test_a_limit_and_a_budget_that_only_a_candidate_between_two_steps_meets():
    ladder = {own.name: own for own in search(min={"impact_ratio": 0.99}).candidates}
    steps = [ladder[f"epsilon {epsilon}"] for epsilon in (0.5, 0.4)]
    floor = np.average([own.get("impact_ratio", "sex").value for own in steps], weights=[9, 1])
    budget = -np.average([own.get("auc").difference for own in steps], weights=[1, 9])
    assert 0.4 < search(min={"impact_ratio": floor}, max_auc_loss=budget).picked.epsilon["sex"] < 0.5


@pytest.mark.parametrize("end", ["high", "low"])
def test_an_attribute_that_is_near_its_limit_is_not_repaired_as_far_as_one_that_is_not(end):
    rng = np.random.default_rng(0)
    rows = applicants(20_000, link=1.5)
    rows = rows.with_columns(age=np.where(rng.normal(0.25 * rows["tenure"]) > 0, "old", "young"))
    if end == "low":
        rows = rows.with_columns(score=1 - pl.col("score"), repaid=1 - pl.col("repaid"))
    result = search(rows, sensitive="sex,age", favourable=end, min={"impact_ratio": 0.75})
    assert (result.verdict, result.chosen.kind) == ("found", "eased")
    assert result.chosen.epsilon["age"] > result.chosen.epsilon["sex"] + 0.3
    assert all(result.chosen.get("impact_ratio", name).value >= 0.75 for name in ("sex", "age"))
    picked = next(own for own in result.candidates if own.name == result.chosen.name)
    even = [own for own in result.candidates if (own.kind, own.standing) == ("adjustment", "clear")]
    assert picked.get("auc").value > max(own.get("auc").value for own in even) + 0.03
    assert "eased by attribute" in fairctl.Report.load(result).html


def test_the_verdict_comes_first_and_every_limited_figure_is_shown():
    result = search(OLD.head(3000).with_columns(pl.col("score") * 900), approve=None, max={"percent_gap": 0.2})
    verdict, confirmation, candidates = result.sections()
    assert "was found" in verdict.title and "percent_gap for sex at most 0.2" in confirmation.lines[0]
    column = candidates.header.index("percent_gap sex")
    assert [row[-1] == "no" for row in candidates.rows] == [float(row[column]) > 0.2 for row in candidates.rows]


def test_a_threshold_becomes_the_share_that_it_approves():
    result = search(OLD.head(2000), approve=None, threshold=0.7, epsilon=0.8)
    assert result.approve == pytest.approx((OLD["score"].head(2000) >= 0.7).mean())
    assert min(own.epsilon.get("sex", 1) for own in result.candidates) == 0.8


@pytest.mark.parametrize("end", ["high", "low"])
def test_a_coarse_score_is_compared_with_candidates_at_a_share_that_it_can_approve(end):
    grades = OLD.with_columns((pl.col("score") * 4).floor() + 1)
    reachable = (grades["score"] == 4).mean()
    if end == "low":
        grades = grades.with_columns(score=5 - pl.col("score"), repaid=1 - pl.col("repaid"))
    result = search(grades, favourable=end, approve=reachable + 0.08, max_auc_loss=0.05)
    assert result.approve == pytest.approx(reachable)
    assert any("So does each candidate" in note.text for note in result.notes)
    given, picked = (result.value("favourable_rate", score=name) for name in result.scores)
    assert picked == pytest.approx(given, abs=0.01)


def test_a_person_with_several_rows_gets_a_warning():
    result = search(OLD.head(600).with_columns(person=np.arange(600) // 2), id="person", epsilon=0.9)
    assert any("'person' repeats" in note.text for note in result.notes)


def test_a_model_that_meets_the_limits_is_left_alone():
    result = search(OLD.head(2000), min={"impact_ratio": 0.4})
    assert (result.verdict, result.chosen.kind) == ("already-met", "given")
    assert result.adjustment.apply(NEW)["fair_score"].to_list() == NEW["score"].to_list()


def test_a_pick_that_misses_on_untouched_rows_is_not_chosen():
    result = search(OLD.head(3000), min={"impact_ratio": 0.7}, holdout=applicants(3000, seed=2, link=4))
    assert (result.verdict, result.chosen, result.rejected.standing) == ("not-confirmed", None, "missed")


def test_a_group_that_is_independent_of_everything_seldom_gets_an_alternative():
    runs = [
        search(applicants(1200, seed, link=0), approve=[0.5, None][seed % 2], favourable=["high", None][seed % 2])
        for seed in range(10)
    ]
    assert sum(run.chosen is not None for run in runs) <= 1


def test_prices_are_judged_by_gini_and_deviance():
    rng = np.random.default_rng(0)
    years = rng.uniform(0.2, 1, len(OLD))
    frame = OLD.with_columns(years=years, claims=rng.poisson(OLD["score"].to_numpy() * years)).drop("repaid")
    result = fairctl.search(
        frame, sensitive="sex", features="all", label="claims", exposure="years", max_gini_loss=0.05
    )
    assert (result.rule.fairness, result.rule.cost, result.adjustment.bounds) == ("w1", "gini", "non-negative")
    for name in ("gini", "deviance"):
        given, picked = (result.value(name, score=score) for score in result.scores)
        assert result.chosen.get(name).difference == pytest.approx(picked - given)
    assert result.chosen.get("w1", "sex").difference_high < 0


def test_with_no_label_the_cheapest_moves_scores_least():
    result = search(OLD.drop("repaid"), label=None, min={"impact_ratio": 0.7})
    meeting = [own for own in result.candidates if own.standing == "clear"]
    assert result.picked.name == min(meeting, key=lambda own: own.get("movement").value).name


def test_inferred_groups_are_searched_for_and_the_true_ratio_rises():
    result = search(with_proxy(OLD).drop("sex"), sensitive=None, membership="sex=female,+male", max_auc_loss=0.02)
    true = fairctl.audit(result.adjustment.apply(NEW), **ROLES | {"features": None})
    found = result.chosen.get("impact_ratio", "sex")
    assert found.low < true.value("impact_ratio", "sex") < found.high
    assert found.difference == pytest.approx(found.value - result.value("impact_ratio", "sex", score="given"))
    assert result.inferred == ["sex"] and found.difference_low > 0.05


def test_counts_are_the_rows_repeated_and_blank_labels_are_left_out_of_accuracy():
    frame = OLD.head(900).with_columns(n=np.arange(900) % 3, repaid=pl.when(pl.col("score") > 0.2).then("repaid"))
    counted, repeated = (
        search(frame, count="n", epsilon=0.7),
        search(frame[np.repeat(np.arange(900), frame["n"])], epsilon=0.7),
    )
    assert counted.table().equals(repeated.table())


def test_the_program_saves_a_choice_and_draws_its_record(sh):
    OLD.rename({"job": "<b>job"}).write_csv("old.csv")
    done = sh(f"fairctl search old.csv {FLAGS} --min impact_ratio=0.7 --save a.json --table t.csv -o s.json")
    assert "alternative was found" in done.err and not done.out
    with open("s.json") as file:
        record = json.load(file)
    assert record["chosen"]["name"] in [own["name"] for own in record["candidates"]]
    assert json.loads(fairctl.Search.load("s.json").to_json()) == record
    assert fairctl.Adjustment.load("a.json").table().height == pl.read_csv("t.csv").height
    page = fairctl.report("s.json").html
    assert all(own["name"].replace("<b>", "&lt;b&gt;") in page for own in record["candidates"])
    assert "impact_ratio at least 0.7" in page and page.count("<svg") == 3 and "<b>job" not in page


def test_with_no_choice_the_record_is_written_and_nothing_is_saved(sh):
    OLD.head(2000).write_csv("old.csv")
    done = sh(
        f"fairctl search old.csv {FLAGS} --min impact_ratio=0.95 --max-auc-loss 0 --save a.json -o s.json", code=1
    )
    assert "No candidate qualifies" in done.err and not os.path.exists("a.json")
    assert fairctl.Search.load("s.json").chosen is None
    assert "No candidate qualifies" in fairctl.report("s.json").html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitive": None}, "Name the protected"),
        ({"label": None}, "Give `label`"),
        ({"label": None, "max_auc_loss": 0.01}, "needs `label`"),
        ({"max_auc_loss": 0.01, "max_gini_loss": 0.01}, "one budget"),
        ({"favourable": None}, "needs `favourable"),
        ({"approve": None, "favourable": None, "max": {"parity_gap": 0.1}}, "about decisions"),
        ({"approve": None, "threshold": 2}, "nearly every decision"),
        ({"min": {"impact_ration": 0.8}}, "Did you mean"),
        ({"max": {"roughness": 0.1}}, "cannot be a limit"),
        ({"holdout": OLD}, "input itself"),
        ({"where": "tenure>2.2"}, "200 rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        search(**options)


def test_the_first_version_of_the_record_opens_whole():
    path = ROOT / "tests" / "kept" / "0.2.0" / "search.json"
    record = fairctl.Search.load(path)
    assert json.loads(record.to_json())["candidates"] == json.loads(path.read_text())["candidates"]
    assert record.chosen.name in record.render("markdown")
