"""One extreme calibration row must not set other people's results."""

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, fair, grouped
from hypothesis import given
from hypothesis import strategies as st

import fairctl

CASES = ROOT / "tests" / "cases"


def test_an_outlier_among_the_men_leaves_the_women_as_they_were():
    rows = fairctl.mitigate(
        CASES / "tail_new.csv", calibration=CASES / "tail_cal.csv", score="premium", sensitive="gender"
    )
    table = rows.table()
    assert table["fair_score"].to_list() == table["premium"].cast(float).to_list()
    assert any("1 row beyond" in note.text for note in rows.notes)


@st.composite
def amounts(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.sampled_from([400, 450, 1200, 9000]))
    shares = draw(
        st.sampled_from([(0.5, 0.5, 0), (0.8, 0.2, 0), (0.6, 0.23, 0.17), (0.9, 0.07, 0.03), (0.5, 0.495, 0.005)])
    )
    group = rng.permutation(np.repeat([0, 1, 2], np.round(rows * np.array(shares)).astype(int)))
    score = 500 * rng.lognormal(rng.normal(0, 0.4, 3)[group], draw(st.sampled_from([0.1, 0.6, 1.5])))
    score = score.round(-1) + 10 if draw(st.booleans()) else score
    return pl.DataFrame({"g": group, "score": score, "w": rng.uniform(0.1, 1, len(group))})


@given(
    amounts(),
    st.integers(0, 2),
    st.sampled_from([1.2, 10, 1e6]),
    st.sampled_from([{}, {"weight": "w"}, {"level_up": True}]),
)
def test_raising_a_groups_highest_moves_no_other_row(table, group, factor, options):
    scores, own = table["score"].to_numpy().copy(), table["g"].to_numpy() == min(group, table["g"].max())
    top = np.argmax(scores * own)
    scores[top] *= factor
    before, after = (
        fair(rows, sensitive="g", favourable="high", **options) for rows in (table, table.with_columns(score=scores))
    )
    np.testing.assert_allclose(np.delete(after, top), np.delete(before, top), rtol=1e-9)


@given(amounts())
def test_order_and_the_total_survive_an_outlier(table):
    table = table.with_columns(score=pl.when(pl.int_range(pl.len()) == 7).then(1e9).otherwise("score"))
    result = table.with_columns(fair=fair(table, sensitive="g", weight="w"))
    assert result["fair"].dot(result["w"]) == pytest.approx(result["score"].dot(result["w"]), rel=1e-12)
    assert all((np.diff(cell["fair"]) >= 0).all() for cell in result.sort("score").partition_by("g"))


def test_scores_of_either_sign_are_guarded_at_both_ends():
    ordinary = np.linspace(-3, 3, 300)
    table = grouped(A=ordinary, B=[-1e6, *ordinary[1:-1], 1e6])
    np.testing.assert_allclose(fair(table, sensitive="g"), table["score"], atol=1e-9)


def test_a_count_acts_as_copies_in_the_tails_too():
    rng = np.random.default_rng(0)
    table = grouped(A=rng.lognormal(5, 1, 90), B=rng.lognormal(6, 1, 40)).with_columns(n=rng.integers(1, 9, 130))
    copies = table[np.repeat(np.arange(130), table["n"])]
    np.testing.assert_allclose(fair(table, sensitive="g", count="n"), fair(table, sensitive="g", calibration=copies))


def test_a_small_table_is_mapped_rank_for_rank():
    table = grouped(A=[*range(1, 49), 1000], B=[*range(1, 50)])
    assert fair(table, sensitive="g")[-1] == pytest.approx((1000 + 49) / 2)


def test_scores_beyond_the_fit_get_a_note_only_if_they_are_more_than_chance_gives():
    def noted(seed, shift):
        rng = np.random.default_rng(seed)
        old, new = (grouped(a=rng.normal(own, size=500), b=rng.normal(own + 1, size=500)) for own in (0, shift))
        rows = fairctl.mitigate(new, calibration=old, sensitive="g", summary=False)
        return any("beyond the range" in note.text for note in rows.notes)

    assert sum(noted(seed, 0) for seed in range(40)) <= 2
    assert all(noted(seed, 1.5) for seed in range(10))
