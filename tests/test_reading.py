"""Files as people save them give a clean file's result, or a message that names the cause."""

import gzip
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairctl
from fairctl.base.notes import Notes
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.io.source import open_table

ROWS = [("Zoë", "0.25", "1"), ("Zoë", "0.75", "0"), ("€uro", "0.5", "1"), ("€uro", "0.625", "1"), ("€uro", "0.1", "0")]
AUDIT = "fairctl audit --sensitive group --label label --format json"


def text(rows=ROWS, header=("group", "score", "label"), delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in [header, *rows])


def changed(column, values):
    return [(*row[:column], value, *row[column + 1 :]) for row, value in zip(ROWS, values, strict=True)]


def parquet(**columns):
    table = {"group": [r[0] for r in ROWS], "score": [float(r[1]) for r in ROWS], "label": [int(r[2]) for r in ROWS]}
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(table | columns), sink)
    return sink.getvalue().to_pybytes()


SAME = {
    "semicolons and decimal commas": text(delimiter=";").replace(".", ","),
    "tabs": text(delimiter="\t"),
    "pipes": text(delimiter="|"),
    "bom": text().encode("utf-8-sig"),
    "utf-16": text(delimiter="\t", end="\r\n").encode("utf-16"),
    "cp1252": text().encode("cp1252"),
    "old mac line ends": text(end="\r"),
    "no last line end": text().rstrip(),
    "gzip": gzip.compress(text().encode()),
    "title": 'Scores, Q3\n"made by; the model",,\n\n' + text(),
    "excel's sep line": "sep=;\n" + text(delimiter=";"),
    "blank rows": text(end="\n\n") + ",,\n   \n",
    "trailing empty columns": text(end=",,\n"),
    "trailing delimiter on rows only": "group,score,label\n" + text(end=",\n").split("\n", 1)[1],
    "padded": text(delimiter=" , "),
    "padded quotes": text([[f' "{cell}" ' for cell in row] for row in ROWS]),
    "unnamed index": text([(str(k), *row) for k, row in enumerate(ROWS)], ('""', "group", "score", "label")),
    "header case": text(header=(" Group", "SCORE ", "Label")).replace(" Group", " group"),
    "value case": text(changed(0, ["Zoë", "Zoë", "€uro", " €URO ", "€uro"])),
    "full stop and full width": text(changed(0, ["Zoë", "Zoë", "€uro", "€uro.", "€ｕｒｏ"])),
    "label spellings": text(changed(2, ["Yes", "FALSE", "1.0", "TRUE", "no"])),
    "percent": text(changed(1, ["25%", "75 %", "50.0%", "62.5%", "10%"])),
    "line break in a cell": text([(*row, '"a\nb, ""c"""') for row in ROWS], ("group", "score", "label", "note")),
    "unneeded duplicate headers": text([(*row, "a", "b") for row in ROWS], ("group", "score", "label", "x", "x")),
    "equal duplicate headers": text([(*row, row[1]) for row in ROWS], ("group", "score", "label", "score")),
    "parquet": parquet(),
    "parquet with other types": parquet(
        group=pa.array([r[0] for r in ROWS]).dictionary_encode(),
        score=[Decimal(r[1]) for r in ROWS],
        label=[r[2] == "1" for r in ROWS],
        nested=[{"a": [1]}] * 5,
    ),
}
REFUSED = {
    "empty": (b"", "is empty"),
    "header alone": ("group,score,label\n", "no rows"),
    "short row": (text() + "Zoë,0.5", "row 6 (line 7) has 2 cells"),
    "long row": (text(changed(1, ["0.25", "0,75", "0.5", "0.6", "0.1"])), "row 2 (line 3) has 4 cells"),
    "unclosed quote": (text(changed(2, ["1", '"0', "1", "1", "0"])), "row 2 (line 3): a quote"),
    "two stray quotes": (text(changed(2, ["1", '"0', "1", '"1"', "0"])), "row 2 (line 3): a quote"),
    "cut inside quotes": (text() + 'Zoë,0.5,"1', "row 6 (line 7): a quote"),
    "cut-off gzip": (gzip.compress(text().encode())[:-9], "gzip"),
    "cut-off parquet": (parquet()[:-20], "Parquet"),
    "excel": (b"PK\x03\x04rest", "Excel"),
    "binary": (bytes(range(1, 128)) + bytes(8), "zero bytes"),
    "unknown column": (text(header=("gruop", "score", "label")), "Did you mean 'gruop'"),
    "stray word": (text(changed(1, ["0.2", "0.7", "high", "0.6", "0.1"])), "row 3 (line 4), column 'score': 'high'"),
    "third label": (text(changed(2, ["1", "0", "2", "1", "0"])), "row 3 (line 4), column 'label': 2 is a third"),
    "third word": (text(changed(2, ["yes", "no", "yes", "maybe", "no"])), "row 4 (line 5), column 'label': 'maybe'"),
    "labels with no positive": (text(changed(2, "abbab")), "'a', 'b'. Say which counts as 1 with --positive"),
    "different duplicate headers": (text([(*r, "0") for r in ROWS], ("group", "score", "label", "score")), "2 columns"),
    "totals row": (text() + "Total,2.225,3\n", "row 6 (line 7), column 'group': 'Total' marks a row of totals"),
    "data above the header": ("Zoë,0.5,1\n" + text(), "above its header"),
}


