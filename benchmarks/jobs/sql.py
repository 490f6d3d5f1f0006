"""Exported queries, on the engines that the tests start."""

import sys

import polars as pl
import tables
from harness import ADULT, agree, line
from timing import call

import fairctl

sys.path.append(str(tables.SAMPLES.parent / "tests"))
from sql_engines import ENGINES, results


def queries(copies=1):
    """Each time includes fetching all the rows."""
    model = fairctl.train(ADULT, label="income", positive="high", sensitive="sex,race", ignore="married", strength=0)
    transport = fairctl.mitigate(model.apply(pl.read_parquet(ADULT)), sensitive="sex,race").fitted
    rows = model.apply(pl.concat([pl.read_parquet(tables.SAMPLES / "adult_test.parquet")] * copies))
    rows = rows.with_row_index("id").cast({"id": pl.Int64})
    for dialect, started in ENGINES.items():
        with started() as engine:
            engine.load("scores", rows)
            for name, fitted in (("map for sex and race", transport), ("model", model)):
                query = fitted.to_sql(name="result", dialect=dialect)
                ours = call(lambda engine=engine, query=query: results(engine, query), 3)
                agree(ours.answer, fitted.apply(rows, "result")["result"], 1e-12)
                line(f"Adult's {name}, {len(rows):,} rows, {dialect}: a query of {len(query) / 1000:.0f} kB", ours)


def large_queries():
    queries(copies=30)


USUAL = [queries]
ON_REQUEST = [large_queries]
