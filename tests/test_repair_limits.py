"""--max-change, --level-up and --within."""

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, fair, grouped
from hypothesis import given
from hypothesis import strategies as st

import fairctl

CASES = ROOT / "tests" / "cases"
KINDS = {"amount": np.exp, "probability": lambda raw: 1 / (1 + np.exp(-raw)), "signed": lambda raw: raw}
SEEDS, SIZES = st.integers(0, 10**6), st.sampled_from([120, 700, 12_000])


def drawn(seed, rows, kind="amount", spread=1.0):
    rng = np.random.default_rng(seed)
    a, b, job = (rng.integers(2, size=rows) for _ in range(3))
    raw = rng.normal(0.6 * a + 0.3 * b + job * a, spread * (1 + b / 2))
    return pl.DataFrame({"a": a, "b": b, "job": job, "score": KINDS[kind](raw), "w": rng.uniform(0.1, 2, rows)})


@given(SEEDS, SIZES, st.sampled_from(list(KINDS)), st.sampled_from(["nested", "marginal"]))
def test_a_cap_holds_on_new_rows_and_keeps_the_total_and_the_order(tmp_path, seed, rows, kind, scheme):
    table, new = drawn(seed, rows, kind), drawn(seed + 1, 500, kind, spread=2.5)
    result = fair(table, sensitive="a,b", weight="w", scheme=scheme, max_change=0.1, save=tmp_path / "t.json")
    assert result @ table["w"].to_numpy() == pytest.approx(table["score"].dot(table["w"]), rel=1e-9)
    later = new.with_columns(fair=fair(new, transport=tmp_path / "t.json"))
    for before, after in ((table["score"].to_numpy(), result), (later["score"].to_numpy(), later["fair"].to_numpy())):
        assert np.abs(after / before - 1).max() <= 0.1
        assert kind != "probability" or after.max() <= 1
    assert all((np.diff(cell["fair"]) >= 0).all() for cell in later.sort("score").partition_by("a", "b"))


def test_the_summary_shows_the_unfairness_that_the_cap_leaves():
    table = drawn(0, 2000)
    rows = fairctl.mitigate(table, sensitive="a", max_change=0.1)
    w1 = {metric.score: metric.value for metric in rows.summary if metric.metric == "w1"}
    assert w1["after"] == pytest.approx(fairctl.audit(rows, sensitive="a").value("w1", "a"))
    uncapped = fairctl.audit(fairctl.mitigate(table, sensitive="a"), sensitive="a").value("w1", "a")
    assert w1["with no cap"] == pytest.approx(uncapped) and uncapped < w1["after"] < w1["before"]
    with pytest.raises(fairctl.InputError, match="its own ε only"):
        fair(table, transport=rows.fitted, epsilon=0.5)


def test_a_cap_that_stops_nobody_changes_nothing(scored):
    options = {"sensitive": "region", "epsilon": 0.9}
    np.testing.assert_array_equal(fair(scored, max_change=1, **options), fair(scored, **options))


def test_smoothing_takes_a_cap_too(scored):
    rows = scored.head(400)
    result = fair(rows, method="smooth", features="weight,region", strength=5, max_change=0.05)
    assert np.abs(result / rows["score"].to_numpy() - 1).max() == pytest.approx(0.05)
    assert result.sum() == pytest.approx(rows["score"].sum())


def test_a_target_is_met_under_the_cap_or_refused():
    table = drawn(1, 2000, spread=0.3)
    options = {"sensitive": "b", "max_change": 0.15}
    least = fairctl.audit(fairctl.mitigate(table, **options), sensitive="b").value("w1", "b")
    rows = fairctl.mitigate(table, target_unfairness=1.2 * least, **options)
    assert 1.19 * least < fairctl.audit(rows, sensitive="b").value("w1", "b") <= 1.2 * least
    with pytest.raises(fairctl.InputError, match="`max_change`, tied scores"):
        fair(table, target_unfairness=0.9 * least, **options)


@pytest.mark.parametrize(("favourable", "level"), [("high", [15, 20, 30, 45]), ("low", [10, 18, 28, 40])])
def test_levelling_up_takes_the_better_group_at_each_rank(favourable, level):
    table = grouped(A=[10, 20, 30, 40], B=[15, 18, 28, 45])
    assert fair(table, sensitive="g", min_cell=1, level_up=True, favourable=favourable).tolist() == level * 2


