"""Fitting repairs."""

import json

import numpy as np
import polars as pl
import tables
from harness import FOLDER, GROUPS, PEER, agree, line, shell
from timing import call

import fairctl


def mitigate():
    for rows in (2_000, 110_000):
        calibration, path = tables.scored(FOLDER, rows, name="calibration"), tables.scored(FOLDER, rows)
        ours = shell(f"fairctl mitigate {path} --calibration {calibration} {GROUPS} -o ours.parquet")
        peer = shell(f"{PEER} equipy {calibration} {path} peer.parquet")
        agree(pl.read_parquet(FOLDER / "ours.parquet")["fair_score"][:20], json.loads(peer.answer), 5 / rows**0.5)
        line(f"`mitigate`, fit on {rows:,} and apply to {rows:,}", ours, "EquiPy", peer)
    imports = shell("python -c 'import numpy, pyarrow.parquet, pyarrow.compute, typer'")
    line("The same", ours, "importing numpy, pyarrow and typer", imports)
    inside = call(lambda: fairctl.mitigate(path, calibration=calibration, sensitive="sex,region"))
    line("The same, in process (the peer as above)", inside, "EquiPy", peer)


def thresholds():
    path = tables.scored(FOLDER, 1_000_000)
    options = "--method thresholds --constraint equalized-odds --tolerance 0.001 --sensitive sex --label label --id id"
    ours = shell(f"fairctl mitigate {path} {options} -o ours.parquet")
    peer = shell(f"{PEER} threshold_optimizer {path} peer.parquet")
    result = pl.read_parquet(FOLDER / "ours.parquet")
    agree((result["fair_decision"] == result["label"]).mean(), json.loads(peer.answer), 0.002)
    line("`mitigate --method thresholds`, 1,000,000 rows", ours, "Fairlearn", peer)


def target_unfairness():
    rng, rows = np.random.default_rng(0), 100_000
    groups = {f"a{k}": rng.integers(2, size=rows) for k in range(8)}
    logits = rng.normal(sum((0.1 + 0.07 * k) * codes for k, codes in enumerate(groups.values())) - 1.3)
    pl.DataFrame(groups | {"score": 1 / (1 + np.exp(-logits))}).write_parquet(FOLDER / "attributes.parquet")
    plain = f"fairctl mitigate attributes.parquet --sensitive {','.join(groups)} -o ours.parquet"
    timings = shell(plain), shell(f"{plain} --target-unfairness 0.01")
    line("`--target-unfairness`, 100,000 rows, 8 attributes", timings[1], "with no target", timings[0])


def many_cells():
    timings = []
    for cells in (1_000, 10_000):
        rng, rows = np.random.default_rng(0), 100 * cells
        a, b = rng.integers(100, size=rows), rng.integers(cells // 100, size=rows)
        score = 1 / (1 + np.exp(-1.5 * rng.normal(size=rows) - a / 100 + 0.5))
        columns = {"id": np.arange(rows), "a": a, "b": b, "score": score, "label": rng.random(rows) < score}
        pl.DataFrame(columns).write_parquet(FOLDER / "cells.parquet")
        options = "--method thresholds --constraint equalized-odds --sensitive a,b --label label --id id"
        timings.append(shell(f"fairctl mitigate cells.parquet {options} -o ours.parquet"))
    line("Equalized odds with `--id`, 10,000 cells of 100 rows", timings[1], "1,000 cells", timings[0])


USUAL = [mitigate, thresholds, target_unfairness, many_cells]
