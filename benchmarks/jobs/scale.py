"""Start-up, and jobs with no peer as rows and cells grow."""

import tables
from harness import ADULT, ADULT_ROLES, FOLDER, GROUPS, PEER, line, scored_adult, shell
from jobs.files import stream


def startup():
    line("`--help`", shell("fairctl --help"), "a trivial typer command", shell(f"{PEER} typer_help"))
    ours = shell(f"fairctl audit {tables.scored(FOLDER, 1000, suffix='csv')} {GROUPS} --label label")
    line("`audit`, 1,000 rows", ours, "importing typer, numpy and polars", shell(f"{PEER} imports"))


def others():
    """Jobs with no peer, at two sizes where growth matters."""
    scored_adult()
    line("`finetune`, Adult", shell(f"fairctl finetune {ADULT} --model adult.json"))
    line("`compare`, Adult, 5 folds", shell(f"fairctl compare {ADULT} {ADULT_ROLES}"))
    line("`report --model`, Adult", shell("fairctl report adult.parquet --model adult.json -o out.html"))
    for rows in (100_000, 1_000_000):
        path, text = tables.scored(FOLDER, rows), tables.scored(FOLDER, rows, suffix="csv")
        wide = tables.features(FOLDER, rows, 50)
        features = f"{wide} --score x0 --features all --label label"
        for name, command in {
            "`mitigate` piped to `audit`, CSV": f"mitigate {text} {GROUPS} | fairctl audit {GROUPS} --label label",
            "`report`": f"report {path} {GROUPS} --label label -o out.html",
            "`mitigate --method smooth`, 49 features": f"mitigate {features} --method smooth -o out.parquet",
            "`audit --features`, 49 features": f"audit {features} --threshold 0",
        }.items():
            line(f"{name}, {rows:,} rows", shell(f"fairctl {command}"))


def cells():
    for rows in (1_000_000, 10_000_000):
        for name, shape in (("10 cells", {}), ("1,000 cells", {"regions": 500}), ("decile scores", {"decimals": 1})):
            path = tables.scored(FOLDER, rows, **shape)
            line(
                f"`mitigate` with fit, {rows:,} rows, {name}", shell(f"fairctl mitigate {path} {GROUPS} -o out.parquet")
            )
            line(f"`audit`, {rows:,} rows, {name}", shell(f"fairctl audit {path} {GROUPS} --label label"))
    saved = shell(f"fairctl mitigate {tables.scored(FOLDER, rows)} {GROUPS} --save big.json -o out.parquet")
    line(
        f"`mitigate --save`, {rows:,} rows, 10 cells: a {(FOLDER / 'big.json').stat().st_size / 1e6:.2f} MB file", saved
    )


def huge(rows=100_000_000):
    stream(rows)
    path = tables.scored(FOLDER, rows)
    line(f"`mitigate` with fit, {rows:,} rows", shell(f"fairctl mitigate {path} {GROUPS} -o out.parquet"))
    line(f"`audit`, {rows:,} rows", shell(f"fairctl audit {path} {GROUPS} --label label"))


USUAL = [startup, others, cells]
ON_REQUEST = [huge]
