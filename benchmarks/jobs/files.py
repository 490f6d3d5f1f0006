"""Streaming: Parquet, CSV and pipes. All the tables are synthetic."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import tables
from harness import FOLDER, GROUPS, PEER, agree, fit_small_files, line, shell

ROOT = Path(__file__).resolve().parents[2]
FILE_PEER = f"python {ROOT / 'benchmarks' / 'file_peers.py'}"
BEFORE_STREAMING = "b3a458b"
AUDIT = f"audit {GROUPS} --label label --format json"


def stream(rows=10_000_000):
    fit_small_files()
    path = tables.scored(FOLDER, rows)
    peer = shell(f"{PEER} polars_copy {path} out.parquet")
    for name, options in (("mitigate --transport", "transport.json"), ("predict", "--model model.json --as p")):
        line(f"`{name}`, {rows:,} rows", shell(f"fairctl {name} {options} {path} -o out.parquet"), "polars copy", peer)


def wide_csv(rows=100_000, columns=500):
    path = FOLDER / f"wide-{rows}-{columns}.csv"
    if not path.exists():
        rng = np.random.default_rng(0)
        used = pl.read_parquet(tables.scored(FOLDER, rows), columns=["sex", "label", "score"])
        pl.DataFrame(rng.random((rows, columns - 3)).round(4)).hstack(used).write_csv(path)
    ours = shell(f"fairctl audit {path} --sensitive sex --label label --format json")
    peer = shell(f"{FILE_PEER} pandas_columns {path} sex,label,score")
    assert json.loads(ours.answer)["rows"] == int(peer.answer)
    line(f"`audit`, CSV of {rows:,} × {columns}, three columns used", ours, "pandas reading them", peer)


def csv_to_csv(rows=5_000_000):
    fit_small_files()
    path = tables.scored(FOLDER, rows, suffix="csv")
    peer = shell(f"{FILE_PEER} polars_csv_copy {path} out.csv")
    ours = shell(f"fairctl mitigate {path} --transport transport.json -o out.csv")
    line(f"`mitigate --transport`, CSV to CSV, {rows:,} rows", ours, "polars copy", peer)


def untidy_csv(rows=2_000_000):
    path = Path(tables.scored(FOLDER, rows, suffix="csv"))
    tidy, text = shell(f"fairctl {AUDIT} {path}"), path.read_bytes()
    for name, untidy in {
        "a last line of one space": text + b" \n",
        "trailing commas": text.replace(b"\n", b",,\n"),
        "spaces around quotes": text.replace(b',"', b', "'),
    }.items():
        (FOLDER / "untidy.csv").write_bytes(untidy)
        ours = shell(f"fairctl {AUDIT} untidy.csv")
        assert json.loads(ours.answer)["metrics"] == json.loads(tidy.answer)["metrics"]
        line(f"`audit`, CSV of {rows:,} rows with {name}", ours, "the tidy file", tidy)


def csv_pipe(rows=5_000_000):
    """Beside the last commit that read CSV whole, which needs the repository's history."""
    archive = subprocess.run(["git", "archive", BEFORE_STREAMING, "fairctl"], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(FOLDER / "before", filter="data")
    before = f"PYTHONPATH={FOLDER / 'before'} fairctl"
    shell(f"{before} mitigate {tables.scored(FOLDER, 110_000)} {GROUPS} --save before.json -o out.parquet")
    path = tables.scored(FOLDER, rows, suffix="csv")
    ours, peer = (
        shell(f"cat {path} | {program} mitigate --transport before.json | {program} {AUDIT}")
        for program in ("fairctl", before)
    )
    agree(_aucs(ours), _aucs(peer), 1e-9)
    line(f"`mitigate --transport` from stdin, piped to `audit`, {rows:,} rows", ours, BEFORE_STREAMING, peer)


def huge_csv(gigabytes=6):
    """It needs about four times the file's size on disk, half of that in TMPDIR."""
    fit_small_files()
    header, body = Path(tables.scored(FOLDER, 1_000_000, suffix="csv")).read_bytes().split(b"\n", 1)
    path, copies = FOLDER / "huge.csv", int(gigabytes * 1e9 // len(body)) + 1
    try:
        with open(path, "wb") as file:
            file.writelines([header, b"\n", *[body] * copies])
        size = f"{path.stat().st_size / 1e9:.1f} GB of CSV, {copies} million rows"
        first = f"cat {path} | fairctl mitigate --transport transport.json"
        line(f"`mitigate --transport` from stdin to stdout, {size}", shell(f"{first} | wc -l"))
        for name, command in {
            "that, piped to `audit`": f"{first} | fairctl {AUDIT}",
            "`audit` from the file": f"fairctl {AUDIT} {path}",
        }.items():
            timing = shell(command)
            assert json.loads(timing.answer)["rows"] == copies * 1_000_000
            line(f"{name}, {size}", timing)
    finally:
        path.unlink(missing_ok=True)


def _aucs(timing):
    metrics = json.loads(timing.answer)["metrics"]
    return [metric["value"] for metric in metrics if metric["metric"] == "auc" and metric["attribute"] is None]


USUAL = [stream, wide_csv, csv_to_csv, untidy_csv, csv_pipe]
ON_REQUEST = [huge_csv]
