"""Prices and pay in their own terms. All data are synthetic."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_tweedie_deviance, roc_auc_score

import fairctl
from fairctl.metrics.review.gini import gini, gini_estimate


@pytest.fixture(scope="module")
def policies():
    rng, size = np.random.default_rng(5), 4000
    sex, years = rng.choice(["F", "M"], size), rng.uniform(0.1, 1, size)
    rate = rng.lognormal(-1.5 + 0.2 * (sex == "M"), 0.5)
    claims = rng.poisson(rate * years)
    frame = pd.DataFrame({"sex": sex, "years": years, "rate": rate, "claims": claims, "premium": 1000 * rate})
    return frame.assign(cost=rng.gamma(claims, 1000), worth=frame.premium * rng.gamma(5, 0.2, size))


def lorenz_area(order, amounts, weights):
    """Twice the area between the diagonal and the curve, by the trapezoid rule over tied values."""
    totals = pd.DataFrame({"w": weights, "y": amounts}).groupby(np.asarray(order)).sum().cumsum()
    return 1 - 2 * np.trapezoid(np.append(0, totals.y / totals.y.iloc[-1]), np.append(0, totals.w / totals.w.iloc[-1]))


def test_gaps_are_in_money_per_cent_and_deviations_against_the_cheapest_group(policies):
    audit = fairctl.audit(policies, score="premium", sensitive="sex", favourable="low")
    women, men = (policies.premium[policies.sex == sex] for sex in "FM")
    expected = {
        "mean_gap": men.mean() - women.mean(),
        "percent_gap": men.mean() / women.mean() - 1,
        "median_percent_gap": men.median() / women.median() - 1,
        "smd": (men.mean() - women.mean()) / policies.premium.std(ddof=0),
    }
    for metric, value in expected.items():
        found = audit.get(metric, "sex", "M")
        assert (found.value, found.versus) == (pytest.approx(value), "F") and 0 < found.low < value < found.high
        assert audit.value(metric, "sex", "F") == 0
    assert fairctl.audit(policies, score="premium", sensitive="sex").value("smd", "sex", "F") == pytest.approx(
        -expected["smd"]
    )


def test_amounts_of_either_sign_and_probabilities_get_no_per_cent(policies):
    for score in (policies.premium - 200, policies.rate.clip(0, 1)):
        assert fairctl.audit(policies.assign(score=score), sensitive="sex").get("percent_gap", "sex", "F") is None


@pytest.mark.parametrize("metric", ["percent_gap", "median_percent_gap"])
def test_the_interval_of_a_gap_in_per_cent_holds_its_level(metric):
    rng, sex, covered = np.random.default_rng(1), np.repeat(["F", "M"], [40, 200]), 0
    for _ in range(120):
        frame = pd.DataFrame({"sex": sex, "score": rng.lognormal(10, 0.4, 240) * np.where(sex == "F", 0.9, 1)})
        found = fairctl.audit(frame, sensitive="sex", reference="M").get(metric, "sex", "F")
        covered += found.low <= -0.1 <= found.high
    assert covered >= 0.93 * 120


@pytest.mark.parametrize(
    ("score", "label", "exposure", "family", "power"),
    [
        ("rate", "claims", "years", "poisson", 1),
        ("premium", "cost", "years", "tweedie", 1.5),
        ("premium", "worth", None, "gamma", 2),
    ],
)
def test_gini_and_deviance_follow_the_label_and_the_exposure(policies, score, label, exposure, family, power):
    audit = fairctl.audit(policies, score=score, label=label, exposure=exposure, sensitive="sex")
    weights = policies[exposure] if exposure else np.ones(len(policies))
    rates = policies[label] / weights
    assert audit.family == family
    expected = mean_tweedie_deviance(rates, policies[score], sample_weight=weights, power=power)
    assert audit.value("deviance") == pytest.approx(expected)
    best = lorenz_area(rates, policies[label], weights)
    assert audit.value("gini") == pytest.approx(lorenz_area(policies[score], policies[label], weights) / best)


def test_a_stated_family_is_used_or_refused(policies):
    options = {"score": "premium", "label": "cost", "sensitive": "sex"}
    audit = fairctl.audit(policies, family="tweedie", power=1.2, **options)
    assert audit.value("deviance") == pytest.approx(mean_tweedie_deviance(policies.cost, policies.premium, power=1.2))
    with pytest.raises(fairctl.InputError, match=r"row \d+.*'cost'.*above 0"):
        fairctl.audit(policies, family="gamma", **options)
    with pytest.raises(fairctl.InputError, match="`power` needs"):
        fairctl.audit(policies, power=1.2, **options)


def test_gini_of_two_classes_is_twice_auc_less_one():
    rng = np.random.default_rng(2)
    scores, weights = rng.integers(10, size=500) * 1.0, rng.random(500)
    labels = (rng.random(500) < scores / 12) * 1.0
    assert gini(scores, labels, weights) == pytest.approx(2 * roc_auc_score(labels, scores, sample_weight=weights) - 1)
    assert gini(scores, np.ones(500)) is None


def test_ginis_interval_is_as_wide_as_its_spread():
    rng, found = np.random.default_rng(3), []
    for _ in range(300):
        scores = rng.lognormal(-1, 0.6, 1000)
        found.append(gini_estimate(scores, rng.poisson(scores) * 1.0))
    spread = np.std([one.value for one in found])
    assert np.mean([one.high - one.low for one in found]) == pytest.approx(2 * 1.96 * spread, rel=0.12)
