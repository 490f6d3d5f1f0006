"""Properties of the transport, and its agreement with references."""

import numpy as np
import ot
import polars as pl
import pytest
from equipy.fairness import FairWasserstein
from helpers import ADULT_TEST, ADULT_TRAIN, fair, grouped
from hypothesis import given
from hypothesis import strategies as st

import fairctl
from fairctl.repairs.transport import barycenter, thinning
from fairctl.repairs.transport.polylines import Polylines

BOTH = {"sensitive": "a,b", "weight": "w", "min_cell": 1}
SCHEMES = st.sampled_from(["nested", "marginal"])
EPSILONS = st.fixed_dictionaries(dict.fromkeys("ab", st.sampled_from([0, 0.3, 0.7, 1])))


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.sampled_from([8, 60, 600, 30_000]))
    a, b = np.append([0, 1], rng.integers(2, size=rows - 2)), np.append([0, 1], rng.integers(3, size=rows - 2))
    raw = rng.normal(a + 0.5 * b)
    kinds = [raw, np.exp(2 * raw), raw.round(), 1 / (1 + np.exp(-raw)), np.maximum(raw, 0)]
    weights = rng.uniform(0.01, 5, rows) if draw(st.booleans()) else np.ones(rows)
    return pl.DataFrame({"a": a, "b": b, "score": draw(st.sampled_from(kinds)), "w": weights})


@given(tables(), SCHEMES, EPSILONS)
def test_saved_direct_and_row_by_row_results_are_identical(tmp_path, table, scheme, epsilon):
    direct = fair(table, scheme=scheme, epsilon=epsilon, save=tmp_path / "t.json", **BOTH)
    saved = fairctl.Transport.load(tmp_path / "t.json")
    np.testing.assert_array_equal(fair(table.reverse(), transport=saved)[::-1], direct)
    assert [fair(table[row], transport=saved)[0] for row in range(4)] == direct[:4].tolist()


@given(tables(), SCHEMES, EPSILONS)
def test_order_within_a_cell_and_the_mean_are_kept(table, scheme, epsilon):
    table = table.with_columns(fair=fair(table, scheme=scheme, epsilon=epsilon, **BOTH))
    for cell in table.sort("score").partition_by("a", "b"):
        assert (np.diff(cell["fair"]) >= 0).all()
    assert np.average(table["fair"], weights=table["w"]) == pytest.approx(
        np.average(table["score"], weights=table["w"]), rel=1e-9
    )


@given(tables(), st.sampled_from([1e-9, 3.7, 1e12]))
def test_scaling_the_scores_scales_the_results(table, scale):
    scaled = fair(table.with_columns(pl.col("score") * scale), task="regression", **BOTH) / scale
    np.testing.assert_allclose(scaled, fair(table, task="regression", **BOTH), atol=1e-8 * table["score"].std())


@given(tables(), SCHEMES)
def test_order_is_immaterial_at_zero_and_one_returns_the_input(table, scheme):
    np.testing.assert_allclose(fair(table, **BOTH), fair(table, **BOTH | {"sensitive": "b,a"}), atol=1e-9)
    np.testing.assert_array_equal(fair(table, epsilon=1, scheme=scheme, **BOTH), table["score"])


@given(tables())
def test_thinning_and_binning_move_no_row_by_a_thousandth_of_a_deviation(table):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(thinning, "EXACT_KNOTS", 10**9)
        exact = fair(table, **BOTH)
        patch.setattr(thinning, "EXACT_KNOTS", 100)
        patch.setattr(barycenter, "EXACT_STEPS", 0)
        deviation = np.sqrt(np.cov(table["score"], aweights=table["w"], ddof=0))
        assert np.abs(fair(table, **BOTH) - exact).max() <= 1e-3 * deviation


def test_the_barycenter_is_pots():
    rng = np.random.default_rng(0)
    groups = {"A": rng.beta(5, 5, 60), "B": rng.beta(2, 9, 60), "C": rng.random(60)}
    frame = grouped(**groups).with_columns(w=np.repeat([1.0, 2, 5], 60))
    measures, uniform = [own[:, None] for own in groups.values()], [ot.unif(60)] * 3
    support = ot.lp.free_support_barycenter(measures, uniform, measures[0], weights=np.array([1, 2, 5]) / 8)
    for own in fair(frame, sensitive="g", weight="w").reshape(3, 60):
        np.testing.assert_allclose(np.sort(own), np.sort(support[:, 0]), atol=1e-9)


def test_it_agrees_with_equipy_for_one_attribute():
    rng = np.random.default_rng(1)
    frame = grouped(A=rng.beta(2, 5, 4000), B=rng.beta(4, 3, 6000))
    scores, groups, peer = frame["score"].to_numpy(), frame.select("g").to_pandas(), FairWasserstein(sigma=1e-9)
    peer.fit(scores, groups)
    assert np.abs(fair(frame, sensitive="g") - peer.transform(scores, groups)).mean() < 2e-4


def test_half_of_adult_repairs_the_other_half(adult_models):
    everyone = adult_models[0].apply(pl.read_parquet([ADULT_TRAIN, ADULT_TEST]))
    first, second = everyone.gather_every(2), everyone.gather_every(2, offset=1)
    fitted = fairctl.mitigate(first, sensitive="sex,married").fitted
    full, half = (
        fairctl.audit(fairctl.mitigate(second, transport=fitted, epsilon=e), sensitive="sex,married")
        for e in (None, {"married": 0.5})
    )
    assert max(full.value("w1", "sex"), full.value("w1", "married")) <= 0.006
    assert half.value("w1", "sex") <= 0.015


