"""`--membership`: groups known only as probabilities. All data are synthetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import fairctl

GROUPS = ["white", "black", "asian"]
RACE = {"race": GROUPS}
RATES = np.array([0.6, 0.378, 0.55])
"""The true ratio is 0.63."""


def applicants(seed, size=6000, blur=0.5):
    """Each row's group is drawn from its probabilities, so they are calibrated. A larger `blur` makes them weaker."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(blur * np.array([1.2, 0.5, 0.3]), size)
    group = (rng.random(size)[:, None] > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    repaid = rng.random(size) < np.array([0.8, 0.6, 0.8])[group]
    return pd.DataFrame(chances, columns=GROUPS).assign(
        truth=np.array(GROUPS)[group],
        sex=rng.choice(["F", "M"], size),
        x=rng.normal(size=size),
        repaid=repaid * 1,
        score=(rng.random(size) < RATES[group]) * 1,
        tight=(repaid & (rng.random(size) < np.array([0.9, 0.6, 0.9])[group])) * 1,
        price=rng.normal(100 + 10 * (group == 1), 5),
    )


def test_the_estimates_are_the_regression_and_the_weighted_mean():
    frame = applicants(0)
    audit = fairctl.audit(frame, membership=RACE)
    rates = sm.OLS(frame.score, frame[GROUPS]).fit().params
    usual = frame[GROUPS].T @ frame.score / frame[GROUPS].sum()
    for group in GROUPS:
        assert audit.value("favourable_rate", "race", group) == pytest.approx(rates[group], abs=1e-9)
        assert audit.value("count", "race", group) == round(frame[group].sum())
    ratio, weighted = audit.get("impact_ratio", "race"), audit.get("impact_ratio_weighted", "race")
    assert (ratio.value, weighted.value) == pytest.approx((rates.min() / rates.max(), usual.min() / usual.max()))
    assert ratio.low < ratio.value < weighted.value < weighted.high <= ratio.high
    assert audit.inferred == ["race"]


def test_probabilities_of_0_and_1_give_the_ordinary_audit():
    frame = applicants(1, 1500)
    frame[GROUPS] = pd.get_dummies(frame.truth)[GROUPS] * 1.0
    frame = frame.rename(columns={"truth": "race"})
    options = {"label": "repaid", "control": "x"}
    known = fairctl.audit(frame, sensitive="sex,race", **options)
    certain = fairctl.audit(frame, sensitive="sex", membership=RACE, **options)
    frame[GROUPS] = frame[GROUPS] * (1 - 3e-10) + 1e-10
    nearly = fairctl.audit(frame, sensitive="sex", membership=RACE, **options)
    estimated = 0
    for metric in known.metrics:
        place = metric.metric, metric.attribute, metric.group
        assert certain.value(*place) == pytest.approx(metric.value), place
        if metric.attribute and nearly.value(*place) is not None:
            assert nearly.value(*place) == pytest.approx(metric.value, abs=1e-6), place
            estimated += "race" in metric.attribute
    assert estimated > 150
    assert certain.value("impact_ratio_weighted", "race") == known.value("impact_ratio", "race")


def test_the_interval_covers_the_truth_and_a_gate_is_not_fooled_by_the_usual_estimate():
    covered, usual = 0, []
    for seed in range(40):
        audit = fairctl.audit(applicants(seed, 12_000), membership=RACE, favourable="high", min={"impact_ratio": 0.75})
        ratio = audit.get("impact_ratio", "race")
        covered += ratio.low <= 0.63 <= ratio.high
        usual.append(audit.value("impact_ratio_weighted", "race"))
        assert not audit.passed
    assert covered >= 38 and np.mean(usual) > 0.75


def test_error_rates_prices_and_intersections_are_recovered():
    frame = applicants(2, 100_000)
    errors = fairctl.audit(frame, score="tight", label="repaid", membership=RACE, sensitive="sex")
    assert errors.value("equal_opportunity_gap", "race") == pytest.approx(0.3, abs=0.02)
    assert errors.value("tpr", "sex*race", "F*black") == pytest.approx(0.6, abs=0.03)
    assert errors.intersections == ["sex*race"]
    prices = fairctl.audit(frame, score="price", membership=RACE, favourable="low", reference="white", control="x")
    for metric, truth in (("mean_gap", 10), ("adjusted_gap", 10), ("percent_gap", 0.1), ("adjusted_percent_gap", 0.1)):
        assert prices.value(metric, "race", "black") == pytest.approx(truth, rel=0.03)


def test_segments_are_estimated_and_pooled():
    audit = fairctl.audit(applicants(3, 60_000), membership=RACE, by="sex", reference="white")
    assert audit.value("impact_ratio", "race", segment="F") == pytest.approx(0.63, abs=0.04)
    assert audit.value("within_impact_ratio", "race") == pytest.approx(audit.value("impact_ratio", "race"), abs=0.002)


def test_what_cannot_be_estimated_is_null_with_the_reason():
    audit = fairctl.audit(applicants(4), score="price", label="x", membership=RACE, max={"w1": 100})
    for place in (("w1", "race"), ("ks", "race", "black"), ("median_percent_gap", "race", "black")):
        assert audit.get(*place).value is None and "probabilities" in audit.get(*place).note
    assert not audit.passed


def test_a_proxy_that_says_nothing_gives_no_value_and_no_pass():
    for frame in (applicants(5, 2000, blur=2000), applicants(5, 2000).assign(white=0.6, black=0.3, asian=0.1)):
        audit = fairctl.audit(frame, membership=RACE, favourable="high", min={"impact_ratio": 0.8})
        assert audit.value("impact_ratio", "race") is None and not audit.passed
        assert "too little" in audit.get("impact_ratio", "race").note


def test_a_weak_small_group_blocks_the_verdict_until_it_is_left_out():
    frame = applicants(6)
    frame["native"] = np.random.default_rng(0).uniform(0.009, 0.011, len(frame))
    frame[GROUPS] = frame[GROUPS].mul(1 - frame.native, axis=0)
    options = {"membership": {"race": [*GROUPS, "native"]}}
    assert fairctl.audit(frame, **options).value("impact_ratio", "race") is None
    audit = fairctl.audit(frame, min_share=0.02, **options)
    assert audit.value("impact_ratio", "race") < 0.8 and audit.left_out == {"race": ["native"]}


def test_counts_are_rows_repeated_and_blank_rows_are_unknown():
    frame = applicants(7, 3000).assign(n=lambda f: f.index % 3 + 1)
    expected = fairctl.audit(frame.loc[frame.index.repeat(frame.n)], membership=RACE).get("impact_ratio", "race")
    blank = frame.head(40).assign(white=None, black=None, asian=None, n=1, score=1).astype(frame.dtypes)
    audit = fairctl.audit(pd.concat([frame, blank]), membership=RACE, count="n")
    found = audit.get("impact_ratio", "race")
    assert (found.value, found.low, found.high) == pytest.approx((expected.value, expected.low, expected.high))
    assert audit.value("count", "race", "(unknown)") == 40


def test_through_the_program_with_a_remainder(sh):
    applicants(8).to_csv("loans.csv", index=False)
    assert "+other" in sh("fairctl audit loans.csv --membership race=white,black", 2).err
    shown = sh("fairctl audit loans.csv --membership race=white,black,+other --favourable high").out
    assert "other" in shown and "black" in shown
