"""What `mitigate` says of a repair, and how it reads its rows."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from helpers import MOTOR, ROOT, fair, grouped
from sklearn.metrics import roc_auc_score

import fairctl
from fairctl.repairs.effects import gathering

CASES = ROOT / "tests" / "cases"


def figure(rows, name, stage="after", attribute=None, group=None):
    place = (name, stage, attribute, group)
    (value,) = (m.value for m in rows.summary if (m.metric, m.score, m.attribute, m.group) == place)
    return value


def text(rows):
    return " ".join(repr(rows).split())


@pytest.mark.parametrize("favourable", ["high", "low"])
def test_who_wins_and_who_loses(scored, favourable):
    amounts = scored.with_columns(pl.col("score") * 1000)
    rows = fairctl.mitigate(
        amounts, sensitive="sex,region", label="label", weight="weight", threshold=500, favourable=favourable
    )
    table = rows.table()
    assert rows.changes.unit == "percent"
    for change in rows.changes.groups:
        own = table if change.attribute is None else table.filter(pl.col(change.attribute) == change.group)
        before, after, weights = (own[name].to_numpy() for name in ("score", "fair_score", "weight"))
        moves = after / before - 1
        up, down = (np.average((a < 500) & (b >= 500), weights=weights) for a, b in ((before, after), (after, before)))
        assert (change.gained, change.lost) == pytest.approx((up, down) if favourable == "high" else (down, up))
        assert (change.lowest, change.highest) == pytest.approx((moves.min(), moves.max()))
        assert change.rose == pytest.approx(np.average(moves > 0, weights=weights))
        assert change.p95 == pytest.approx(np.quantile(moves, 0.95, weights=weights, method="inverted_cdf"))
    assert figure(rows, "auc") == pytest.approx(
        roc_auc_score(table["label"], table["fair_score"], sample_weight=table["weight"])
    )
    assert f"rise, and are {'better' if favourable == 'high' else 'worse'} off" in text(rows)
    assert len(rows.changes.table()) == 6


def test_probabilities_change_in_points(scored):
    rows = fairctl.mitigate(scored, sensitive="sex")
    table = rows.table()
    assert f"the largest rise is +{100 * (table['fair_score'] - table['score']).max():.1f} points" in text(rows)
    changed = ((table["score"] >= 0.5) != (table["fair_score"] >= 0.5)).mean()
    assert f"{changed:.1%} of decisions change at an assumed cut-off of 0.5" in text(rows)


def test_a_score_that_runs_against_its_label_is_remarked_on():
    rows = fairctl.mitigate(CASES / "reversed_score.csv", score="fico", label="default", sensitive="g")
    assert any("runs against" in note.text for note in rows.notes)


def test_amounts_are_priced_by_gini_with_their_exposure():
    options = {"score": "premium", "sensitive": "gender", "label": "claim_cost", "exposure": "exposure"}
    rows = fairctl.mitigate(MOTOR, **options)
    audit = fairctl.audit(rows, **options | {"score": "premium,fair_score"})
    for stage, score in (("before", "premium"), ("after", "fair_score")):
        assert figure(rows, "gini", stage) == pytest.approx(audit.value("gini", score=score))
        assert figure(rows, "w1", stage, "gender") == pytest.approx(audit.value("w1", "gender", score=score))
    assert figure(rows, "mean") == pytest.approx(figure(rows, "mean", "before"))


def test_two_people_with_the_same_score():
    rows = fairctl.mitigate(grouped(F=np.arange(350, 551, 5), M=np.arange(450, 651, 5)), sensitive="g", bounds="none")
    assert rows.same_score_gap == pytest.approx(100)
    assert "of 500.0 becomes 450.0 for g=M, and 550.0 for g=F" in text(rows)


def test_a_large_tie_and_what_became_of_it(sh):
    lines = [
        line.split()
        for line in sh(f"fairctl mitigate {CASES}/zero_pay.csv --score overtime --sensitive sex").err.splitlines()
    ]
    assert ["sex=F", "0.000", "70%", "1,186"] in lines and ["sex=M", "0.000", "30%", "0.000"] in lines
    assert ["ks", "sex", "0.2800", "0.2050", "-0.0750"] in lines


def test_unknown_rows_count_in_no_w1():
    rng = np.random.default_rng(0)
    table = grouped(A=rng.beta(2, 9, 500), B=rng.beta(2, 9, 500), **{"": [0.95] * 6})
    w1 = fairctl.audit(table, sensitive="g").value("w1", "g")
    rows = fairctl.mitigate(table, sensitive="g", target_unfairness=0.02)
    assert figure(rows, "w1", "before", "g") == pytest.approx(w1) and w1 < 0.02
    assert rows.fitted.chain.epsilons == [1]
    with pytest.raises(fairctl.InputError, match="fewer than two groups"):
        fair(table.filter(pl.col("g") != "B"), sensitive="g")


def test_rates_are_not_probabilities():
    options = {"calibration": CASES / "freq_cal.csv", "score": "freq", "sensitive": "gender"}
    assert fair(CASES / "freq_new.csv", task="regression", **options).max() > 0.9
    with pytest.raises(fairctl.InputError, match="`task='regression'`"):
        fair(CASES / "freq_new.csv", **options)
    options["calibration"] = pl.read_csv(CASES / "freq_cal.csv").with_columns(years=0.5)
    assert fair(CASES / "freq_new.csv", exposure="years", **options).max() > 0.9


def test_identifiers_that_cannot_split_ties_are_refused(sh):
    assert "column 'id'" in sh(f"fairctl mitigate {CASES}/id_excel.csv --sensitive sex --ties split --id id", 2).err
    with pytest.raises(fairctl.InputError, match="column 'id'"):
        fair(pl.read_csv(CASES / "id_excel.csv").with_columns(id=7), sensitive="sex", ties="split", id="id")


@pytest.mark.parametrize("favourable", ["high", "low"])
def test_approve_decides_at_the_share_asked(scored, favourable):
    rows = fairctl.mitigate(scored, sensitive="sex", approve=0.3, favourable=favourable)
    table = rows.table()
    favoured = table["fair_decision"] == int(favourable == "high")
    assert favoured.mean() == pytest.approx(0.3) == figure(rows, "favourable_rate", "before")
    assert figure(rows, "impact_ratio", attribute="sex") > 0.99 > 0.6 > figure(rows, "impact_ratio", "before", "sex")
    cut_off = float(rows.notes[0].text.split("a cut-off of ")[1].split()[0])
    assert fairctl.mitigate(scored, transport=rows.fitted, threshold=cut_off).table().equals(table)
    assert fairctl.mitigate(scored, transport=rows.fitted, approve=0.3).table().equals(table)


def test_where_chooses_the_rows_of_the_fit_and_all_are_written(scored):
    rows = fairctl.mitigate(scored, sensitive="sex", where="region=east", max_change=0.3)
    east = fairctl.mitigate(scored.filter(region="east"), sensitive="sex", max_change=0.3)
    np.testing.assert_array_equal(rows.table()["fair_score"], fair(scored, transport=east.fitted))
    assert [m.value for m in rows.summary] == pytest.approx([m.value for m in east.summary])


def test_the_attribute_can_be_kept_in_a_file_of_its_own(scored):
    people, loans = scored.select("id", "sex").reverse(), scored.drop("sex")
    rows = fairctl.mitigate(loans, join=people, id="id", sensitive="sex")
    assert "sex" not in rows.table().columns
    np.testing.assert_array_equal(rows.table()["fair_score"], fair(scored, sensitive="sex"))
    np.testing.assert_array_equal(fair(loans, join=people, id="id", transport=rows.fitted), rows.table()["fair_score"])


def test_a_saved_map_reads_numbers_and_unknown_words_as_its_fit_did(tmp_path):
    lines = [f"{group}\t{1000 + k},5" for k, group in enumerate(["F", "M", "n/a"] * 20)]
    (tmp_path / "fit.tsv").write_text("\n".join(["g\tscore", "F\t1.030", *lines]))
    (tmp_path / "one.tsv").write_text("g\tscore\nF\t1.030\n")
    whole = fair(tmp_path / "fit.tsv", sensitive="g", save=tmp_path / "t.json")
    assert fair(tmp_path / "one.tsv", transport=tmp_path / "t.json")[0] == whole[0] > 1000
    blank, word = fair(pl.DataFrame({"g": ["", "Unknown"], "score": 1020}), transport=tmp_path / "t.json")
    assert blank == word


def test_the_summary_does_not_depend_on_the_batches_and_its_extremes_are_exact(scored, tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "SUMMARY_ROWS", 500)
    table = pl.concat([scored] * 50).with_columns(pl.col("score") * (1 - pl.int_range(pl.len()) * 1e-6))
    pq.write_table(table.to_arrow(), tmp_path / "t.parquet", row_group_size=7000)
    fitted = fairctl.mitigate(scored, sensitive="sex", summary=False).fitted
    whole, streamed = (
        fairctl.mitigate(data, transport=fitted, label="label") for data in (table, tmp_path / "t.parquet")
    )
    assert [m.value for m in whole.summary] == pytest.approx([m.value for m in streamed.summary])
    result = streamed.table()
    assert streamed.changes.groups[0].highest == (result["fair_score"] - result["score"]).max()
    assert figure(streamed, "mean") == pytest.approx(result["fair_score"].mean()) and "From a sample" in text(streamed)


def test_the_rows_and_the_saved_map_appear_together_or_not_at_all(sh, scored):
    scored.write_csv("in.csv")
    Path("t.json").write_text("old")
    sh("fairctl mitigate in.csv --sensitive sex --save t.json -o missing/out.csv", 2)
    sh("fairctl mitigate in.csv --sensitive sex --save missing/t.json -o out.csv", 2)
    scored.with_columns(label=pl.col("region")).write_csv("new.csv")
    sh("fairctl mitigate new.csv --calibration in.csv --sensitive sex --label label --save t.json -o out.csv", 2)
    assert Path("t.json").read_text() == "old" and not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"id": "id"}, "`id` is used only"),
        ({"seed": 1}, "`seed` is used only"),
        ({"approve": 0.5}, "needs `favourable`"),
        ({"approve": 0.5, "threshold": 0.5, "favourable": "low"}, "cannot be used with `threshold`"),
        ({"method": "thresholds", "max_change": 0.1}, "does not apply"),
        ({"method": "thresholds", "within": "region"}, "does not apply"),
        ({"label": "outcome"}, "no column 'outcome'"),
    ],
)
def test_an_option_is_used_or_refused(scored, options, words):
    with pytest.raises(fairctl.InputError, match=words):
        fair(scored, sensitive="sex", **options)


def test_a_saved_repair_refuses_what_was_settled_at_its_fit(scored):
    fitted = fairctl.mitigate(scored, sensitive="sex", favourable="low").fitted
    for options in (
        {"max_change": 0.1},
        {"within": "region"},
        {"where": "sex=F"},
        {"favourable": "high"},
        {"count": "n"},
    ):
        with pytest.raises(fairctl.InputError, match=r"[fF]it again|no column 'n'"):
            fair(scored, transport=fitted, **options)


def test_coarse_scores_are_told_of_splitting_unless_they_are_split(scored):
    coarse = scored.with_columns(pl.col("score").round(1))
    assert "only 11 different scores" in text(fairctl.mitigate(coarse, sensitive="sex"))
    assert "--ties split" not in text(fairctl.mitigate(coarse, sensitive="sex", ties="split", id="id"))


@pytest.mark.parametrize(("group", "verb", "other"), [("F", "rise", "fall"), ("M", "fall", "rise")])
def test_when_every_score_moves_one_way_none_is_said_to_move_the_other(group, verb, other):
    table = grouped(F=np.arange(350, 551, 5), M=np.arange(450, 651, 5))
    rows = fairctl.mitigate(table.filter(g=group), calibration=table, sensitive="g")
    assert f"100.0% of scores {verb};" in text(rows) and f"No score {other}s." in text(rows)
    assert [clause.split(",")[0] for clause in rows.changes.in_brief()] == [f"100.0% of scores {verb}"]


def test_the_cost_of_levelling_up_is_split_by_group():
    table = grouped(A=np.arange(100.0, 200), B=np.arange(110.0, 210), C=np.arange(140.0, 240))
    rows = fairctl.mitigate(table, sensitive="g", level_up=True, favourable="high")
    assert "The total rises by 7,000, or 14.04%. Of that, by g: A 57%, B 43%." in text(rows)
