from itertools import combinations

import numpy as np
import polars as pl
import pytest
from helpers import GERMAN, GERMAN_ROLES, dense_gap, dense_neighbours, scores_of
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import minmax_scale

import fairctl
from fairctl.metrics import individual, neighbours, pairs
from fairctl.metrics.proxies import proxies
from fairctl.similarity.points import Points
from fairctl.tables.columns.encoding import KnottedFeature


@pytest.fixture(scope="module")
def small():
    rng = np.random.default_rng(0)
    matrix = minmax_scale(rng.random((90, 3)))
    matrix = np.vstack([matrix, matrix[:10], matrix[:3]])
    scores = np.clip(matrix[:, 0] + rng.normal(0, 0.1, 103), 0, 1)
    scores[95] = scores[5]
    columns = {"score": scores, "old": rng.random(103), "y": rng.random(103) < scores, "w": rng.uniform(0.5, 3, 103)}
    return matrix, pl.DataFrame(matrix).with_columns(**columns)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("least", [0.0, 0.2])
def test_each_metric_equals_a_double_loop(small, weighted, least):
    matrix, frame = small
    frame = frame if weighted else frame.with_columns(w=1.0)
    f, old, y, w = (frame[name].to_numpy() for name in ("score", "old", "y", "w"))
    d, n = f >= 0.5, len(f)
    matrix = np.column_stack([KnottedFeature.learn("x", column, w).scaled(column) for column in matrix.T])
    audit = fairctl.audit(
        frame, features="all", label="y", weight="w", baseline="old", delta=4, min_similarity=least, tau=0.8
    )
    pairs = [(i, j, np.linalg.norm(matrix[i] - matrix[j])) for i, j in combinations(range(n), 2)]
    similar = [(i, j) for i, j, distance in pairs if np.exp(-4 * distance) >= least]
    every, unlike = sum(w[i] * w[j] for i, j in similar), sum(w[i] * w[j] for i, j in similar if y[i] != y[j])
    gained, before = (sum(w[i] * w[j] for i, j in similar if y[i] != y[j] and e[i] == e[j]) for e in (d, old >= 0.5))
    ratios = [abs(f[i] - f[j]) / distance for i, j, distance in pairs if distance]
    agreement = []
    for i in range(n):
        others = np.delete(np.arange(n), i)
        distances = np.linalg.norm(matrix[others] - matrix[i], axis=1)
        inside, tied = distances < np.sort(distances)[4], distances == np.sort(distances)[4]
        nearby = (d[others][inside].sum() + (5 - inside.sum()) * d[others][tied].mean()) / 5
        agreement.append(1 - abs(d[i] - nearby))
    expected = {
        "roughness": dense_gap(matrix, 4, f, w) / (2 * np.cov(f, aweights=w, ddof=0)),
        "flip_rate": np.average((dense_neighbours(matrix, 4, w) * (d[:, None] != d)).sum(axis=1), weights=w),
        "consistency": np.average(agreement, weights=w),
        "fairness_gain": gained / unlike,
        "fairness_gain_all_pairs": gained / every,
        "nfg": (gained - before) / unlike,
        "nfg_all_pairs": (gained - before) / every,
        "lipschitz": max(ratios),
        "lipschitz_p99": np.quantile(ratios, 0.99),
        "lipschitz_p95": np.quantile(ratios, 0.95),
        "lipschitz_violations": np.mean(np.array(ratios) > 0.8),
        "identical_conflicts": sum(not distance and f[i] != f[j] for i, j, distance in pairs),
    }
    assert {name: audit.value(name) for name in expected} == pytest.approx(expected, rel=1e-8)
    assert not any(audit.get(name).sampled for name in expected)


def test_sampled_intervals_cover_the_exact_value(runner, monkeypatch):
    rng = np.random.default_rng(1)
    matrix = rng.random((1200, 4))
    scores = np.clip(matrix[:, 0] + rng.normal(0, 0.15, 1200), 0, 1)
    known = {"classes": rng.random(1200) < scores, "baseline": rng.random(1200) < scores, "min_similarity": 0.1}

    def measure(seed):
        judged = [individual.Judged(scores, scores >= 0.5)]
        return individual.PairMetrics(Points.merge(matrix), 8.0, judged, runner, seed=seed, **known).measure(0)

    exact = measure(0)
    monkeypatch.setattr(neighbours, "EXACT_POINTS", 10)
    monkeypatch.setattr(neighbours, "ANCHORS", 300)
    monkeypatch.setattr(pairs, "ALL_PAIRS_ROWS", 10)
    monkeypatch.setattr(pairs, "SAMPLED_PAIRS", 5000)
    runs = [measure(seed) for seed in range(200)]
    for name in exact.keys() - {"lipschitz", "identical_conflicts"}:
        assert all(run[name].sampled for run in runs)
        assert 0.9 <= np.mean([run[name].low <= exact[name].value <= run[name].high for run in runs]) <= 0.99, name
    assert all(run["lipschitz"].value <= exact["lipschitz"].value * (1 + 1e-4) for run in runs)


