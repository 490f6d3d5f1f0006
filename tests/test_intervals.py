"""Coverage by seeded simulation."""

from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import fairctl

RUNS = 600


def population(rng, rows, shifts, weighted=False):
    groups = np.repeat(np.arange(len(shifts)), rows)
    scores = expit(rng.normal(np.array(shifts)[groups], 1.2))
    weights = rng.gamma(4, size=len(groups)) if weighted else np.ones(len(groups))
    return pl.DataFrame({"g": groups, "score": scores, "y": rng.random(len(groups)) < scores, "w": weights})


@pytest.mark.parametrize(
    ("rows", "shifts", "weighted"),
    [
        (20, (0, 0.8), False),
        (2000, (0, 0.8), False),
        (20, (0, 0, 0, 0), False),
        (2000, (0, 0, 0), False),
        (60, (-1, 0), True),
    ],
)
def test_intervals_cover_the_truth(rows, shifts, weighted):
    rng = np.random.default_rng(0)
    options = {"sensitive": "g", "label": "y", "weight": "w" if weighted else None}
    truth = fairctl.audit(population(rng, 1_000_000 // len(shifts), shifts), sensitive="g", label="y")
    covered, under_chance = defaultdict(list), defaultdict(list)
    for _ in range(RUNS):
        for metric in fairctl.audit(population(rng, rows, shifts, weighted), **options).metrics:
            if metric.low is not None:
                true = truth.value(metric.metric, metric.attribute, metric.group)
                covered[metric.metric].append(
                    metric.low - 1e-9 <= true <= (np.inf if metric.high is None else metric.high)
                )
            if metric.chance is not None and metric.attribute and metric.group is None:
                under_chance[metric.metric].append(metric.value <= metric.chance)
    assert len(covered) >= 24
    assert {name: np.mean(hits) for name, hits in covered.items() if np.mean(hits) < 0.93} == {}
    if len(set(shifts)) == 1:
        assert {name: np.mean(hits) for name, hits in under_chance.items() if not 0.9 <= np.mean(hits) < 1} == {}


def test_shuffled_scores_rarely_fail_on_intersections(adult_scored):
    verdicts = []
    for seed in range(200):
        shuffled = adult_scored.select("sex", "race", pl.col("score").shuffle(seed))
        audit = fairctl.audit(
            shuffled, sensitive="sex,race", favourable="high", intersections=True, min={"impact_ratio": 0.8}
        )
        verdicts.append({check.verdict for check in audit.checks})
    assert np.mean(["fail" in found for found in verdicts]) <= 0.05
    assert np.mean(["inconclusive" in found for found in verdicts]) > 0.5


def test_the_mean_of_twenty_skewed_amounts_is_covered():
    frame = pl.DataFrame(
        {"g": np.repeat(np.arange(1000), 20), "score": np.random.default_rng(1).lognormal(size=20_000)}
    )
    means = [m for m in fairctl.audit(frame, sensitive="g").metrics if m.metric == "mean" and m.group]
    assert np.mean([mean.low <= np.exp(0.5) <= mean.high for mean in means]) >= 0.93