@pytest.fixture(scope="module")
def clean():
    frame = pl.DataFrame(ROWS, schema=["group", "score", "label"], orient="row").cast({"score": float, "label": int})
    return json.loads(fairctl.audit(frame, sensitive="group", label="label").to_json())["metrics"]


@pytest.mark.parametrize("kind", SAME)
def test_reads_as_a_clean_file(sh, clean, kind):
    metrics = json.loads(sh(AUDIT, stdin=SAME[kind]).out)["metrics"]
    assert [metric | {"score": "score"} for metric in metrics] == clean


@pytest.mark.parametrize("kind", REFUSED)
def test_is_refused_with_file_row_and_cause(sh, kind):
    content, words = REFUSED[kind]
    Path("in.dat").write_bytes(content.encode() if isinstance(content, str) else content)
    done = sh(f"{AUDIT} in.dat", 2)
    assert "in.dat" in done.err and words in done.err
    assert done.err.count("\n") == 1 and not done.out
    sh(AUDIT, 2, content)


def column_from(tmp_path, cells, delimiter="\t", other="a", **options):
    (tmp_path / "n.csv").write_text(text([(cell, other) for cell in cells], ("x", "other"), delimiter), "utf-8")
    return numbers(open_table(fairctl.Source(tmp_path / "n.csv", **options), ["x"], Notes()), "x", allow_missing=True)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "-$5", "($20.25)", "$ 3"], [1234.5, -5, -20.25, 3]),
        (["1.234,5 €", "12 €"], [1234.5, 12]),
        (["1 234 567", "1\u00a0000", "1'000"], [1234567, 1000, 1000]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["12,34,567", "5"], [1234567, 5]),
        (["−3", "+4", "5-", "1E3", ".5"], [-3, 4, -5, 1000, 0.5]),
        (["7.3%", "0", "100%"], [0.073, 0, 1]),
        (["1.234", "5"], [1.234, 5]),
        (["1,5E+03", "2"], [1500, 2]),
        (["1", "", "NA", "n/a", "#N/A", "NULL", "None", "NaN", "?", ".", "-"], [1] + [np.nan] * 10),
    ],
)
def test_numbers_with_one_reading(tmp_path, cells, values):
    np.testing.assert_array_equal(column_from(tmp_path, cells), values)


@pytest.mark.parametrize(
    ("cells", "delimiter", "words"),
    [
        (["1,234", "5"], "\t", "`decimal`"),
        (["1.234", "5"], ";", "`decimal`"),
        (["1,5", "2.5"], "\t", "not a number"),
        (["5%", "0.05"], "\t", "% sign"),
        (["$5", "€5"], "\t", "one currency"),
    ],
)
def test_numbers_with_two_readings(tmp_path, cells, delimiter, words):
    with pytest.raises(fairctl.InputError, match=words):
        column_from(tmp_path, cells, delimiter)


def test_the_option_or_the_other_columns_settle_the_decimal_mark(tmp_path):
    assert column_from(tmp_path, ["1.234"], ";", decimal=",") == [1234]
    assert column_from(tmp_path, ["1.234"], ";", other="0,5") == [1234]
    assert column_from(tmp_path, ["1.234"], ";", other="0.5") == [1.234]
    assert column_from(tmp_path, ["1,234"], ";", other="0,5") == [1.234]


def test_delimiter_and_encoding_options(sh):
    done = sh(
        "fairctl audit --sensitive g --delimiter : --encoding cp1251", stdin="g:score\nДа:1\nНет:0\n".encode("cp1251")
    )
    assert "Нет" in done.out


def test_na_is_unknown_and_one_is_one_point_zero():
    frame = pl.DataFrame({"g": ["NA", "None", "1", "1.0", "01", ""], "score": [0.5] * 6})
    audit = fairctl.audit(frame, sensitive="g")
    assert {g: audit.value("count", "g", g) for g in audit.groups["g"]} == {"01": 1, "1": 2, "None": 1, "(unknown)": 2}


def test_a_type_that_changes_late(sh):
    rows = "x,y\n" + "".join(f"{k % 997},{k % 2}\n" for k in range(100_000))
    assert "row 100001" in sh("fairctl train --label y", 2, rows + "oops,1\n").err
    assert (
        json.loads(sh("fairctl train --label y --shape linear", stdin=rows + "1000.5,1\n").out)["shapes"]["terms"][0][
            "high"
        ]
        == 1000.5
    )


def test_training_needs_every_label(sh):
    assert "row 2 (line 3), column 'y'" in sh("fairctl train --label y", 2, "x,y\n1,0\n2,\n3,1\n").err


