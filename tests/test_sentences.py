"""What an audit says in words: in the user's terms, in the right direction, and never more than its intervals allow."""

import re

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, grouped, selections
from hypothesis import given
from hypothesis import strategies as st

import fairctl
from fairctl.render.text import with_interval
from fairctl.stats.estimate import Estimate

CASES = ROOT / "tests" / "cases"


def said(data, **options):
    return " ".join(str(fairctl.audit(data, **options)).split())


def test_the_answer_comes_first_and_two_attributes_fit_fifty_lines(adult_scored):
    roles = {"sensitive": "sex,race", "label": "income", "positive": "high", "favourable": "high"}
    repaired = fairctl.mitigate(adult_scored, sensitive="sex,race", summary=False)
    for rows in (adult_scored, repaired):
        audit = fairctl.audit(rows, min={"impact_ratio": 0.8}, **roles)
        text = str(audit)
        assert len(text.splitlines()) <= 50
        for page in (text, audit.render("markdown")):
            assert page.index("gets the favourable") < page.index("Limits on") < page.index("13,946")
        detail = audit.render(detail=True)
        assert all(name in detail for metric in audit.metrics for name in (metric.metric, metric.group or ""))


def test_many_groups_keep_the_least_and_most_favoured_on_the_first_screen():
    frame = selections(**{f"g{k:02}": (10 + (k * 7) % 80, 100) for k in range(80)})
    text = str(fairctl.audit(frame.with_columns(h=pl.int_range(8000) % 40), sensitive="g,h"))
    assert len(text.splitlines()) <= 50
    assert re.search(r"g00 +100 +0.100", text) and re.search(r"g57 +100 +0.890", text) and "72 more groups" in text


def test_a_low_score_that_is_favourable_shows_the_favourable_rate():
    roles = {"score": "flag", "label": "default", "sensitive": "sex", "favourable": "low"}
    rows = pl.read_csv(CASES / "low_eo.csv")
    text = said(rows, **roles)
    for sex, own in rows.group_by("sex"):
        rate, deserved = 1 - own["flag"].mean(), 1 - own.filter(default=0)["flag"].mean()
        assert re.search(rf"{sex[0]} {len(own)} {rate:.3f} [\d.]+ (\[.*?\] )?{deserved:.3f}", text)
    assert "rows favourable impact_ratio opportunity" in text and "selected" not in text
    chart = next(chart for chart in fairctl.report(rows, **roles).charts if chart.name == "opportunity-sex")
    assert [dot.value for dot in chart.drawing.series["flag"]] == pytest.approx(
        1 - rows.filter(default=0).group_by("sex").mean().sort("sex")["flag"]
    )
    assert "default is not '1'" in chart.caption


def test_turning_the_score_round_changes_no_finding(scored):
    def findings(rows, favourable):
        lines = fairctl.audit(rows, sensitive="sex,region", label="label", favourable=favourable).sections()[1].lines
        return [line for line in lines if line.startswith("By ")]

    turned = scored.with_columns(score=1 - pl.col("score"), label=1 - pl.col("label"))
    assert findings(scored, "high") == findings(turned, "low") != findings(scored, "low")


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 60)), min_size=2, max_size=4))
def test_no_claim_on_the_guideline_goes_past_the_interval(groups):
    audit = fairctl.audit(selections(**{f"g{k}": (yes, yes + no) for k, (yes, no) in enumerate(groups)}), sensitive="g")
    text, ratio = " ".join(str(audit).split()), audit.get("impact_ratio", "g")
    assert ("within the four-fifths" in text) == (ratio.low >= 0.8)
    assert ("four-fifths guideline by more than chance" in text) == (ratio.high < 0.8)


@pytest.mark.parametrize("groups", [{"A": (1, 2), "B": (3, 5)}, {"A": (2, 3), "B": (1, 2)}, {"A": (5, 6), "B": (6, 6)}])
def test_a_handful_of_people_prove_nothing(groups):
    options = {"sensitive": "g", "favourable": "high", "min": {"impact_ratio": 0.7}}
    report = fairctl.report(selections(**groups), **options)
    for page in (said(selections(**groups), **options), report.findings.render("markdown"), report.html):
        assert "The limit is met, but so few rows prove nothing" in page and "within the four-fifths" not in page


def test_the_guideline_is_cited_only_for_decisions_against_the_most_favoured():
    rows = selections(A=(450, 500), B=(250, 500), C=(230, 500))
    text = said(rows, sensitive="g", reference="g=B")
    assert "four-fifths" not in text and "92% as often as 'B'" in text and "'C' is at 51% of the most" in text
    assert "below the four-fifths" in said(rows, sensitive="g", reference="g=A")
    pay = {"score": "salary", "sensitive": "gender", "favourable": "high"}
    assert (
        "four-fifths"
        not in said(CASES / "pay_simpson.csv", **pay) + fairctl.report(CASES / "pay_simpson.csv", **pay).html
    )


