"""Small inputs whose right answers are known."""

import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import fair, grouped

import fairctl

BASE = grouped(A=[10, 20, 30, 40], B=[30, 40, 50, 60])
TINY = {"sensitive": "g", "min_cell": 1}


@pytest.fixture
def base_map():
    return fairctl.mitigate(BASE, **TINY).fitted


def test_the_base_set(sh):
    done = sh("fairctl mitigate --sensitive g --min-cell 1", stdin=BASE.write_csv())
    rows = pl.read_csv(io.BytesIO(done.stdout))
    assert rows["fair_score"].to_list() == [20, 30, 40, 50] * 2
    assert "in-sample" in done.err
    audit = fairctl.audit(rows, sensitive="g")
    assert (audit.value("w1", "g", score="score"), audit.value("w1", "g")) == (10, 0)
    assert audit.value("quantile_gap", "g", score="score") == pytest.approx(19.6)
    assert audit.value("mean") == 35


def test_one_row_alone_or_in_a_batch(base_map):
    assert fair(grouped(A=[25]), transport=base_map) == [35]
    assert fair(grouped(A=[25, 11, 39], B=[60]), transport=base_map)[0] == 35


@pytest.mark.parametrize("scale", [1e-6, 1e12])
def test_scale(scale):
    np.testing.assert_allclose(fair(BASE.with_columns(pl.col("score") * scale), **TINY) / scale, [20, 30, 40, 50] * 2)


def test_unequal_groups():
    np.testing.assert_allclose(
        fair(grouped(A=[1, 3], B=[10, 20, 30, 40]), **TINY), np.array([31, 73, 21, 41, 63, 83]) / 3
    )


def test_ties_move_together_and_what_remains_is_printed(sh):
    frame = grouped(A=[0, 0, 0, 1], B=[0, 1, 1, 1]).with_columns(right=np.array([1, 1, 1, 3, 0, 2, 2, 2]) / 3)
    for rows in (frame, frame.sample(fraction=1, shuffle=True, seed=1)):
        np.testing.assert_allclose(fair(rows, **TINY), rows["right"])
    assert "0.1667" in sh("fairctl mitigate --sensitive g --min-cell 1", stdin=frame.write_csv()).err


def test_weight_three_and_weight_zero():
    weighted = fair(BASE.with_columns(w=pl.Series([3, 1, 0, 1, 1, 1, 1, 1])), weight="w", **TINY)
    copies = fairctl.mitigate(BASE[[0, 0, 0, 1, 3, 4, 5, 6, 7]], **TINY).fitted
    np.testing.assert_allclose(weighted, fair(BASE, transport=copies))


def test_cells_with_look_alike_names_stay_apart():
    frame = pl.DataFrame({"a": ["1", "1", "11", "11"], "b": ["11", "11", "1", "1"], "score": [1, 2, 11, 12]})
    assert fair(frame, sensitive="a,b", min_cell=1).tolist() == [6, 7, 6, 7]


def test_a_one_row_group_keeps_its_score(sh):
    frame = grouped(A=np.linspace(0, 0.5, 50), B=np.linspace(0.3, 0.9, 50), lone=[0.99999])
    done = sh("fairctl mitigate --sensitive g --quiet", stdin=frame.write_csv())
    assert done.out.endswith("lone,0.99999,0.99999\n") and "g=lone" in done.err


def test_an_unseen_group_is_an_error(sh, base_map):
    base_map.save("t.json")
    done = sh("fairctl mitigate --transport t.json", 2, "g,score\nA,20\nC,20\n")
    assert all(word in done.err for word in ("row 2", "'C'", "'A', 'B'")) and not done.out


@pytest.mark.parametrize("value", ["", "NA", "inf", "-Infinity", "1e999"])
def test_a_missing_or_infinite_score_writes_nothing(sh, value):
    done = sh(
        "fairctl mitigate --sensitive g --min-cell 1 -o out.csv --save t.json", 2, f"g,score\nA,1\nB,{value}\nB,2\n"
    )
    assert "row 2" in done.err and not list(Path().iterdir())


def test_new_rows_are_not_reported_as_repaired():
    rows = fairctl.mitigate(grouped(A=[0, 0], B=[30, 30]), calibration=grouped(A=[0, 10], B=[20, 30]), **TINY)
    assert fairctl.audit(rows, sensitive="g").value("w1", "g") == 5
    assert not rows.in_sample


def test_blank_rows_form_a_group():
    frame = pl.DataFrame({"g": ["A", "A", "B", "B", None, " "], "score": [1, 2, 4, 5, 7, 8]})
    np.testing.assert_allclose(fair(frame, **TINY), [4, 5] * 3)


def test_an_unseen_combination_keeps_the_last_stage_that_knows_it(scored):
    fitted = fairctl.mitigate(
        scored.filter((pl.col("sex") == "M") | (pl.col("region") != "west")), sensitive="sex,region"
    ).fitted
    rows = fairctl.mitigate(scored.filter(sex="F", region="west"), transport=fitted, stages=True)
    table = rows.table()
    assert table["fair_score"].equals(table["fair_score_sex"]) and not table["fair_score"].equals(table["score"])
    assert f"{len(table)} rows with a combination" in rows.notes[0].text


def test_beyond_the_calibration_range_it_keeps_rising_within_bounds(base_map):
    assert fair(grouped(B=[0, 15, 30, 60, 100]), transport=base_map).tolist() == [0, 10, 20, 50, 90]
    probabilities = fairctl.mitigate(BASE.with_columns(pl.col("score") / 100), **TINY).fitted
    np.testing.assert_allclose(fair(grouped(A=[0, 0.7, 1]), transport=probabilities), [0, 0.75, 1])
    with pytest.raises(fairctl.InputError, match="85 is out of range"):
        fair(grouped(A=[85]), transport=probabilities)
    assert fair(grouped(B=[-5]), calibration=BASE, bounds="none", **TINY) == [-15]


def test_fewer_than_two_usable_groups_is_an_error():
    with pytest.raises(fairctl.InputError, match="`min_cell`"):
        fair(BASE, sensitive="g")


def test_bands_are_stored_in_the_file(tmp_path):
    frame = pl.DataFrame({"age": [20, 24, 25, 59, 60, 80], "score": [1, 2, 4, 5, 7, 8]})
    fairctl.mitigate(frame, sensitive="age:25:60", min_cell=1, save=tmp_path / "t.json")
    np.testing.assert_allclose(
        fair(pl.DataFrame({"age": [3.0, 24.9, 25, 99], "score": [2, 1, 5, 7]}), transport=tmp_path / "t.json"),
        [5, 4, 5, 4],
    )


def test_a_map_of_decisions_names_a_cure_that_works():
    rows = pl.DataFrame({"id": range(2000), "g": ["a", "b"] * 1000, "score": ([1, 1] * 2 + [1, 0] + [0, 0]) * 250})
    assert "--method thresholds" in fairctl.mitigate(rows, sensitive="g").notes[0].text
    cure = {"method": "thresholds", "constraint": "parity", "approve": 0.625, "favourable": "high", "id": "id"}
    decided = fairctl.mitigate(rows, sensitive="g", **cure).table()
    first, second = decided.group_by("g").agg(pl.col("fair_decision").mean())["fair_decision"]
    assert abs(first - second) < 0.05
    assert not fairctl.mitigate(rows, sensitive="g", task="regression").notes
