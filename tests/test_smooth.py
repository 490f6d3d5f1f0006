import numpy as np
import polars as pl
import pytest
from helpers import ADULT_TEST, ADULT_TRAIN, clumpy, dense_neighbours, fair
from knotted import along_knots, knots_by_hand
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import minmax_scale

import fairctl
from fairctl.repairs.smooth import smoothing
from fairctl.similarity.graph import exact_graph
from fairctl.similarity.near_and_far import near_and_far_graph
from fairctl.similarity.points import Points


@pytest.mark.parametrize("strength", [0, 0.5, 20])
def test_it_matches_a_dense_solve(strength):
    rng = np.random.default_rng(0)
    matrix, scores, weights = minmax_scale(clumpy(rng, 200, 4)), rng.gamma(2, 300, 200), rng.uniform(0.2, 3, 200)
    links = weights[:, None] * dense_neighbours(along_knots(matrix, weights), 6, weights)
    laplacian = np.diag((links + links.T).sum(axis=1)) - links - links.T
    expected = np.linalg.solve(np.diag(weights) + strength * laplacian, weights * scores)
    frame = pl.DataFrame(matrix).with_columns(score=scores, w=weights)
    np.testing.assert_allclose(
        fair(frame, method="smooth", features="all", weight="w", delta=6, strength=strength), expected, rtol=1e-4
    )


def test_blocks_come_close_to_every_pair_and_keep_the_mean(monkeypatch):
    rng = np.random.default_rng(1)
    frame = pl.DataFrame(rng.random((6000, 3))).with_columns(score=pl.col("column_0") + rng.normal(0, 0.2, 6000))
    monkeypatch.setattr(smoothing, "BLOCK_POINTS", 3000)
    blocked, exact = (fair(frame, method="smooth", features="all", exact=exact) for exact in (False, True))
    assert np.abs(blocked - exact).mean() < 0.15 * np.abs(frame["score"] - exact).mean()
    assert blocked.mean() == pytest.approx(frame["score"].mean())


def test_it_smooths_a_boosted_model_cheaply():
    train, test = pl.read_parquet(ADULT_TRAIN), pl.read_parquet(ADULT_TEST)
    features = train.drop("income", "sex", "race", "married").columns
    inputs = pl.concat([train, test]).select(features).with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
    boosted = HistGradientBoostingClassifier(random_state=0).fit(inputs[: len(train)], train["income"] == "high")
    rows = fairctl.mitigate(
        test.with_columns(score=boosted.predict_proba(inputs[len(train) :])[:, 1]),
        method="smooth",
        features=features,
        strength=1,
    )
    audit = fairctl.audit(rows, features=features, label="income", positive="high")
    assert audit.value("roughness") <= 0.6 * audit.value("roughness", score="score")
    assert audit.value("auc", score="score") - audit.value("auc") <= 0.015


@pytest.fixture(scope="module")
def people():
    """Synthetic rows, with a postcode of many levels."""
    rng = np.random.default_rng(2)
    x, postcode = rng.random(600), rng.integers(100, size=600)
    columns = {"x": x, "postcode": [f"P{code}" for code in postcode], "year": rng.choice([2023, 2024], 600)}
    score = 100 * (1 + x + postcode % 2 + rng.random(600))
    return pl.DataFrame({"id": np.arange(600), **columns, "score": score, "n": rng.integers(1, 4, 600)})


SMOOTH = {"method": "smooth", "features": "x,postcode", "delta": 5}


