"""Nothing is lost, and nothing is half-written."""

import csv
import datetime
import gzip
import io
import os
import signal
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import fair
from hypothesis import given
from hypothesis import strategies as st

import fairctl

MITIGATE = "fairctl mitigate -q --sensitive sex"


@pytest.fixture
def saved(sh, scored):
    scored.write_csv("s.csv")
    return sh(f"{MITIGATE} s.csv").stdout


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.sampled_from(["007", "1.50", "NA", " x "]),
        min_size=4,
        max_size=12,
    ),
    st.sampled_from([",", ";", "\t"]),
)
def test_text_passes_through_exactly(tmp_path, cells, delimiter):
    rows = [["g", "score", "note"], *([f"g{k % 2}", f"0.{k}10", cell] for k, cell in enumerate(cells))]
    with open(tmp_path / "in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    fairctl.mitigate(tmp_path / "in.csv", sensitive="g", min_cell=1, output=tmp_path / "middle.parquet")
    fairctl.mitigate(tmp_path / "middle.parquet", sensitive="g", min_cell=1, name="again", output=tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        assert [row[:3] for row in csv.reader(file)] == rows


def test_parquet_keeps_its_types_and_csv_can_show_them(sh):
    table = pa.table(
        {
            "sex": pa.array(["F", "M"] * 5).dictionary_encode().cast(pa.dictionary(pa.int8(), pa.string())),
            "score": pa.array(np.linspace(0, 1, 10), pa.float32()),
            "big": pa.array([2**64 - 1] * 9 + [None], pa.uint64()),
            "money": pa.array([Decimal("1.10")] * 10, pa.decimal128(9, 2)),
            "when": pa.array(range(10), pa.timestamp("ns", "Europe/Paris")),
            "day": [datetime.date(2024, 2, 29)] * 10,
            "span": pa.array(range(10), pa.duration("ms")),
            "tags": pa.array([[("k", 1)]] * 10, pa.map_(pa.string(), pa.int16())),
            "raw": [b"\xff\x00"] * 10,
            "nothing": [None] * 10,
        }
    )
    pq.write_table(table, "in.parquet")
    sh(f"cat in.parquet | {MITIGATE} --format parquet > out.parquet")
    assert pq.read_table("out.parquet").drop(["fair_score"]).equals(pq.read_table("in.parquet"))
    first = next(csv.DictReader(io.StringIO(sh(f"{MITIGATE} in.parquet").out)))
    assert [first[name] for name in ("big", "money", "day", "tags", "raw")] == [
        str(2**64 - 1),
        "1.10",
        "2024-02-29",
        '[["k", 1]]',
        "ff00",
    ]


def test_numbers_read_back_exactly(saved, scored):
    np.testing.assert_array_equal(pl.read_csv(saved)["fair_score"], fair(scored, sensitive="sex"))


def test_every_way_to_name_the_output(sh, saved):
    assert sh(f"{MITIGATE} <(cat s.csv) -o /dev/stdout").stdout == saved
    assert sh(f"{MITIGATE} s.csv -o >(cat)").stdout == saved
    assert sh(f"echo top > log; {MITIGATE} s.csv -o /dev/stdout >> log; cat log").stdout == b"top\n" + saved
    sh(f"{MITIGATE} s.csv -o out.tsv.gz")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()) == saved.replace(b",", b"\t")
    sh(f"chmod 600 s.csv; ln -s s.csv link.csv; {MITIGATE} s.csv -o link.csv")
    assert Path("s.csv").read_bytes() == saved and Path("link.csv").is_symlink()
    assert Path("s.csv").stat().st_mode & 0o777 == 0o600


def test_an_output_never_destroys_an_input_or_a_column(sh, saved):
    original = Path("s.csv").read_bytes()
    for line in (
        "audit s.csv -o ./s.csv",
        "train s.csv --label label -o s.csv",
        "mitigate s.csv --sensitive sex --save s.csv",
        "audit -o s.csv < s.csv",
    ):
        assert "would destroy" in sh(f"fairctl {line}", 2).err
    assert Path("s.csv").read_bytes() == original
    assert "--as" in sh(MITIGATE, 2, saved).err
    assert sh(f"{MITIGATE} --as again", stdin=saved).out.splitlines()[0].endswith("fair_score,again")


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_leaves_the_old_file(sh, saved, name):
    Path(name).write_text("old")
    assert "Cannot write" in sh(f"ulimit -f 8; {MITIGATE} s.csv -o {name}", 2).err
    assert Path(name).read_text() == "old" and sorted(os.listdir()) == [name, "s.csv"]


def test_a_closed_pipe_ends_quietly(sh, saved):
    assert sh(f"set +o pipefail; {MITIGATE} s.csv | head -1").err == ""


@pytest.fixture
def large(sh, scored):
    fairctl.mitigate(scored, sensitive="sex", save="t.json")
    return pl.concat([scored] * 400)


def test_an_error_in_a_late_batch_writes_nothing(sh, large):
    large[1_100_000, "score"] = None
    large.write_parquet("big.parquet")
    done = sh("fairctl mitigate big.parquet --transport t.json", 2)
    assert "row 1100001" in done.err and not done.stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_old_file(large, stop):
    large.write_parquet("big.parquet")
    Path("out.csv.gz").write_text("old")
    line = ["fairctl", "mitigate", "big.parquet", "--transport", "t.json", "-o", "out.csv.gz"]
    job = subprocess.Popen(
        line, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while job.poll() is None and not any(path.stat().st_size > 1000 for path in Path().glob(".*.partial")):
        time.sleep(0.005)
    job.send_signal(stop)
    assert b"Traceback" not in job.communicate()[1] and job.returncode not in (0, 1)
    assert Path("out.csv.gz").read_text() == "old"
    assert stop == signal.SIGKILL or not list(Path().glob(".*.partial"))


def test_saved_json_is_plain_ascii_and_opens_again(sh):
    Path(os.fsdecode(b"caf\xe9.csv")).write_text("sex,score\n" + "\u00e9\x9b,0.2\n\U0001f600,0.7\n" * 20, "utf-8")
    sh("fairctl audit caf*.csv --sensitive sex -o audit.json")
    assert Path("audit.json").read_bytes().isascii()
    assert fairctl.Audit.load("audit.json").value("mean", "sex", "\U0001f600") == pytest.approx(0.7)