def test_amounts_are_compared_in_money_and_per_cent_on_the_unfavourable_side():
    rows = grouped(A=[380, 420] * 50, B=[480, 520] * 50)
    assert "is 100.0 (20.0%) lower for 'A' than for 'B'" in said(rows, sensitive="g", favourable="high")
    assert "is 100.0 (25.0%) higher for 'B' than for 'A'" in said(rows, sensitive="g", favourable="low")
    assert "within what chance explains" in said(grouped(A=[100, 900] * 4, B=[150, 950] * 4), sensitive="g")


def test_raw_and_adjusted_gaps_stand_side_by_side():
    text = said(CASES / "pay_simpson.csv", score="salary", sensitive="gender", favourable="high", control="level")
    assert re.search(r"\(4.0%\) lower for 'F'.*With level held equal, it is 10.0% lower", text)
    assert re.search(r"gap % adjusted gap adjusted % F .* -4.0% -[\d,]+ -10.0%", text)


def test_amounts_of_zero_are_adjusted_in_money():
    rows = grouped(A=[0, 100, 300] * 30, B=[50, 150, 350] * 30).with_columns(level=pl.Series(["x", "y", "z"] * 60))
    text = said(rows, sensitive="g", favourable="high", control="level")
    assert re.search(r"With level held equal, it is 50\.0+ lower for 'A'", text)


def test_a_gap_has_the_digits_of_its_means():
    text = said(grouped(A=[0.1426, 0.1434] * 50, B=[0.1322, 0.1330] * 50), sensitive="g", task="regression")
    gap, own, other = re.search(r"is ([\d.]+) .*?\(([\d.]+) against ([\d.]+)\)", text).groups()
    assert len(gap) == len(own) and float(gap) == pytest.approx(float(other) - float(own))


def test_a_gap_that_vanishes_within_segments_is_said_to():
    text = said(CASES / "strata.csv", score="hired", sensitive="sex", favourable="high", by="job")
    assert "47% as often" in text and "Within the same job, 'F' gets it 100% as often" in text
    assert re.search(r"in each job .* x \d+ 1.000 .* y \d+ 1.000 .* \(pooled within\) \d+ 1.000", text)


def test_only_a_confirmed_intersection_is_named():
    def audited(size):
        cells = {"ax": (2 * size, 10 * size), "ay": (8 * size, 10 * size), "bx": (8 * size, 10 * size)}
        rows = selections(**cells, by=(3 * size, 10 * size))
        return said(rows.with_columns(one=pl.col("g").str.head(1), two=pl.col("g").str.tail(1)), sensitive="one,two")

    assert "By one*two, 'a*x' gets the favourable decision 25% as often" in audited(30)
    assert "one*two" not in audited(1)


def test_each_verdict_gives_its_cut_off_and_the_heading_what_was_assumed(scored):
    text = said(scored, sensitive="sex,region", favourable="low", threshold=0.3125, max={"parity_gap": 0.1})
    assert text.count("cut-off 0.3125") == 2 and "score < 0.3125" in text and "Assumed" not in text
    assert "Assumed: the direction (--favourable) and the cut-off (--threshold)" in said(scored, sensitive="sex")
    assert "for all groups at once" in text


def test_the_labelled_share_is_given_by_group(scored):
    rows = scored.with_columns(label=pl.when(pl.col("score") > 0.5).then("label"))
    shares = rows.group_by("sex").agg(pl.col("label").is_not_null().mean()).sort("sex")["label"]
    text = said(rows, sensitive="sex", label="label")
    assert "wrongly turned down" in text
    assert re.search(rf"labelled F .* {shares[0]:.3f} M .* {shares[1]:.3f}", text)


def test_small_numbers_keep_their_digits():
    assert with_interval(Estimate(value=0.00612, low=0.00609, high=0.00615)) == "0.00612 [0.00609, 0.00615]"
    assert with_interval(Estimate(value=0.5, low=0.4, high=0.6)) == "0.500 [0.400, 0.600]"
    noise = np.random.default_rng(0).normal(0, 1e-4, 2000)
    rates = grouped(A=(0.0612 + noise).tolist(), B=(0.0614 + noise).tolist())
    text = said(rates, sensitive="g", favourable="low", task="regression")
    assert re.search(r"0\.00020+ \(0\.33%\) higher .* \(0\.06\d{3,} against 0\.06\d{3,}\)", text)


def test_a_gap_against_another_group_than_the_ratio_names_it():
    rows = selections(A=(100, 400), B=(200, 400), C=(9, 10)).with_columns(site=pl.int_range(810) % 2)
    text = said(rows, sensitive="g", favourable="high", control="site")
    assert "as often as 'C'" in text and "points less often than 'B'" in text and "Gaps are against 'B'" in text


def test_a_price_and_a_decision_each_get_their_own_columns():
    rows = grouped(A=[380, 420] * 50, B=[480, 520] * 50).with_columns(offer=pl.col("score") < 500)
    text = said(rows, score="score,offer", sensitive="g", favourable="high")
    assert "favourable of offer" in text and "mean of score" in text and "400.0 →" not in text
