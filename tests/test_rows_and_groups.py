"""Which rows are read, and how: --where, --join, unknown groups, weights, float32 and identifiers."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from helpers import fair, scores_of
from hypothesis import given, settings
from hypothesis import strategies as st

import fairctl
from fairctl.base.notes import Notes
from fairctl.tables.columns.float32 import as_printed
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.columns.identifiers import identifiers, require_telling_identifiers
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.io import delimited
from fairctl.tables.io.source import open_table
from fairctl.tables.settings import TableSettings, WeightSettings

CASES = Path(__file__).parent / "cases"
PEOPLE = pl.DataFrame(
    {
        "k": [0, 1, 2, 3, 4],
        "income": ["<=50K", ">50K", " >50k", None, "a,b"],
        "age": [20.0, 35, 62, None, 70],
        "Age >= 62": [False, False, True, None, True],
    }
)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(data, **options):
    frame = pl.DataFrame(data) if isinstance(data, dict) else data
    return open_table(frame, [], Notes(), TableSettings.of(options))


def said(table):
    return " ".join(note.text for note in table.ledger.notes)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("income=>50K,<=50K", [0, 1, 2]),
        ("INCOME != >50K", [0, 3, 4]),
        ('income="a,b"', [4]),
        ("income=", [3]),
        ("age!=", [0, 1, 2, 4]),
        ("age=35,70.0", [1, 4]),
        ("age!=35", [0, 2, 3, 4]),
        ("age>=62", [2, 4]),
        ("age<62", [0, 1]),
        ("Age >= 62=1", [2, 4]),
        (["age>20", "k!=4"], [1, 2]),
    ],
)
def test_where_chooses_the_same_rows_in_any_format(where, rows):
    PEOPLE.write_csv("t.csv")
    for data in (PEOPLE, "t.csv"):
        table = opened(data, where=where)
        assert numbers(table, "k").tolist() == rows and f"leaves out {5 - len(rows)}" in said(table)


@pytest.mark.parametrize(
    ("where", "words"),
    [("agee=1", "Did you mean 'age'"), ("income=>5OK", "Did you mean"), ("age", "COL=A"), ("age>99", "No row")],
)
def test_a_mistaken_condition_is_refused(where, words):
    with pytest.raises(fairctl.InputError, match=words):
        opened(PEOPLE, where=where)


def test_a_value_that_no_row_has_is_pointed_out():
    assert "No row of the frame has 'x'" in said(opened(PEOPLE, where="income!=x"))


def test_rows_that_are_left_out_are_not_read_and_errors_name_the_files_row(sh):
    line = "fairctl audit --sensitive sex --label recid --where 'recid!=-1' --format json"
    audit = json.loads(sh(f"{line} {CASES / 'label_sentinel.csv'}").out)
    assert audit["rows"] == 20 and next(m["value"] for m in audit["metrics"] if m["metric"] == "auc") == 1
    done = sh("fairctl audit --where use=1", 2, "use,score\n0,junk\n1,0.5\n1,0.25\n1,oops\n")
    assert "row 4 (line 5), column 'score': 'oops'" in done.err


def test_a_repair_fits_on_the_chosen_rows_and_writes_all(scored):
    expected = fair(scored, sensitive="sex", calibration=scored.filter(pl.col("region") != "west"))
    np.testing.assert_array_equal(fair(scored, sensitive="sex", where="region!=west"), expected)


def test_a_join_gives_what_one_file_gives_and_writes_no_protected_column(scored, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 20_000)
    scored.drop("sex").write_csv("loans.csv")
    scored.select(pl.col("id").cast(float), "sex").sample(fraction=1, shuffle=True, seed=0).write_parquet("people")
    options = {"sensitive": "sex", "id": "id", "where": "region!=east"}
    ours = fairctl.audit("loans.csv", join="people", **options)
    assert ours.table().equals(fairctl.audit(scored, **options).table()) and "(100%)" in str(ours.notes)
    written = fairctl.mitigate("loans.csv", join="people", output="out.csv", **options).table()
    expected = fair(scored, sensitive="sex", where="region!=east")
    assert "sex" not in written and written["fair_score"].to_list() == list(expected)


def test_a_joined_column_is_a_feature_only_if_named(scored):
    model = fairctl.train(scored.drop("sex"), label="label", id="id", join=scored.select("id", "sex"), strength=0)
    assert fairctl.predict(scored.drop("sex"), model=model, name="p").table().height == 3000


def test_unmatched_rows_are_unknown():
    other = pl.DataFrame({"k": ["4", " 1 ", None, None, "9"], "sex": ["F", "M", "X", "X", "X"]})
    table = opened(PEOPLE.with_columns(k=pl.Series([0, 1, None, 3, 4])), id="k", join=other)
    groups = Attribute("sex").read(table)
    assert [groups.names[code] for code in groups.codes] == ["", "M", "", "", "F"] and "2 of 5 rows (40%)" in said(
        table
    )


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"k": [1, 2, 1], "x": [1, 2, 3]}, "row 3, column 'k': '1' is also in row 1"),
        ({"k": ["01"], "x": [1]}, "No 'k' of"),
        ({"k": [4, 0], "x": ["no number", "1"]}, "row 1, column 'x': 'no number'"),
        ({"k": [0], "x": [1]}, "row 2, column 'x': the row has no match"),
        ({"k": [0], "age": [1]}, "Both .* have a column 'age'"),
    ],
)
def test_a_doubtful_join_is_refused(other, words):
    with pytest.raises(fairctl.InputError, match=words):
        numbers(opened(PEOPLE, id="k", join=pl.DataFrame(other)), list(other)[1])


@pytest.mark.parametrize("word", ["Unknown", "NA", "N/A", "null", "Not available", "PREFER_NOT_TO_SAY"])
def test_a_word_for_unknown_is_no_group(word):
    frame = pl.read_csv(CASES / "unknown_word.csv").with_columns(pl.col("sex").replace("Unknown", word))
    audit = fairctl.audit(frame, score="hired", sensitive="sex", favourable="high")
    assert audit.value("impact_ratio", "sex") == pytest.approx(0.9)
    assert audit.value("count", "sex", "(unknown)") == 20 and f"'{word}'" in str(audit.notes)


@pytest.mark.parametrize(
    ("values", "unknown", "groups"),
    [
        (["ZA", "NA", "BW", "N/A"], None, ["BW", "NA", "ZA", ""]),
        (["EMEA", "NA", "APAC"], None, ["APAC", "EMEA", "NA"]),
        (["F", "NA", "M", "None"], None, ["F", "M", "None", ""]),
        (["ZA", "NA", "Unknown"], "NA", ["Unknown", "ZA", ""]),
        (["F", "Unknown", None], [], ["F", "Unknown", ""]),
        ([1, 2, 9], "9", ["1", "2", ""]),
    ],
)
def test_which_values_are_unknown(values, unknown, groups):
    assert Attribute("g").read(opened({"g": values}, unknown=unknown)).names == groups


@pytest.mark.parametrize(("third", "unknown"), [("refused", None), ("999", "999,-1")])
def test_an_unknown_age_is_in_no_band(third, unknown):
    bands = Attribute("age", [40]).read(opened({"age": ["20", "50", third]}, unknown=unknown))
    assert bands.names == ["under 40", "40 and over", ""] and bands.codes.tolist() == [0, 1, 2]


def test_a_saved_map_reads_one_row_as_it_read_them_all(scored):
    rows = scored.with_columns(pl.col("region").replace({"east": "ZA", "north": "NA", "west": "N/A"}))
    fitted = fairctl.mitigate(rows, sensitive="region", save="t.json").table()
    for region in ("NA", "N/A"):
        one = fitted.filter(region=region).head(1)
        assert fair(one.drop("fair_score"), transport="t.json") == one["fair_score"].to_numpy()


def test_a_model_keeps_the_decimal_mark(scored):
    amounts = [f"{10 + round(80 * score)}.{k % 900 + 100}" for k, score in enumerate(scored["score"])]
    rows = scored.select("label", x=pl.Series([*amounts[:-1], "1,5"]))
    rows.write_csv("all.tsv", separator="\t")
    rows.head(1).write_csv("one.tsv", separator="\t")
    fairctl.train("all.tsv", label="label", strength=0).save("m.json")
    as_numbers = pl.DataFrame({"x": [float(amounts[0].replace(".", ""))]})
    assert scores_of("one.tsv", "m.json") == scores_of("all.tsv", "m.json")[0] == scores_of(as_numbers, "m.json")
    # Where the new file says otherwise, neither reading is taken in silence.
    Path("other.tsv").write_text("label\tx\n1\t59.363\n0\t0.5\n")
    with pytest.raises(fairctl.InputError, match="two readings"):
        scores_of("other.tsv", "m.json")


def test_weights_counts_and_exposure_stay_apart_and_a_column_counts_once():
    table = opened({"w": [0.5, 2], "n": [3, 4], "e": [0.25, 1]})
    found = read_weights(table, WeightSettings.of({"weight": "w", "count": "n", "exposure": "e"}))
    assert found.people.tolist() == [1.5, 8] and found.mass.tolist() == [0.375, 8] and found.counts.tolist() == [3, 4]
    twice = read_weights(table, WeightSettings.of({"weight": "E", "exposure": "e"}))
    assert twice.sampling is None and twice.mass.tolist() == [0.25, 1] and "counts once" in said(table)
    with pytest.raises(fairctl.InputError, match=r"row 1, column 'w': the count 0\.5 is not a whole number"):
        read_weights(table, WeightSettings.of({"count": "w"}))


def test_float32_is_read_as_numpy_prints_it():
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2**32, 5000, dtype=np.uint32).view(np.float32)
    usual = np.concatenate([rng.random(20_000), 10 ** rng.uniform(-8, 8, 5000), 2.0 ** np.arange(-40, 40), [0, np.inf]])
    for values in (bits, usual.astype(np.float32), np.float16([0.7, 0.1, 1000.5])):
        np.testing.assert_array_equal(as_printed(values), [float(str(value)) for value in values])


def test_float32_reaches_a_threshold():
    audit = fairctl.audit(CASES / "float32.parquet", sensitive="sex", favourable="high", threshold=0.7)
    assert audit.value("impact_ratio", "sex") == pytest.approx(0.375)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.3, 0.7, 0.9]), st.sampled_from(["high", "low"]))
def test_csv_float32_parquet_and_pandas_give_the_same_audit(seed, edge, favourable):
    rng = np.random.default_rng(seed)
    score = rng.integers(0, 11, 200) / 10
    frame = pl.DataFrame({"score": score, "share": rng.permutation(score), "w": rng.integers(1, 99, 200) / 10})
    frame = frame.with_columns(y=(rng.random(200) < score) * 1.0, sex=rng.choice(["F", "M", "N/A"], 200))
    narrow = frame.cast({pl.Float64: pl.Float32})
    frame.write_csv("t.csv")
    narrow.write_parquet("t.parquet")
    options = {"sensitive": f"sex,share:{edge}", "label": "y", "weight": "w", "threshold": edge}
    first, *others = (
        fairctl.audit(data, favourable=favourable, positive=1, **options).table()
        for data in ("t.csv", "t.parquet", frame.to_pandas(), narrow.to_pandas())
    )
    assert all(first.equals(other) for other in others)


@pytest.mark.parametrize(
    "options", [{}, {"method": "thresholds", "constraint": "parity", "label": "label", "id": "id"}]
)
def test_a_saved_repair_treats_float32_as_the_text_that_it_prints(scored, options):
    rows = scored.with_columns(pl.col("score").round(1))
    fitted = fairctl.mitigate(rows, sensitive="sex", **options)
    again = fairctl.mitigate(rows.cast({"score": pl.Float32}), transport=fitted.fitted)
    assert again.table()[:, -1].equals(fitted.table()[:, -1])


def test_identifiers_that_a_spreadsheet_rounded_are_refused_even_in_one_row(scored):
    with pytest.raises(fairctl.InputError, match=r"column 'id': '9E\+17'"):
        fairctl.mitigate(CASES / "id_excel.csv", sensitive="sex", ties="split", id="id")
    fitted = fairctl.mitigate(scored, sensitive="sex", ties="split", id="id").fitted
    for rounded in ("1.23457E+11", 9e17):
        with pytest.raises(fairctl.InputError, match="rounded"):
            fair(scored.head(1).with_columns(id=pl.lit(rounded)), transport=fitted)


@pytest.mark.parametrize(
    ("ids", "words"), [([f"12345678901234{k // 4}000" for k in range(20)], "15 digits"), (["x"] * 20, "most rows")]
)
def test_a_fit_refuses_identifiers_that_do_not_tell_rows_apart(ids, words):
    with pytest.raises(fairctl.InputError, match=words):
        require_telling_identifiers(opened({"id": ids}), "id")


def test_sound_identifiers_pass():
    ids = ["1e+05", "12E34", "900000000000000000", "900000000000000001", "7", "7"]
    require_telling_identifiers(table := opened(pa.table({"id": ids})), "id")
    assert identifiers(table, "id").to_pylist() == ids


@pytest.mark.parametrize(("name", "column"), [("map", "fair_score"), ("thresholds", "fair_decision")])
def test_version_1_files_keep_their_group_called_unknown_and_their_float32_ties(name, column):
    """The files and the results are those of release 0.1.0, on synthetic rows."""
    rows = pl.read_parquet(CASES / "version_1/rows.parquet")
    again = fairctl.mitigate(rows, transport=CASES / f"version_1/{name}.json", name="again").table()
    assert again["again"].to_list() == rows[column].to_list()
