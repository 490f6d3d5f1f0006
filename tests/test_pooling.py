"""`--by`: the impact ratio pooled over segments. All data are synthetic."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from statsmodels.stats.contingency_tables import StratifiedTable

import fairctl


def hires(seed, size=2000, segments=8, ratio=0.8):
    rng = np.random.default_rng(seed)
    job = rng.integers(segments, size=size)
    women = rng.random(size) < 0.2 + 0.6 * job / segments
    hired = rng.random(size) < (0.8 - 0.5 * job / segments) * np.where(women, ratio, 1)
    return pd.DataFrame({"sex": np.where(women, "F", "M"), "job": job, "hired": hired * 1})


def pooled(frame, **options):
    audit = fairctl.audit(frame, score="hired", sensitive="sex", by="job", reference="M", **options)
    return audit.get("within_impact_ratio", "sex", "F")


def test_the_pooled_ratio_and_its_test_are_mantel_and_haenszels():
    frame = hires(0)
    tables = StratifiedTable([pd.crosstab(own.sex, own.hired)[[1, 0]].to_numpy() for _, own in frame.groupby("job")])
    found = pooled(frame)
    assert found.value == pytest.approx(tables.riskratio_pooled, abs=1e-6)
    assert found.p_value == pytest.approx(tables.test_null_odds().pvalue, rel=1e-6)


def test_with_one_segment_the_interval_is_that_of_a_risk_ratio():
    from statsmodels.stats.contingency_tables import Table2x2

    frame = hires(1, segments=1)
    expected = Table2x2(pd.crosstab(frame.sex, frame.hired)[[1, 0]].to_numpy()).riskratio_confint()
    found = pooled(frame)
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-6)


def test_counts_direction_and_one_group_segments_change_nothing():
    frame = hires(2)
    expected = pooled(frame)
    men_only = pd.DataFrame({"sex": ["M"] * 50, "job": 99, "hired": 1})
    for found in (
        pooled(frame.value_counts().reset_index(), count="count"),
        pooled(frame.assign(hired=1 - frame.hired), favourable="low"),
        pooled(pd.concat([frame, men_only])),
    ):
        assert (found.value, found.low, found.high) == pytest.approx((expected.value, expected.low, expected.high))


def test_groups_that_never_share_a_segment_have_no_ratio():
    frame = hires(3)
    found = pooled(frame.assign(job=frame.sex))
    assert found.value is None and "no segment holds both" in found.note


def test_a_group_that_is_never_hired_has_a_ratio_of_0_with_a_bound():
    found = pooled(hires(4, ratio=0))
    assert (found.value, found.low) == (0, 0) and 0 < found.high < 0.05


def test_a_gap_that_comes_from_the_mix_of_jobs_vanishes_within_them(sh):
    sh(f"fairctl audit {ROOT}/tests/cases/strata.csv --score hired --sensitive sex --by job -o a.json")
    audit = fairctl.Audit.load("a.json")
    assert audit.value("impact_ratio", "sex") == pytest.approx(0.471, abs=5e-4)
    assert [audit.value("impact_ratio", "sex", segment=job) for job in audit.segments] == [1, 1]
    assert audit.value("within_impact_ratio", "sex") == 1
