"""Direction and the cut-off: what must not change when a score is turned round, or stored another way."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import fairctl
from fairctl.metrics.kinds import kind_of
from fairctl.metrics.outcome import Outcome, roundest_between, threshold_behind
from fairctl.stats.distribution import Distribution

FLOORS = {"impact_ratio": 0.8, "scoring_ratio": 0.8, "odds_ratio": 0.6, "opportunity_rate": 0.6, "auc": 0.7}
GAPS = ("parity_gap", "equal_opportunity_gap", "equalized_odds_gap", "predictive_parity_gap", "smd", "ks", "mean_gap")
LIMITS = {"min": FLOORS, "max": dict.fromkeys(GAPS, 0.15) | {"w1": 0.05, "quantile_gap": 0.1, "unfairness": 0.05}}


def applicants(seed, rows=400, decimals=2):
    rng = np.random.default_rng(seed)
    groups = rng.integers(3, size=rows)
    score = expit(rng.normal(rng.normal(0, 0.4, 3)[groups], 1.5)).round(decimals)
    label = (rng.random(rows) < score) * 1
    return pl.DataFrame({"g": groups, "score": score, "y": label, "w": rng.integers(1, 4, rows)})


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([1, 2]), st.booleans(), st.sampled_from([None, "w"]))
def test_turning_the_score_round_changes_no_verdict(seed, decimals, by_share, weight):
    rows = applicants(seed, decimals=decimals)
    turned = rows.with_columns(score=-pl.col("score"), y=1 - pl.col("y"))
    # A score on the threshold is selected, so the matching threshold lies just past its negative.
    cuts = [{"approve": 0.4}] * 2 if by_share else [{"threshold": 0.6}, {"threshold": np.nextafter(-0.6, 0)}]
    high, low = (
        fairctl.audit(frame, sensitive="g", label="y", weight=weight, favourable=end, **cut, **LIMITS).checks
        for frame, end, cut in zip((rows, turned), ("high", "low"), cuts, strict=True)
    )
    assert [check.verdict for check in high] == [check.verdict for check in low]
    assert [check.value for check in high] == pytest.approx([check.value for check in low], abs=1e-9)
    named = [[c.group for c in checks if c.metric in ("impact_ratio", "smd")] for checks in (high, low)]
    assert named[0] == named[1]


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([0.3, 0.7]))
def test_csv_float32_and_pandas_give_one_audit(tmp_path_factory, seed, threshold):
    rows, folder = applicants(seed, 200, 1).with_columns(band=pl.col("w") / 10), tmp_path_factory.mktemp("same")
    narrow = rows.cast({"score": pl.Float32, "band": pl.Float32})
    rows.write_csv(folder / "rows.csv")
    narrow.write_parquet(folder / "rows.parquet")
    tables = [folder / "rows.csv", folder / "rows.parquet", pd.read_csv(folder / "rows.csv"), narrow.to_pandas()]
    first, *others = (
        fairctl.audit(table, sensitive="g,band:0.3", label="y", threshold=threshold, favourable="low", **LIMITS)
        for table in tables
    )
    assert all((other.metrics, other.checks) == (first.metrics, first.checks) for other in others)


@given(st.integers(0, 10**6), st.sampled_from(["high", "low"]), st.floats(0.01, 0.99), st.sampled_from([0, 1, 9]))
def test_the_cut_off_is_the_nearest_that_parts_no_tie(seed, end, share, decimals):
    rng, outcome = np.random.default_rng(seed), Outcome(end)
    scores, weights = rng.normal(size=60).round(decimals), rng.uniform(0.1, 3, 60)

    def approved(threshold):
        return np.average(outcome.favoured(scores >= threshold), weights=weights)

    found = outcome.cut_off(Distribution.of(scores, weights), share)
    assert found.share == pytest.approx(approved(found.threshold))
    assert abs(found.share - share) == pytest.approx(min(abs(approved(t) - share) for t in np.unique(scores)[1:]))


def test_each_score_gets_its_own_cut_off(scored):
    rows = scored.with_columns(points=pl.col("score") * 500 + 300, tied=(pl.col("score") > 0.5) * 7)
    audit = fairctl.audit(rows, score="score,points,tied", favourable="low", approve=0.7, sensitive="sex")
    assert [audit.value("favourable_rate", score=name) for name in ("score", "points")] == [0.7, 0.7]
    assert ["equal scores are not parted" in note.text for note in audit.notes] == [True]


@given(st.floats(-1e6, 1e6), st.floats(0, 1e3))
def test_a_round_threshold_makes_the_same_decisions(below, step):
    above = max(below + step, np.nextafter(below, np.inf))
    assert below < roundest_between(below, above) <= above


def test_the_threshold_behind_decisions():
    scores = np.array([0.2, 0.8491, 0.8532, 0.9])
    assert threshold_behind(scores, scores >= 0.85) == 0.85
    assert threshold_behind(scores, scores < 0.85) is None
    assert threshold_behind(scores, scores > 1) > 0.9


def test_kinds():
    small = np.array([0.05, 0.2])
    found = [kind_of(small), kind_of(small, exposure=True), kind_of(small, amounts=True), kind_of(small * 100)]
    assert found == ["probability", "rate", "amount", "amount"]
    assert kind_of(np.array([0.0, 1.0]), exposure=True) == "decision"
    assert kind_of(np.append(np.zeros(100), 0.5)) == "probability"
