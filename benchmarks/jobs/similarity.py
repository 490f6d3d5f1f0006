"""Jobs that compare similar rows."""

import json
import os

import numpy as np
import polars as pl
import tables
from harness import FOLDER, PEER, agree, line, scored_adult, shell
from sklearn.metrics import pairwise_distances_chunked
from timing import call

import fairctl
from fairctl.base.runner import running
from fairctl.similarity.kernel import Kernel
from fairctl.similarity.tiles import Tiles


def kernel():
    rng = np.random.default_rng(0)
    matrix, values = rng.random((16_384, 100)), rng.random(16_384)

    def tiled():
        with running() as runner:
            return Tiles(len(matrix), Kernel(matrix, 5.0).similarities, runner, kept_bytes=0)(values)

    def chunked():
        def sums(distances, start):
            np.fill_diagonal(distances[:, start:], np.inf)
            return np.exp(-5 * distances) @ values

        return np.concatenate(list(pairwise_distances_chunked(matrix, reduce_func=sums)))

    ours, peer = call(tiled), call(chunked)
    agree(ours.answer / peer.answer, 1, 1e-4)
    line("Pair kernel, 16,384 × 100, in process", ours, "scikit-learn", peer)


def consistency():
    scored_adult()
    peer = shell(f"{PEER} consistency adult.parquet income sex race married")
    for flag in ("", " --exact"):
        ours = shell(f"fairctl audit adult.parquet --model adult.json{flag} -o audit.json")
        # AIF360 counts a row among its own five neighbours, so it runs a little higher.
        agree(fairctl.Audit.load(FOLDER / "audit.json").value("consistency"), json.loads(peer.answer), 0.02)
        line(f"`audit --model{flag}`, Adult", ours, "AIF360's consistency alone", peer)


def many_levels(rows=200_000):
    rng = np.random.default_rng(0)
    shared = {"sex": rng.choice(["F", "M"], rows), "score": rng.random(rows)}
    codes = {f"c{k}": pl.Series(rng.integers(5000, size=rows)).cast(pl.String) + "z" for k in range(5)}
    pl.DataFrame(shared | codes).write_parquet(FOLDER / "levels.parquet")
    pl.DataFrame(shared | {f"x{k}": rng.random(rows) for k in range(10)}).write_parquet(FOLDER / "numbers.parquet")
    auditing = "--sensitive sex -o audit.json --features"
    ours = shell(f"fairctl audit levels.parquet {auditing} {','.join(codes)}")
    numbers = shell(f"fairctl audit numbers.parquet {auditing} all")
    line(f"`audit --features`, {rows:,} rows, five 5,000-level categories", ours, "ten numbers", numbers)


def smoothing(rows=1_000_000):
    """FAIRCTL_EARLIER names a checkout of an earlier release to compare with. Both results get the same audit."""
    path, features = tables.features(FOLDER, rows, 50), ",".join(f"x{k}" for k in range(1, 50))
    command = f"fairctl mitigate {path} --score x0 --features {features} --method smooth -o"
    timings = {"ours": shell(f"{command} ours.parquet")}
    if earlier := os.environ.get("FAIRCTL_EARLIER"):
        timings["earlier"] = shell(f"PYTHONPATH={earlier} {command} earlier.parquet")
    job = f"`mitigate --method smooth`, {rows:,} × 49"
    line(job, timings["ours"], "an earlier release", timings.get("earlier"))
    frame = pl.read_parquet(path).with_columns(
        pl.read_parquet(FOLDER / f"{name}.parquet", columns=["fair_score"]).to_series().alias(name) for name in timings
    )
    audit = fairctl.audit(frame, score=["x0", *timings], features=features)
    for name in ("x0", *timings):
        moved = (frame[name] - frame["x0"]).pow(2).mean() / frame["x0"].var()
        roughness = audit.value("roughness", score=name)
        print(f"| {name}: roughness {roughness:.4f}, share of variance moved {moved:.4f} | | | |")


USUAL = [kernel, consistency, many_levels]
ON_REQUEST = [smoothing]
