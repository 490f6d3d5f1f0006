"""Fitting repairs."""

import json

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


USUAL = [mitigate, thresholds]
