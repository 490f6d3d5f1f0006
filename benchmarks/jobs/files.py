"""Streaming."""

import tables
from harness import FOLDER, PEER, fit_small_files, line, shell


def stream(rows=10_000_000):
    fit_small_files()
    path = tables.scored(FOLDER, rows)
    peer = shell(f"{PEER} polars_copy {path} out.parquet")
    for name, options in (("mitigate --transport", "transport.json"), ("predict", "--model model.json --as p")):
        line(f"`{name}`, {rows:,} rows", shell(f"fairctl {name} {options} {path} -o out.parquet"), "polars copy", peer)


USUAL = [stream]
