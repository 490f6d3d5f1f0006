"""Coverage by seeded simulation."""

from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

import fairctl
from fairctl.metrics.disparity import Group, compare_rates
from fairctl.metrics.performance import Profile
from fairctl.stats.intervals import Mean, Rate, critical_value, fisher_p_value
from fairctl.stats.student import student_quantile

RUNS = 600
SOME_MEAN = Mean(0.5, 0.5, 0, 100, 100)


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


def ratio_interval(counts, reference):
    groups = [Group(str(place), Profile(SOME_MEAN), compared=True, known=True) for place in range(len(counts))]
    for group, (hits, rows) in zip(groups, counts, strict=True):
        group.profile.add_rate("favourable_rate", Rate(int(hits), rows, rows, rows))
    lowest = compare_rates(groups, groups[0].profile, "0" if reference else None)["impact_ratio"]
    return lowest, groups[-1].profile.estimates["impact_ratio"]


@pytest.mark.parametrize(
    ("rates", "rows", "reference"),
    [
        ((0.7, 0.56), 100, False),
        ((0.3, 0.15), 100, False),
        ((0.5, 0.5), 100, False),
        ((0.95, 0.8), 1000, False),
        ((0.6, 0.7, 0.55, 0.65, 0.4), 100, True),
    ],
)
def test_a_ratios_interval_is_no_wider_than_it_need_be(rates, rows, reference):
    draws = np.random.default_rng(0).binomial(rows, rates, (1000, len(rates)))
    found = [ratio_interval([(hits, rows) for hits in draw], reference) for draw in draws]
    truth = rates[-1] / rates[0]
    lowest, own = (np.mean([one.low <= truth <= one.high for one in kind]) for kind in zip(*found, strict=True))
    assert 0.93 <= lowest <= 0.98 and 0.93 <= own <= 0.985
    assert (found[0][0].simultaneous, found[0][1].simultaneous) == (True, False)


def test_rejections_that_were_sampled_one_in_ten():
    rng, covered, significant = np.random.default_rng(0), defaultdict(list), []
    for _ in range(300):
        hired, groups = rng.random(2000) < 0.6, np.arange(2000) % 2
        kept = hired | (rng.random(2000) < 0.1)
        frame = pl.DataFrame({"g": groups, "score": hired, "w": np.where(hired, 1, 10)}).filter(kept)
        audit = fairctl.audit(frame, sensitive="g", weight="w", reference="0")
        for name, truth in (("impact_ratio", 1), ("selection_rate", 0.6), ("mean", 0.6), ("mean_gap", 0), ("w1", 0)):
            found = audit.get(name, "g", "1")
            covered[name].append(found.low <= truth <= found.high)
        significant.append(audit.get("impact_ratio", "g").p_value < 0.05)
    assert {name: np.mean(hits) for name, hits in covered.items() if np.mean(hits) < 0.93} == {}
    assert np.mean(significant) <= 0.07


@pytest.mark.parametrize("freedom", [1, 2, 3.5, 9, 29.9, 30, 200, 1e7])
@pytest.mark.parametrize("comparisons", [1, 10, 5000])
def test_students_quantile_is_scipys(freedom, comparisons):
    expected = stats.t.isf(0.025 / comparisons, freedom)
    assert student_quantile(critical_value(comparisons), freedom) == pytest.approx(expected, rel=1e-3)


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1))
def test_fishers_test_is_scipys(first, second, share, other):
    a, b = round(first * share), round(second * other)
    ours = fisher_p_value(Rate(a, first, first, first), Rate(b, second, second, second))
    assert ours == pytest.approx(stats.fisher_exact([[a, first - a], [b, second - b]]).pvalue, rel=1e-6, abs=1e-200)