def test_the_schemes_follow_their_formulas(scored):
    first, both = fair(scored, sensitive="sex"), fair(scored, sensitive="sex,region")
    np.testing.assert_allclose(fair(scored, sensitive="region,sex", epsilon={"region": 0.5}), (first + both) / 2)
    second = fair(scored.with_columns(score=first), sensitive="region")
    np.testing.assert_allclose(
        fair(scored, sensitive="sex,region", scheme="marginal", epsilon={"region": 0.5}), (first + second) / 2
    )


@pytest.mark.parametrize("scheme", ["nested", "marginal"])
def test_a_saved_map_takes_only_an_epsilon_that_needs_no_new_fit(scored, scheme):
    fitted = fairctl.mitigate(scored, sensitive="sex,region", scheme=scheme).fitted
    direct = fair(scored, sensitive="sex,region", scheme=scheme, epsilon={"region": 0.4})
    np.testing.assert_array_equal(fair(scored, transport=fitted, epsilon={"region": 0.4}), direct)
    with pytest.raises(fairctl.InputError, match="Fit again"):
        fair(scored, transport=fitted, epsilon={"sex": 0.4})


@pytest.mark.parametrize("scheme", ["nested", "marginal"])
def test_splitting_ties_brings_deciles_to_the_level_of_chance(adult_scored, scheme, tmp_path):
    deciles = adult_scored.with_columns(score=(pl.col("score").rank() * 10 / len(adult_scored)).ceil()).with_row_index(
        "id"
    )
    options = {"sensitive": "sex", "scheme": scheme}
    rows = fairctl.mitigate(deciles, ties="split", id="id", save=tmp_path / "t.json", **options)
    kept, split = (
        fairctl.audit(result, sensitive="sex").get("w1", "sex")
        for result in (fairctl.mitigate(deciles, **options), rows)
    )
    assert split.value <= split.chance < kept.value / 2
    as_text = deciles.tail(50).with_columns(pl.format(" {}.0", "id").alias("id"))
    np.testing.assert_array_equal(fair(as_text, transport=tmp_path / "t.json"), rows.table()["fair_score"][-50:])


@pytest.mark.parametrize("scheme", ["nested", "marginal"])
def test_a_target_is_met_with_nothing_to_spare(scored, scheme):
    options = {"sensitive": "sex,region", "scheme": scheme}
    rows = fairctl.mitigate(scored, target_unfairness=0.03, **options)

    def worst(result):
        audit = fairctl.audit(result, sensitive="sex,region")
        return max(audit.value("w1", "sex"), audit.value("w1", "region"))

    assert worst(rows) <= 0.03
    chosen = dict(zip(rows.fitted.stage_columns, rows.fitted.chain.epsilons, strict=True))
    for name, epsilon in chosen.items():
        assert worst(fairctl.mitigate(scored, epsilon=chosen | {name: epsilon + 0.01}, **options)) > 0.03
    with pytest.raises(fairctl.InputError, match="cannot be met"):
        fair(scored, target_unfairness=1e-9, **options)


def test_the_file_stays_small_as_rows_grow():
    rng = np.random.default_rng(2)
    cell = rng.integers(10, size=1_000_000)
    frame = pl.DataFrame({"a": cell % 2, "b": cell // 2, "score": rng.gamma(2 + cell / 5)})
    assert len(fairctl.mitigate(frame, sensitive="a,b", summary=False).fitted.to_json()) < 1_000_000


def test_the_summary_of_weighted_new_rows(sh, scored):
    scored.head(2000).write_csv("old.csv")
    done = sh(
        "fairctl mitigate --calibration old.csv --sensitive sex --weight weight", stdin=scored.tail(1000).write_csv()
    )
    rows = pl.read_csv(done.stdout)
    assert f"{np.average(rows['fair_score'], weights=rows['weight']):.4f}" in done.err and "in-sample" not in done.err


def test_the_summary_prices_the_repair(sh, scored):
    done = sh(
        "fairctl mitigate --sensitive sex,region --label label --threshold 0.5 --stages", stdin=scored.write_csv()
    )
    assert done.out.splitlines()[0].endswith("fair_score_sex,fair_score_region,fair_score,fair_decision")
    before = fairctl.audit(scored, label="label", sensitive="sex")
    assert all(
        word in done.err
        for word in ("after sex", "mean sex=F", f"{before.value('auc'):.4f}", f"{before.value('w1', 'sex'):.4f}")
    )


@pytest.mark.parametrize("seed", range(12))
def test_many_lines_at_once_agree_with_interpolating_each(seed):
    rng = np.random.default_rng(seed)
    spread = rng.choice([1e-9, 1, 6])
    knots = [np.unique(rng.lognormal(rng.normal(), spread, size)) for size in rng.choice([0, 1, 2, 40, 3000], 7)]
    lines = [(own, np.cumsum(rng.random(len(own)) * (rng.random(len(own)) < 0.8))) for own in knots]
    scores = np.concatenate([*knots, rng.lognormal(0, spread + 1, 70_000), [-5.0, 0.0]])
    which = rng.integers(len(lines), size=len(scores)).astype(np.uint8)
    found = Polylines(lines)(scores, which)
    for number, (x, y) in enumerate(lines):
        own = scores[which == number]
        expected = np.interp(own, x, y) + (own - np.clip(own, x[0], x[-1])) if len(x) else np.full(len(own), np.nan)
        np.testing.assert_allclose(found[which == number], expected, rtol=1e-12, atol=1e-12)