def test_rows_that_where_leaves_out_follow_the_others_and_pull_no_one(people):
    chosen = (people["year"] == 2024).to_numpy()
    found = fair(people, where="year=2024", **SMOOTH)
    np.testing.assert_allclose(found[chosen], fair(people.filter(chosen), **SMOOTH))
    np.testing.assert_allclose(found, fair(people.with_columns(w=chosen * 1.0), weight="w", **SMOOTH))

    x, postcode = people["x"].to_numpy(), people["postcode"].to_numpy()
    along = np.interp(x, knots := knots_by_hand(x[chosen]), np.linspace(0, 1, len(knots)))
    squares = (along[~chosen, None] - along[chosen]) ** 2 + 2 * (postcode[~chosen, None] != postcode[chosen])
    closeness = np.exp(-5 * np.sqrt(squares))
    nearby = closeness @ found[chosen] / closeness.sum(axis=1)
    np.testing.assert_allclose(found[~chosen], (people["score"].to_numpy()[~chosen] + nearby) / 2, rtol=1e-4)


def test_a_count_is_that_many_rows_and_exposure_keeps_the_total(people):
    copies = people[np.repeat(np.arange(600), people["n"])]
    counted = fair(people, count="n", **SMOOTH)
    np.testing.assert_allclose(counted[copies["id"]], fair(copies, **SMOOTH), rtol=1e-6)
    assert np.dot(fair(people, exposure="n", **SMOOTH), people["n"]) == pytest.approx(copies["score"].sum())


def test_a_cap_holds_every_row_and_shows_in_the_roughness(people):
    free, capped = (fairctl.mitigate(people, where="year=2024", max_change=cap, **SMOOTH) for cap in (None, 0.02))
    rows = capped.table()
    assert (rows["fair_score"] / rows["score"] - 1).abs().max() == pytest.approx(0.02)
    assert rows.filter(year=2024)["fair_score"].sum() == pytest.approx(rows.filter(year=2024)["score"].sum())
    (before, after), (_, held) = ([m.value for m in own.summary if m.metric == "roughness"] for own in (free, capped))
    assert after < held < before


def test_features_may_be_joined(sh, people):
    people.drop("postcode").write_csv("scores.csv")
    people.select("id", "postcode").reverse().write_csv("more.csv")
    done = sh("fairctl mitigate scores.csv --method smooth --features x,postcode --delta 5 --join more.csv --id id")
    np.testing.assert_allclose(pl.read_csv(done.stdout)["fair_score"], fair(people, **SMOOTH))
    assert "roughness" in done.err


@pytest.mark.parametrize("kind", ["even", "one heavy row", "skewed weights", "ties", "sharp", "flat"])
def test_near_and_far_neighbours_give_the_gap_of_every_pair(runner, kind):
    rng = np.random.default_rng(3)
    matrix, weights = rng.random((2500, 4)), np.ones(2500)
    if kind == "one heavy row":
        weights[7] = 2500
    if kind == "skewed weights":
        weights = rng.lognormal(0, 2, 2500)
    if kind == "ties":
        matrix = rng.integers(2, size=(2500, 14)) * 1.0
    points, scores = Points.merge(matrix, weights), matrix[:, 0] + rng.normal(0, 0.1, 2500)
    delta = {"sharp": 3000.0, "flat": 0.5}.get(kind, 6.0)
    expected = exact_graph(points, delta, runner).gap(scores)
    assert near_and_far_graph(points, delta, rng).gap(scores) == pytest.approx(expected, rel=0.05)


def test_blocks_do_not_depend_on_the_threads(monkeypatch):
    frame = pl.DataFrame(np.random.default_rng(4).random((4500, 3))).rename({"column_0": "score"})
    monkeypatch.setattr(smoothing, "BLOCK_POINTS", 1500)
    one, three = (fair(frame, method="smooth", features="all", threads=threads) for threads in (1, 3))
    assert one.tobytes() == three.tobytes()


def test_all_features_takes_neither_a_protected_trait_nor_the_outcome(people):
    rng = np.random.default_rng(5)
    plain = people.select("x", "year", score=pl.col("score").rank() / 601)
    wide = plain.with_columns(
        race=rng.choice(["a", "b"], 600), repaid=(rng.random(600) < plain["score"].to_numpy()) * 1
    )
    np.testing.assert_array_equal(*(fair(frame, method="smooth", features="all") for frame in (plain, wide)))