def test_repeating_every_row_keeps_the_roughness(small):
    once, tenfold = (fairctl.audit(pl.concat([small[1]] * k), features="all", delta=4) for k in (1, 10))
    assert tenfold.value("roughness") == pytest.approx(once.value("roughness"))


def test_a_constant_score_is_never_fair(small):
    frame = small[1].with_columns(score=0.3, g=pl.col("old") > 0.5)
    audit = fairctl.audit(
        frame, features="all", label="y", sensitive="g", max={"roughness": 1, "w1": 1, "flip_rate": 1}
    )
    assert [check.verdict for check in audit.checks] == ["fail"] * 3
    assert "constant" in audit.get("consistency").note and "constant" in str(audit)


def test_prediction_consistency_equals_swapping_by_hand():
    frame = pl.read_csv(GERMAN)
    model = fairctl.train(frame, use_sensitive=True, **GERMAN_ROLES | {"sensitive": "sex,housing"})
    audit, own = fairctl.audit(frame, model=model), scores_of(frame, model) >= 0.5
    swapped = frame.with_columns(pl.col("sex").replace({"male": "female", "female": "male"}))

    def survives(rows):
        changed = [
            (scores_of(rows.with_columns(housing=pl.lit(h)), model) >= 0.5, h) for h in frame["housing"].unique()
        ]
        return np.all(
            [(decisions == own) | (frame["housing"] == h).to_numpy() for decisions, h in changed], axis=0
        ).mean()

    assert audit.value("prediction_consistency", "sex") == ((scores_of(swapped, model) >= 0.5) == own).mean() < 1
    assert audit.value("prediction_consistency", "housing") == survives(frame)
    assert audit.value("prediction_consistency", "sex*housing") == survives(swapped)


def test_prediction_consistency_of_a_fair_score_needs_its_transport(german_model):
    rows = fairctl.mitigate(fairctl.predict(GERMAN, model=german_model), sensitive="sex")
    blind = fairctl.audit(rows, model=german_model)
    assert "by construction" in blind.get("prediction_consistency", "sex", score="score").note
    assert blind.value("prediction_consistency", "sex") is None
    frame = rows.table()
    swapped = rows.fitted.apply(
        frame.with_columns(pl.col("sex").replace({"male": "female", "female": "male"})), "swapped"
    )
    expected = ((swapped["swapped"] >= 0.5) == (frame["fair_score"] >= 0.5)).mean()
    assert (
        fairctl.audit(rows, model=german_model, transport=rows.fitted).value("prediction_consistency", "sex")
        == expected
        < 1
    )


def test_worst_pairs_name_the_people_and_what_differs(sh):
    rows = "who,x,town,sex,score\n=ann,1,a,F,0.1\nbob,1,a,M,0.9\ncy,5,b,F,0.5\ndee,9,b,M,0.52\n"
    sh("fairctl audit --features x,town --sensitive sex --id who --worst-pairs pairs.csv", stdin=rows)
    assert pl.read_csv("pairs.csv").row(0) == ("'=ann", "bob", 0.1, 0.9, 0.8, 0.0, "sex: F | M")
    sh("fairctl audit --features x,town --worst-pairs pairs.parquet", stdin=rows)
    assert pl.read_parquet("pairs.parquet").select("row_a", "row_b").row(0) == (1, 2)


def test_worst_pairs_name_the_files_own_rows_under_where(tmp_path):
    rows = pl.DataFrame({"x": [1.0, 9.0, 5.0, 5.1, 8.0], "k": list("aabbb"), "score": [0.1, 0.3, 0.1, 0.9, 0.5]})
    fairctl.audit(rows, features="x", where="k=b", worst_pairs=tmp_path / "pairs.csv")
    assert pl.read_csv(tmp_path / "pairs.csv").select("row_a", "row_b").row(0) == (3, 4)


def test_rows_that_only_share_their_coordinates_are_not_identical():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"x": rng.integers(20, size=300) * 1.0, "y": rng.random(300) < 0.5})
    model = fairctl.train(rows, label="y")
    new = pl.DataFrame({"x": [1.0, 50.0, 60.0, 60.0, 60.0, None, None], "score": [0.1, 0.2, 0.3, 0.3, 0.4, 0.5, 0.6]})
    assert fairctl.audit(new, model=model, score="score").value("identical_conflicts") == 3


def test_proxies_find_the_feature_that_gives_the_attribute_away():
    rng = np.random.default_rng(2)
    sex = rng.random(4000) < 0.5
    columns = {"height": rng.normal(sex * 1.5), "noise": rng.random(4000), "score": rng.random(4000)}
    audit = fairctl.audit(
        pl.DataFrame({"sex": sex, "coin": rng.random(4000) < 0.5, **columns}), sensitive="sex,coin", features="all"
    )
    assert audit.value("proxy_feature_auc", "sex", feature="height") == pytest.approx(0.856, abs=0.02)
    assert audit.get("proxy_auc", "coin").low < 0.5 < audit.get("proxy_auc", "coin").high