def test_a_negative_weight(sh):
    assert "row 2 (line 3), column 'w'" in sh("fairctl audit --weight w", 2, "score,w\n0.5,1\n0.2,-1\n").err


def test_a_folder_of_parquet_files_keeps_its_partition_columns(sh, scored):
    scored.write_parquet("parts", partition_by="region")
    Path("parts/_SUCCESS").touch()
    sh("fairctl mitigate parts --sensitive region -o 'b[1].parquet'")
    pq.write_to_dataset(scored.to_arrow(), "hive", partition_cols=["region"])
    for path in ("b[1].parquet", "hive"):
        found = fairctl.audit(path, score="score", sensitive="region").value("w1", "region")
        assert found == pytest.approx(fairctl.audit(scored, sensitive="region").value("w1", "region"))
    scored.drop("sex").write_parquet("parts/odd.parquet")
    assert "different columns" in sh("fairctl audit parts", 2).err


@pytest.mark.parametrize("name", ["s.csv", "s.csv.gz", "s.parquet"])
def test_every_way_to_hand_over_a_file_gives_the_same_rows(sh, scored, name):
    fairctl.Rows(scored.to_arrow()).save(name)
    line = "fairctl mitigate --sensitive sex -q"
    ways = (f"{line} < {name}", f"{line} /dev/stdin < {name}", f"cat {name} | {line}", f"{line} <(cat {name})")
    assert {sh(way).stdout for way in ways} == {sh(f"{line} {name}").stdout}


def test_it_never_waits_on_a_terminal(sh):
    script = (
        "import pty, subprocess; raise SystemExit(subprocess.call(['fairctl', 'audit'], stdin=pty.openpty()[1], "
        "timeout=60))"
    )
    assert "No table given" in sh(f'python -c "{script}"', 2).err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("audit big.parquet --sensitive id", "limit is 1,000"),
        ("mitigate big.parquet --sensitive a,b", "limit is 10,000"),
        ("audit big.parquet --sensitive a,b,c,d,e,f,g,h,i", "limit is 8"),
        ("train wide.parquet --label y --shape linear", "limit is 4,000"),
        ("predict big.parquet --model huge.json", "limit of 256 MB"),
        ("train big.parquet --label y --exact", "limit for --exact"),
    ],
)
def test_limits_refuse_within_a_cap_on_memory_and_time(sh, line, words):
    rng = np.random.default_rng(0)
    columns = {"a": rng.integers(500, size=300_000), "b": rng.integers(500, size=300_000), "score": rng.random(300_000)}
    pl.DataFrame(columns).with_columns(id=pl.int_range(300_000), y=pl.col("a") % 2).write_parquet("big.parquet")
    wide = {f"c{k}": [f"v{row % 100}" for row in range(1000)] for k in range(45)}
    pl.DataFrame(wide | {"y": [0, 1] * 500}).write_parquet("wide.parquet")
    assert words in sh(f"truncate -s 1G huge.json; ulimit -d 3000000 -t 60; fairctl {line} --threads 2", 2).err


@given(st.sampled_from([text().encode(), parquet(), SAME["gzip"], SAME["utf-16"]]), st.randoms(use_true_random=False))
def test_damaged_tables_give_a_result_or_an_input_error(tmp_path, content, random):
    for _ in range(12):
        damaged = bytearray(content[: random.choice([None, None, random.randrange(len(content))])] or b" ")
        for _ in range(random.randrange(4)):
            damaged[random.randrange(len(damaged))] = random.choice([*b'",;\n\r\0-e', random.randrange(256)])
        (tmp_path / "d").write_bytes(damaged)
        try:
            assert fairctl.audit(tmp_path / "d", sensitive="group", label="label").to_json()
            fairctl.mitigate(tmp_path / "d", sensitive="group", min_cell=1, output=tmp_path / "out.csv")
        except fairctl.InputError as error:
            assert str(error)


def test_initials_are_yes_and_no_only_within_one_pair(tmp_path):
    assert column_from(tmp_path, ["N", "n"]).tolist() == [0, 0]
    frame = pl.DataFrame({"score": [0.9, 0.1, 0.2], "y": ["F", "N", "N"]})
    assert fairctl.audit(frame, label="y", positive="F").value("auc") == 1
    with pytest.raises(fairctl.InputError, match="`positive`"):
        fairctl.audit(frame, label="y")


def test_a_value_named_as_a_column_does_not_become_the_header(sh):
    assert "no column 'good'" in sh("fairctl train --label good", 2, "x,credit\n1.5,good\n2.5,bad\n3.5,good\n").err


def test_appended_scores_do_not_settle_the_decimal_mark_downstream(sh):
    rows = "g;score;w\nA;1;1,250\nA;3;2,500\n" + "".join(f"B;{score};1,000\n" for score in (10, 20, 30))
    done = sh("fairctl mitigate --sensitive g --min-cell 1 --weight w --decimal ,", stdin=rows)
    assert "--decimal" in done.err
    assert "--decimal" in sh("fairctl audit --sensitive g --weight w", 2, done.stdout).err
