"""Start-up, and the largest tables."""

import tables
from harness import FOLDER, GROUPS, PEER, line, shell
from jobs.files import stream


def startup():
    line("`--help`", shell("fairctl --help"), "a trivial typer command", shell(f"{PEER} typer_help"))
    ours = shell(f"fairctl audit {tables.scored(FOLDER, 1000, suffix='csv')} {GROUPS} --label label")
    line("`audit`, 1,000 rows", ours, "importing typer, numpy and polars", shell(f"{PEER} imports"))


def huge(rows=100_000_000):
    stream(rows)
    path = tables.scored(FOLDER, rows)
    line(f"`mitigate` with fit, {rows:,} rows", shell(f"fairctl mitigate {path} {GROUPS} -o out.parquet"))
    line(f"`audit`, {rows:,} rows", shell(f"fairctl audit {path} {GROUPS} --label label"))


USUAL = [startup]
ON_REQUEST = [huge]
