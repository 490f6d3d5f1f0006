"""Files as data platforms write them are read whole and right, or refused by name. All the cases are synthetic."""

import bz2
import csv
import gzip
import io
import os
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from helpers import GERMAN

import fairctl
from fairctl.base.files import together, write_whole
from fairctl.base.notes import Notes
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.io.source import open_table

CASES = Path(__file__).parent / "cases"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def part(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def test_a_delta_table_never_passes_on_its_deleted_rows(sh):
    done = sh(f"fairctl audit {CASES / 'delta'} --sensitive sex --favourable high --min impact_ratio=0.8", 2)
    assert "Delta Lake" in done.err and "Export" in done.err


@pytest.mark.parametrize(
    ("marker", "kind"),
    [("_delta_log/0.json", "Delta"), ("metadata/00001-a.metadata.json", "Iceberg"), (".hoodie/x", "Hudi")],
)
@pytest.mark.parametrize("named", ["lake", "lake/t", "lake/t/data"])
def test_a_logged_table_is_refused_from_above_and_from_within(marker, kind, named):
    part("lake/t/data/0.parquet", score=[0.5])
    Path("lake/t", marker).parent.mkdir()
    Path("lake/t", marker).touch()
    with pytest.raises(fairctl.InputError, match=kind):
        fairctl.audit(named)


def test_parts_are_known_by_content():
    audit = fairctl.audit(CASES / "mixed", sensitive="sex", favourable="high", threshold=0.5)
    assert audit.rows == 800 and audit.value("impact_ratio", "sex") == pytest.approx(0.43, abs=0.005)


def test_links_are_followed_once_and_whatever_is_skipped_is_named():
    for number in (10, 2, 1):
        part(f"t/part.{number}", k=[number])
    part("elsewhere/0.parquet", k=[99])
    part("t/_temporary/0.parquet", k=[-1])
    os.symlink("../elsewhere", "t/qlinked")
    os.symlink(".", "t/zloop")
    Path("t/more.csv").write_text("k\n5\n")
    Path("t/_SUCCESS").touch()
    notes = Notes()
    assert numbers(open_table("t", [], notes), "k").tolist() == [1, 2, 10, 99]
    (warning,) = notes
    assert warning.level == "warning" and "_SUCCESS" not in warning.text
    assert all(name in warning.text for name in ("more.csv", "_temporary", "zloop"))


@pytest.mark.parametrize("spoil", [lambda path: path.touch(), lambda path: path.symlink_to("gone")])
def test_a_folder_with_a_lost_part_is_refused(spoil):
    part("t/0.parquet", score=[0.5])
    spoil(Path("t/1.parquet"))
    with pytest.raises(fairctl.InputError, match=r"1\.parquet"):
        fairctl.audit("t")


def test_parts_may_differ_in_float_width_and_column_order():
    part("t/0.parquet", score=pa.array([0.7, None], pa.float32()), k=[1, 2])
    part("t/1.parquet", k=[3], score=[0.7])
    table = open_table("t", [], Notes())
    assert table.column("score").to_pylist() == table.arrow()["score"].to_pylist() == [0.7, None, 0.7]


@pytest.mark.parametrize("name", ["spark_int96", "spark_v2"])
def test_spark_dates_and_decimals_come_out_as_they_went_in(name):
    for output in ("out.csv", "out.parquet"):
        fairctl.mitigate(CASES / name, sensitive="sex", output=output)
    first = next(csv.DictReader(io.StringIO(Path("out.csv").read_text())))
    assert first["valid_to"].startswith("9999-12-31") and first["y"] == "0.0000000000"
    assert pq.read_table("out.parquet")["valid_to"][0].as_py().date() == datetime(9999, 12, 31).date()


def test_old_timestamps_keep_their_nanoseconds():
    table = pa.table({"when": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns"))})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert open_table("t.parquet", [], Notes()).arrow().equals(table)


@pytest.mark.parametrize("name", ["duckdb_v2.parquet", "spark_v2", "dictplain", "view.parquet", "declabel.parquet"])
def test_parquet_from_other_writers_reads_as_polars_reads_it(name):
    paths = sorted((CASES / name).glob("*.parquet")) or [CASES / name]
    kinds = {"sex": pl.String, "y": pl.Int64}
    frame = pl.concat(pl.read_parquet(path, columns=["sex", "score", "y"]).cast(kinds) for path in paths)
    ours, theirs = (fairctl.audit(data, sensitive="sex", label="y", positive=1) for data in (CASES / name, frame))
    assert ours.table().equals(theirs.table())
    text = "person" if name in ("duckdb_v2.parquet", "spark_v2") else "race"
    assert open_table(CASES / name, [], Notes()).column(text).null_count == 0
    for output in ("out.csv", "out.parquet"):
        fair = fairctl.mitigate(CASES / name, sensitive="sex", output=output).table()["fair_score"]
        assert fair.equals(fairctl.mitigate(frame, sensitive="sex").table()["fair_score"])


def test_gzipped_parquet_is_read():
    Path("t.gz").write_bytes(gzip.compress((CASES / "view.parquet").read_bytes()))
    assert fairctl.audit("t.gz").rows == 60


def test_no_output_replaces_a_part_of_the_input(sh):
    shutil.copytree(CASES / "dictplain", "t")
    assert "destroy a part" in sh("fairctl audit t --format json -o t/p1.parquet", 2).err
    with pytest.raises(fairctl.InputError, match="destroy a part"):
        fairctl.mitigate("t", sensitive="sex", output="t/p1.parquet")
    assert Path("t/p1.parquet").read_bytes() == (CASES / "dictplain/p1.parquet").read_bytes()


def test_a_saved_map_and_the_rows_appear_together(sh, scored):
    scored.write_csv("s.csv")
    Path("map.json").write_text("old")
    assert "Cannot write" in sh("fairctl mitigate s.csv --sensitive sex --save map.json > /dev/full", 2).err
    assert Path("map.json").read_text() == "old" and sorted(os.listdir()) == ["map.json", "s.csv"]
    sh("set +o pipefail; fairctl mitigate s.csv --sensitive sex --save map.json | head -1")
    assert fairctl.Transport.load("map.json") and sorted(os.listdir()) == ["map.json", "s.csv"]


def test_outputs_that_are_in_place_are_taken_back_if_a_later_one_fails():
    Path("first").write_text("old")
    with pytest.raises(fairctl.InputError, match="Cannot write third"), together():
        for name in ("first", "second", "third"):
            write_whole(name, "new")
        Path("third/in the way").mkdir(parents=True)
    assert Path("first").read_text() == "old" and sorted(os.listdir()) == ["first", "third"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_a_replaced_file_keeps_its_owner():
    Path("out").touch(0o640)
    os.chown("out", 1234, 5678)
    write_whole("out", "new")
    status = os.stat("out")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640)


@pytest.mark.parametrize("name", ["s.csv", "s.parquet"])
def test_the_input_is_closed_before_it_is_replaced(scored, monkeypatch, name):
    scored.write_csv(name) if name.endswith("csv") else scored.write_parquet(name)
    replace, held = Path.replace, []

    def watched(path, target):
        held.append(str(target) in map(os.path.realpath, Path("/proc/self/fd").glob("*")))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", watched)
    fairctl.mitigate(name, sensitive="sex", label="label", output=name)
    assert held == [False]


@pytest.mark.parametrize("name", ["x.parquet.gzip", "x.parquet.gz", "x.csv.bz2", "x.arrow", "x.json.gz", "x.orc"])
def test_rows_are_never_written_under_another_formats_name(scored, name):
    with pytest.raises(fairctl.InputError, match="cannot be written as"):
        fairctl.mitigate(scored, sensitive="sex", output=name)
    assert not os.listdir()


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda frame: shutil.copy(CASES / "no_header.csv", "t"), "no header row"),
        (lambda frame: shutil.copy(CASES / "spaces.txt", "t"), "spaces between its columns"),
        (lambda frame: frame.to_csv("t", sep="~", index=False), "'~' between its columns"),
        (lambda frame: Path("t").write_bytes(bz2.compress(frame.to_csv().encode())), "bz2"),
        (lambda frame: pyarrow.orc.write_table(pa.table(frame), "t"), "ORC"),
        (lambda frame: frame.to_stata("t"), "Stata"),
        (lambda frame: frame.to_stata("t", version=118), "Stata"),
        (lambda frame: Path("t").write_bytes(bytes(12) + bytes.fromhex("c2ea8160b31411cf") + bytes(99)), "SAS"),
        (lambda frame: frame.to_json("t", orient="records", lines=True), "JSON Lines"),
        (lambda frame: frame.to_feather("t"), "Feather"),
        (lambda frame: frame.to_pickle("t"), "pickle"),
    ],
)
def test_other_files_are_refused_with_the_cause(write, words):
    write(pd.DataFrame({"age": [22, 23], "ok": [0, 1]}))
    with pytest.raises(fairctl.InputError, match=words):
        fairctl.audit("t", score="ok", sensitive="age")


