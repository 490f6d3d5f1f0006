"""Paired intervals, against DeLong's dense form and against the spread of differences over samples. All synthetic."""

import numpy as np
import pytest
from lending import applicants
from scipy.special import expit, logit
from scipy.stats import norm, wasserstein_distance
from sklearn.metrics import mean_poisson_deviance, roc_auc_score

from fairctl.metrics.outcome import Outcome
from fairctl.metrics.paired import accuracy, fairness
from fairctl.metrics.paired.figure import Decisions
from fairctl.metrics.scored import Scored
from fairctl.stats.families import POISSON
from fairctl.tables.columns.categories import Categories


def two_scores(frame):
    given = frame["score"].to_numpy()
    return given, expit(logit(given) - 0.4 * frame["income"].to_numpy())


def test_the_interval_for_a_difference_in_auc_is_delongs():
    frame = applicants(300)
    classes, scores = frame["repaid"].to_numpy() == 1, [own.round(1) for own in two_scores(frame)]
    wins = [(np.sign(own[classes, None] - own[~classes]) + 1) / 2 for own in scores]
    gain = wins[1] - wins[0]
    variance = gain.mean(axis=1).var(ddof=1) / classes.sum() + gain.mean(axis=0).var(ddof=1) / (~classes).sum()
    first, second = (accuracy.auc(Scored(own, labels=classes)) for own in scores)
    assert first.value == pytest.approx(roc_auc_score(classes, scores[0]))
    np.testing.assert_allclose((second - first).bounds(), norm.interval(0.95, gain.mean(), variance**0.5), rtol=1e-4)


def figures(frame, scores, weights):
    groups = Categories(["F", "M"], (frame["sex"] == "M").to_numpy() * 1)
    scored = Scored(scores, weights, frame["repaid"].to_numpy() == 1, outcome=Outcome("high"))
    scored.threshold = scored.outcome.cut_off(scored.distribution, 0.3).threshold
    decisions, shares = Decisions(scored, found=True), fairness.Shares.of(groups, scored)
    claims = Scored(scores, weights, frame["repaid"].to_numpy() * (1.0 + (frame["tenure"] > 0).to_numpy()))
    w1 = fairness.w1(scored, shares)
    return fairness.decision_gaps(scored, decisions, shares) | {
        "auc": accuracy.auc(scored),
        "accuracy": accuracy.accuracy(scored, decisions),
        "gini": accuracy.gini(claims),
        "deviance": accuracy.deviance(claims, POISSON),
        "w1": w1,
        "scaled w1": w1 / fairness.deviation(scored),
    }


def test_values_agree_with_scipy_and_scikit_learn():
    frame, weights = applicants(500), np.linspace(0.5, 2, 500)
    scores, female = frame["score"].to_numpy(), (frame["sex"] == "F").to_numpy()
    found, claims = figures(frame, scores, weights), frame["repaid"] * (1.0 + (frame["tenure"] > 0))
    assert found["w1"].value == pytest.approx(wasserstein_distance(scores[female], scores, weights[female], weights))
    assert found["auc"].value == pytest.approx(roc_auc_score(frame["repaid"], scores, sample_weight=weights))
    assert found["deviance"].value == pytest.approx(mean_poisson_deviance(claims, scores, sample_weight=weights))


def test_each_margin_matches_the_spread_of_its_difference_over_samples():
    differences, weights = [], np.linspace(0.3, 2, 1500)
    for seed in range(150):
        frame = applicants(1500, seed)
        before, after = (figures(frame, scores, weights) for scores in two_scores(frame))
        differences.append({name: after[name] - before[name] for name in before})
    for name in differences[0]:
        spread = np.std([own[name].value for own in differences])
        claimed = np.mean([np.linalg.norm(own[name].influence) for own in differences])
        assert 0.85 < claimed / spread < (1.5 if name == "equalized_odds_gap" else 1.2), name