def proxy_rows():
    rng = np.random.default_rng(4)
    sex = rng.random(600) < 0.5
    columns = {"height": rng.normal(sex * 0.6), "town": rng.choice(list("abc"), 600), "score": rng.random(600)}
    return pl.DataFrame({"sex": sex, "n": rng.integers(4, size=600), "y": rng.random(600) < 0.5, **columns})


@pytest.mark.parametrize("weight", [None, "n"])
def test_a_proxy_does_not_depend_on_the_order_of_the_rows(weight):
    tables = [proxy_rows().sample(fraction=1, shuffle=True, seed=seed) for seed in range(4)]
    audits = [fairctl.audit(rows, sensitive="sex", features="height,town", weight=weight) for rows in tables]
    assert np.ptp([audit.value("proxy_auc", "sex") for audit in audits]) < 1e-9


@pytest.mark.parametrize("role", ["count", "weight"])
def test_a_proxy_that_only_the_weights_show(role):
    cells = pl.DataFrame({"sex": list("FFMM"), "job": list("abab"), "n": [9, 1, 1, 9], "score": [0.2, 0.7, 0.2, 0.7]})
    audit = fairctl.audit(pl.concat([cells] * 500), sensitive="sex", features="job", **{role: "n"})
    assert audit.value("proxy_auc", "sex") == pytest.approx(0.9, abs=0.02)


def test_a_count_gives_the_individual_metrics_of_the_repeated_row():
    rows, options = proxy_rows(), {"sensitive": "sex", "features": "height,town", "label": "y", "delta": 5}
    counted = fairctl.audit(rows, count="n", **options)
    repeated = fairctl.audit(rows[np.repeat(np.arange(600), rows["n"])], **options)
    for place in [("roughness",), ("consistency",), ("fairness_gain_all_pairs",), ("proxy_auc", "sex")]:
        assert counted.value(*place) == pytest.approx(repeated.value(*place), abs=1e-6), place


def test_a_baseline_approves_the_same_share():
    rows = proxy_rows().with_columns(old=pl.col("score") / 2, y=pl.col("score") + pl.col("height") > 1)
    audit = fairctl.audit(rows, features="height", label="y", baseline="old", approve=0.3, favourable="high")
    assert audit.value("nfg") == pytest.approx(0, abs=1e-12)


def test_sampled_roughness_does_not_miss_a_few_outlying_rows(runner, monkeypatch):
    rng = np.random.default_rng(3)
    matrix = rng.random((1500, 3))
    judged = [individual.Judged(0.05 * matrix[:, 0] + (np.arange(1500) < 4) * 0.2, None)]

    def roughness(seed):
        return individual.PairMetrics(Points.merge(matrix), 20.0, judged, runner, seed=seed).measure(0)["roughness"]

    exact = roughness(0).value
    monkeypatch.setattr(neighbours, "EXACT_POINTS", 10)
    monkeypatch.setattr(neighbours, "ANCHORS", 200)
    monkeypatch.setattr(pairs, "ALL_PAIRS_ROWS", 10)
    monkeypatch.setattr(pairs, "SAMPLED_PAIRS", 100)
    assert np.mean([run.low <= exact <= run.high for run in map(roughness, range(100))]) >= 0.85


def test_a_postcode_of_many_levels_is_found_to_be_a_proxy():
    rng = np.random.default_rng(8)
    postcode, noise = rng.integers(2000, size=(2, 60_000))
    chance = rng.beta(1, 1, 2000)[postcode]
    group = (rng.random(60_000) < chance).astype(int)
    matrix = np.column_stack([rng.random(60_000), postcode, noise])
    spans = {name: slice(place, place + 1) for place, name in enumerate(["age", "postcode", "noise"])}
    together, each = proxies(matrix, spans, group, np.ones(60_000), np.ones(60_000), 0, coded=2)
    assert together.value == pytest.approx(roc_auc_score(group, chance), abs=0.03)
    assert each["postcode"].value == pytest.approx(together.value, abs=0.005)
    assert each["noise"].low < 0.5 < each["noise"].high


@pytest.mark.parametrize("least", [0.0, 0.2])
def test_gains_leave_out_the_rows_with_no_label(small, runner, least):
    matrix, frame = small
    scores, labels, old = (frame[name].to_numpy() for name in ("score", "y", "old"))
    labelled = np.arange(len(scores)) % 3 > 0

    def gains(rows, **more):
        judged = [individual.Judged(scores[rows], scores[rows] >= 0.5)]
        known = {"classes": labels[rows], "baseline": old[rows] >= 0.5, "min_similarity": least, **more}
        found = individual.PairMetrics(Points.merge(matrix[rows]), 4.0, judged, runner, **known).measure(0)
        return [found[name].value for name in (*individual.GAIN_METRICS, *individual.NFG_METRICS)]

    assert gains(slice(None), labelled=labelled) == pytest.approx(gains(labelled))
