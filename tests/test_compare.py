import numpy as np
import polars as pl
import pytest
from helpers import GERMAN, GERMAN_ROLES, ROOT
from scipy import stats
from sklearn.metrics import roc_auc_score

import fairctl
from fairctl.comparing.pooling import pooled
from fairctl.metrics.record import placed
from fairctl.models.folds import held_shares
from fairctl.stats.estimate import Estimate


def test_a_method_that_is_lower_in_every_fold_is_found_to_differ():
    plain = np.array([0.70, 0.78, 0.74, 0.82, 0.76])
    other = plain - [0.010, 0.012, 0.009, 0.013, 0.011]
    folds = [
        [*placed({"auc": Estimate(value=a)}, "lr"), *placed({"auc": Estimate(value=b)}, "ifrt")]
        for a, b in zip(plain, other, strict=True)
    ]
    (paired,), (_, tukey) = (pooled(folds, as_in_paper=paper)[1] for paper in (False, True))
    # A fifth held out widens the error by √(1 + 5/4).
    assert paired.p_value == pytest.approx(2 * stats.t.sf(stats.ttest_rel(plain, other).statistic / 1.5, 4))
    assert paired.low < paired.difference == pytest.approx(-0.011) and paired.high < 0
    assert paired.p_value < 0.001 and tukey.p_value > 0.6


def test_it_shows_what_epsilon_does_for_groups_and_is_saved_whole(tmp_path):
    result = fairctl.compare(GERMAN, folds=3, epsilon={"age_group": 0.2}, favourable="high", **GERMAN_ROLES)
    plain, fair = (result.value("w1", "age_group", score=method) for method in ("lr", "ifrt"))
    assert fair < 0.7 * plain and {test.test for test in result.tests} == {"paired"}
    result.save(tmp_path / "c.json")
    assert fairctl.Comparison.load(tmp_path / "c.json").to_json() == result.to_json()


def test_a_version_2_comparison_opens():
    result = fairctl.Comparison.load(ROOT / "tests" / "kept" / "0.2.0" / "compare.json")
    assert result.family == "poisson" and "ifrt − lr" in repr(result)


def test_amounts_are_dealt_out_evenly():
    amounts = np.random.default_rng(0).lognormal(size=4000)
    means = [np.average(np.log(amounts), weights=held) for held in held_shares(amounts, None, 4, 0)]
    assert np.ptp(means) < 0.003


def test_folds_deal_out_the_people_in_a_table_of_counts():
    rng = np.random.default_rng(3)
    band = rng.integers(4, size=8000)
    people = pl.DataFrame({"band": band, "area": rng.choice(list("pqr"), 8000), "y": rng.random(8000) < (band + 1) / 5})
    cells = people.group_by(pl.all()).len("n").sort(pl.all())
    expected = roc_auc_score(people["y"], band)
    auc = fairctl.compare(cells, label="y", count="n").get("auc", score="lr")
    assert auc.value == pytest.approx(expected, abs=0.01) and 0.002 < auc.deviation < 0.03
    budgeted = fairctl.train(cells, label="y", count="n", max_auc_loss=0.005)
    assert budgeted.trade_off[0]["auc"] == pytest.approx(expected, abs=0.01)
    np.testing.assert_allclose(sum(held_shares(cells["y"].to_numpy() * 1.0, cells["n"].to_numpy() * 1.0, 5, 0)), 1)


def test_a_target_without_the_weight_column_gets_a_note():
    german = pl.read_csv(GERMAN)
    result = fairctl.compare(german[:700].with_columns(w=2), target=german[700:], weight="w", **GERMAN_ROLES)
    assert any("The target has no column 'w'" in note.text for note in result.notes)


def test_an_interval_from_two_folds_stays_within_what_its_metric_can_be():
    result = fairctl.compare(pl.read_csv(GERMAN).head(300), **GERMAN_ROLES, folds=2)
    shares = [own for own in result.metrics if own.metric in ("auc", "accuracy", "tpr") and own.value is not None]
    assert all(0 <= own.low <= own.value <= own.high <= 1 for own in shares)
    assert any(own.high == 1 for own in shares)
    assert all(own.low <= own.value <= own.high for own in result.metrics if own.value is not None)