def test_the_cure_for_spaces_works_and_a_header_is_no_signature():
    assert fairctl.audit(fairctl.Source(CASES / "spaces.txt", delimiter=" "), score="ok").rows > 1
    Path("t").write_text("ORCID,score\n1,0.5\n")
    assert fairctl.audit("t").rows == 1


def test_bands_that_pandas_cut(scored):
    frame = scored.to_pandas().assign(band=pd.cut(np.arange(3000) % 90, [0, 9, 25, 100]))
    audit = fairctl.audit(frame, sensitive="band")
    assert audit.groups["band"] == ["(0, 9]", "(9, 25]", "(25, 100]", "(unknown)"]
    assert fairctl.mitigate(frame, sensitive="sex").to_pandas()["band"][1] == "(0, 9]"
    assert isinstance(frame["band"][1], pd.Interval)


def test_rows_written_as_csv_come_back_as_numbers(german_model):
    written = fairctl.predict(GERMAN, model=german_model, threshold=0.5, output="x.csv").table()
    assert written.equals(fairctl.predict(GERMAN, model=german_model, threshold=0.5).table())
    assert written["score"].dtype == pl.Float64


def test_repetitive_text_keeps_its_type_through_a_folder_of_unlike_parts(scored):
    table = scored.to_arrow().replace_schema_metadata({"origin": "synthetic"})
    Path("t").mkdir()
    pq.write_table(table, "t/0.parquet", row_group_size=1000)
    pq.write_table(table, "t/1.parquet", use_dictionary=False, column_encoding={"region": "DELTA_BYTE_ARRAY"})
    fairctl.mitigate("t", sensitive="sex", output="out.parquet")
    for rows in (pq.read_table("out.parquet"), fairctl.mitigate("t", sensitive="sex").to_arrow()):
        assert rows.drop(["fair_score"]).equals(pa.concat_tables([table, table]))
        assert rows.schema.metadata == {b"origin": b"synthetic"}
    assert pl.read_parquet("out.parquet").drop("fair_score").equals(pl.concat([scored, scored]))