@given(
    SEEDS,
    SIZES,
    st.sampled_from(list(KINDS)),
    st.sampled_from(["high", "low"]),
    st.sampled_from([{}, {"scheme": "marginal"}, {"epsilon": {"b": 0.5}}, {"max_change": 0.1}, {"within": "job"}]),
)
def test_levelling_up_makes_nobody_worse_off(seed, rows, kind, favourable, options):
    table, new = drawn(seed, rows, kind), drawn(seed + 1, 500, kind, spread=2.5)
    both = pl.concat([table, new])
    result = fair(both, calibration=table, sensitive="a,b", level_up=True, favourable=favourable, **options)
    gains = (result - both["score"].to_numpy()) * (1 if favourable == "high" else -1)
    assert gains.min() >= 0 and gains.max() > 0


def test_levelling_up_is_fair_and_says_what_it_costs(sh):
    table = drawn(2, 3000, spread=0.2).with_columns(pl.col("score") * 50_000)
    done = sh("fairctl mitigate --sensitive a --level-up --favourable high", stdin=table.write_csv())
    rows = pl.read_csv(done.stdout)
    audit = fairctl.audit(rows, sensitive="a")
    assert audit.value("w1", "a") < audit.value("w1", "a", score="score") / 100
    assert f"The total rises by {(rows['fair_score'] - rows['score']).sum():,.0f}" in done.err
    assert "No score falls" in " ".join(done.err.split())
    with pytest.raises(fairctl.InputError, match="`level_up` needs `favourable`"):
        fair(table, sensitive="a", level_up=True)


def test_rows_of_no_known_group_do_not_set_the_level():
    table = grouped(A=[10, 20], B=[20, 30], Unknown=[500, 600])
    result = fair(table, sensitive="g", min_cell=1, level_up=True, favourable="high")
    assert result.tolist() == [20, 30, 20, 30, 500, 600]


def test_equal_pay_in_each_level_moves_nobody():
    rows = fairctl.mitigate(CASES / "pay_equal.csv", score="salary", sensitive="gender", within="level").table()
    assert rows["fair_score"].to_list() == rows["salary"].cast(float).to_list()


@pytest.mark.parametrize(
    "options", [{}, {"scheme": "marginal"}, {"max_change": 0.2}, {"ties": "split", "id": "id"}, {"epsilon": 0.4}]
)
def test_a_stratum_is_repaired_as_if_it_were_alone(tmp_path, options):
    table = drawn(3, 1500).with_columns(pl.col("score").round(1) + 0.1).with_row_index("id")
    options |= {"sensitive": "a,b", "weight": "w"}
    result = fair(table, within="job", save=tmp_path / "t.json", **options)
    for job in (0, 1):
        np.testing.assert_allclose(result[table["job"] == job], fair(table.filter(job=job), **options), rtol=1e-9)
    np.testing.assert_array_equal(fair(table.tail(1), transport=tmp_path / "t.json"), result[-1:])


def test_a_stratum_with_one_group_is_left_and_named_and_an_unseen_one_is_an_error():
    table = drawn(4, 600).with_columns(
        job=pl.when(pl.col("job") * pl.col("a") * pl.col("b") == 1).then(2).otherwise("job")
    )
    rows = fairctl.mitigate(table, sensitive="a", within="job")
    alone = rows.table().filter(job=2)
    assert alone["fair_score"].equals(alone["score"]) and any("job=2, a=1" in note.text for note in rows.notes)
    with pytest.raises(fairctl.InputError, match=r"row 1, column 'job'.*'9'"):
        fair(table.with_columns(job=9), transport=rows.fitted)
    crossed = fairctl.mitigate(table.filter(pl.col("job") + pl.col("b") < 2), sensitive="a", within="job,b").fitted
    with pytest.raises(fairctl.InputError, match="no calibration row had job=1, b=1"):
        fair(table.filter(job=1, b=1), transport=crossed)


def test_a_target_holds_inside_every_stratum():
    rows = fairctl.mitigate(drawn(5, 3000, "probability"), sensitive="a", within="job", target_unfairness=0.02)
    found = [fairctl.audit(part, sensitive="a").value("w1", "a") for part in rows.table().partition_by("job")]
    assert 0.0195 < max(found) <= 0.02
    summed_up = [m.value for m in rows.summary if m.segment is not None and m.score == "after"]
    assert sorted(summed_up) == pytest.approx(sorted(found))


def test_a_column_cannot_be_both_sensitive_and_a_stratum():
    with pytest.raises(fairctl.InputError, match="both `sensitive` and `within`"):
        fair(drawn(0, 200), sensitive="a", within="A")
