"""The same people, written down in two ways, get the same figures from every command. The table is synthetic."""

from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from lending import FEATURES, applicants, with_proxy

import fairctl

ROWS = 600
RISK = {"sensitive": "sex", "label": "repaid", "favourable": "high"}
PRICE = {"sensitive": "sex", "score": "premium", "label": "loss", "exposure": "years", "favourable": "low"}
JOBS = {
    "audit": (fairctl.audit, RISK | {"approve": 0.6, "control": ["tenure", "job"], "by": "branch"}),
    "audit of prices": (fairctl.audit, PRICE | {"control": "tenure"}),
    "audit of inferred groups": (fairctl.audit, RISK | {"threshold": 0.4, "membership": {"guess": ["female", "+m"]}}),
    "explain": (fairctl.explain, RISK | {"features": FEATURES, "threshold": 0.4}),
    "transport": (fairctl.mitigate, RISK | {"approve": 0.6, "epsilon": 0.3}),
    "transport of prices": (fairctl.mitigate, PRICE | {"max_change": 0.1, "within": "branch"}),
    "thresholds": (fairctl.mitigate, RISK | {"method": "thresholds", "constraint": "parity", "tolerance": 0.05}),
    "train": (fairctl.train, RISK | {"features": FEATURES}),
}


@pytest.fixture(scope="module")
def book():
    rng = np.random.default_rng(0)
    return with_proxy(applicants(ROWS)).with_columns(
        id=np.arange(ROWS),
        branch=rng.choice(["east", "west"], ROWS),
        premium=(300 * (1.5 - pl.col("score"))).round(2),
        years=rng.uniform(0.1, 1, ROWS),
        loss=rng.gamma(rng.poisson(0.3, ROWS), 500).round(2),
        weight=rng.lognormal(0, 0.7, ROWS),
        people=rng.integers(1, 4, ROWS),
    )


def figures(job, data, book, **more):
    """Every figure with its interval and its rows, and what the fitted result gives the book's people."""
    command, options = JOBS[job]
    result = command(data, **options, **more)
    if command is fairctl.train:
        return dict(enumerate(result.apply(book, "new")["new"]))
    found = {}
    for metric in result.summary if command is fairctl.mitigate else result.metrics:
        place = metric.score, metric.metric, metric.attribute, metric.group, metric.segment, metric.feature
        found |= {(*place, part): getattr(metric, part) for part in ("value", "low", "high", "rows")}
    if command is fairctl.mitigate:
        found |= dict(enumerate(result.fitted.apply(book, "new")["new"]))
        found |= {(own.name, name): value for own in result.changes.groups for name, value in asdict(own).items()}
    return {place: value for place, value in found.items() if isinstance(value, int | float)}


def with_strangers(book):
    """Rows that would move every figure if they counted."""
    strangers = book.head(100).with_columns(
        pl.col("sex").reverse(), pl.col("score") ** 4, pl.col("premium", "income") * 9, pl.col("id") - ROWS, weight=0.0
    )
    return pl.concat([strangers, book])


def alike(found):
    return pytest.approx(found, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("job", JOBS)
class TestTheSamePeople:
    def test_counted_or_repeated(self, job, book):
        repeated = book[np.repeat(np.arange(ROWS), book["people"].to_numpy())]
        assert figures(job, book, book, count="people") == alike(figures(job, repeated, book))

    def test_with_weights_in_any_unit(self, job, book):
        thousands = book.with_columns(pl.col("weight") * 1000)
        assert figures(job, thousands, book, weight="weight") == alike(figures(job, book, book, weight="weight"))

    def test_with_equal_weights_or_none(self, job, book):
        assert figures(job, book.with_columns(weight=7.0), book, weight="weight") == alike(figures(job, book, book))

    def test_beside_rows_of_no_weight(self, job, book):
        mixed = with_strangers(book)
        assert figures(job, mixed, book, weight="weight") == alike(figures(job, book, book, weight="weight"))

    def test_beside_rows_that_are_not_chosen(self, job, book):
        assert figures(job, with_strangers(book), book, where="id>=0") == alike(figures(job, book, book))

    def test_with_their_groups_in_another_table(self, job, book):
        joined = figures(job, book.drop("sex"), book, join=book.select("id", "sex").reverse(), id="id")
        assert joined == alike(figures(job, book, book))


@pytest.mark.parametrize("weights", [{}, {"weight": "weight"}, {"count": "people"}])
def test_a_segment_has_the_figures_of_its_rows_alone(book, weights):
    def of(**rows):
        found = fairctl.audit(book, **PRICE, threshold=300, control="tenure", **weights, **rows).table()
        return found.filter(pl.col("segment").is_null() | (pl.col("segment") == "west"))

    segment, alone = of(by="branch").drop_nulls("segment"), of(where="branch=west")
    assert segment["metric"].to_list() == alone["metric"].to_list()
    for part in ("value", "low", "high"):
        assert segment[part].fill_null(-1).to_list() == alike(alone[part].fill_null(-1).to_list())


@pytest.mark.parametrize("constraint", ["parity", "equal-opportunity"])
def test_an_adjustment_of_the_chance_of_default_mirrors_that_of_the_chance_of_repaying(book, constraint):
    options = {"method": "adjust", "constraint": constraint, "features": FEATURES, "epsilon": 0.5}
    turned = book.with_columns(score=1 - pl.col("score"), repaid=1 - pl.col("repaid"))
    high = fairctl.mitigate(book, **RISK, **options).table()["fair_score"]
    low = fairctl.mitigate(turned, **RISK | {"favourable": "low"}, **options).table()["fair_score"]
    assert (1 - low).to_list() == pytest.approx(high.to_list(), abs=1e-6)
    assert (high - book["score"]).abs().mean() > 0.01
