"""Audits."""

import json

import tables
from harness import FOLDER, GROUPS, PEER, agree, line, shell
from timing import call

import fairctl


def audit():
    for rows, resamples in ((100_000, 100), (1_000_000, 0)):
        path = tables.scored(FOLDER, rows)
        ours = shell(f"fairctl audit {path} {GROUPS} --label label -o audit.json")
        peer = shell(f"{PEER} metric_frame {path} {resamples}")
        agree(
            fairctl.Audit.load(FOLDER / "audit.json").value("parity_gap", "sex*region"), json.loads(peer.answer), 1e-9
        )
        line(f"`audit`, {rows:,} rows", ours, f"Fairlearn, {resamples} resamples", peer)
    inside = call(lambda: fairctl.audit(path, sensitive="sex,region", label="label"))
    line("The same, in process (the peer as above)", inside, "Fairlearn", peer)


def large_audit():
    path = tables.scored(FOLDER, 10_000_000)
    peer = shell(f"""python -c 'import polars; polars.read_parquet("{path}").sort("score")'""")
    ours = shell(f"fairctl audit {path} {GROUPS} --label label")
    line("`audit`, 10 million rows, two attributes, labels", ours, "polars reads and sorts it", peer)


USUAL = [audit]
ON_REQUEST = [large_audit]
