"""The report and Markdown are passed on, so they hold no figure of under five people, nor a total that gives one."""

import re

import numpy as np
import polars as pl
import pytest
from helpers import grouped, selections

import fairctl
from fairctl.auditing.views.small import passed_on

PAY = {"score": "score", "favourable": "high"}


@pytest.fixture(scope="module")
def salaries():
    rng = np.random.default_rng(1)
    rows = grouped(F=rng.integers(50_000, 70_000, 60).tolist(), M=rng.integers(55_000, 75_000, 80).tolist(), X=[31_337])
    return rows.with_columns(site=pl.Series(["east", "west"] * 70 + ["east"]))


def numbers_in(text):
    text = re.sub(r"<style.*?</style>|<[^>]*>", " ", text, flags=re.DOTALL)
    return np.array([float(word.replace(",", "")) for word in re.findall(r"\d[\d,]*\.?\d*", text)])


@pytest.mark.parametrize("sensitive", ["g", "g,site"])
def test_one_persons_pay_appears_nowhere_unless_asked(salaries, sensitive):
    options = {"sensitive": sensitive, "max": {"w1": 10_000}, "min": {"mean": 40_000}, **PAY}
    report = fairctl.report(salaries, **options)
    audit = report.findings
    telling = [31_337, *(abs(audit.value(name, "g", "X")) for name in ("mean_gap", "w1"))]
    for page in (
        report.html,
        audit.render("markdown"),
        audit.render("markdown", detail=True),
        fairctl.report(audit).html,
    ):
        assert np.abs(numbers_in(page)[:, None] - telling).min() > 50
        assert "NOT MET" in page and "--show-small" in page
    assert "| X | 1 | hidden" in audit.render("markdown")
    assert all("X" not in getattr(chart.drawing, "labels", []) for chart in report.charts)
    for page in (str(audit), audit.render("markdown", show_small=True), fairctl.report(audit, show_small=True).html):
        assert "31,337" in page


def test_the_other_groups_are_still_compared(salaries):
    assert re.search(
        r"is [\d,]+ \(\d\.\d%\) lower for 'F'", fairctl.audit(salaries, sensitive="g", **PAY).render("markdown")
    )


def test_ratios_to_a_small_group_are_hidden_with_it():
    audit = fairctl.audit(selections(A=(30, 100), B=(50, 100), C=(3, 4)), sensitive="g", favourable="high")
    page = audit.render("markdown", detail=True)
    assert all(figure in str(audit) and figure not in page for figure in ("0.667", "0.750"))
    assert "30.0% for 'A' and 50.0% for 'B'" in page


@pytest.mark.parametrize("seed", range(12))
def test_no_sum_of_exact_figures_gives_a_small_group_away(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.choice([40, 150, 2000]))
    rare = 2 / size
    rows = pl.DataFrame(
        {
            "a": rng.choice(["p", "q", "r"], size, p=[0.6, 0.4 - rare, rare]),
            "b": rng.choice(
                ["s", "t*u", "v", ""], size, p=[0.6, 0.3 - rare, 0.1, rare] if seed % 2 else [0.6, 0.3, 0.1, 0]
            ),
            "c": rng.choice(["x", "y"], size, p=[0.8, 0.2]),
            "score": rng.uniform(2e4, 9e4, size),
        }
    )
    audit = fairctl.audit(rows, sensitive="a,b", by="c" if seed % 3 == 0 else None, **PAY)
    names = {"a": rows["a"], "b": rows["b"].replace("", "(unknown)")}
    cell = rows["a"] + "*" + rows["b"].replace("t*u", "(t*u)")
    names["a*b"] = cell.zip_with(rows["b"] != "", pl.Series(["(unknown)"] * size))

    def people(mean):
        inside = np.ones(size) if mean.attribute is None else (names[mean.attribute] == mean.group).to_numpy()
        return inside * (1.0 if mean.segment is None else (rows["c"] == mean.segment).to_numpy())

    means = [metric for metric in passed_on(audit).metrics if metric.metric == "mean"]
    exact = np.array([people(mean) for mean in means if mean.note is None]).T
    small = [people(mean) for mean in means if mean.rows < 5]
    assert small and exact.size
    for hidden in small:
        assert np.linalg.norm(exact @ np.linalg.lstsq(exact, hidden)[0] - hidden) > 1e-6


def test_a_rounded_total_leaves_the_hidden_pay_wide_open(salaries):
    def total(pay):
        rows = salaries.with_columns(score=pl.when(g="X").then(pay).otherwise("score"))
        return passed_on(fairctl.audit(rows, sensitive="g", **PAY)).value("mean")

    assert len({total(pay) for pay in range(30_000, 90_001, 10_000)}) <= 2


def test_a_table_without_small_groups_is_shown_as_it_is(scored):
    audit = fairctl.audit(scored, sensitive="sex,region", label="label")
    assert passed_on(audit) is audit


def test_inferred_groups_whose_rounded_sizes_exceed_the_total_are_hidden_too():
    rows = grouped(A=[10, 20, 30], B=list(range(40, 51))).with_columns(p=pl.Series([0.9, 0.1, 0.5] * 4 + [0.75, 0.75]))
    audit = fairctl.audit(rows, sensitive="g", membership="r=p,+q", **PAY)
    assert "| A | 3 | hidden" in audit.render("markdown")


@pytest.mark.parametrize(("selected", "ratio"), [(1, "0.600"), (4, "hidden")])
def test_local_law_144_never_divides_by_another_rate_in_place_of_a_hidden_one(selected, ratio):
    rows = selections(A=(300, 1000), B=(500, 1000), C=(selected, 4)).with_columns(h=pl.lit("all"))
    page = fairctl.audit(rows, sensitive="g,h", favourable="high").render("markdown", ll144=True)
    assert f"| A | 1,000 | 300 | 0.300 | {ratio} |" in page


def test_a_segment_says_whether_its_gap_is_hidden_or_undefined():
    sizes = {"x": (20, 20), "y": (2, 20), "z": (0, 20)}
    rows = pl.concat(
        grouped(A=list(range(1, a + 1)), B=list(range(5, b + 5))).with_columns(s=pl.lit(s))
        for s, (a, b) in sizes.items()
    )
    page = fairctl.audit(rows, sensitive="g", by="s", **PAY).render("markdown")
    assert "| y | 22 | hidden |" in page and "| z | 20 | n/a |" in page


def test_junit_is_passed_on_too(salaries):
    assert "31,337" not in fairctl.audit(salaries, sensitive="g", min={"mean": 40_000}, **PAY).render("junit")


def test_the_reason_for_an_undefined_figure_tells_nothing_of_a_small_group():
    rows = selections(A=(30, 100), B=(50, 100), C=(2, 2)).with_columns(y=(pl.int_range(202) % 2) * (pl.col("g") != "C"))
    audit = fairctl.audit(rows, sensitive="g", label="y", favourable="high", max={"equal_opportunity_gap": 0.1})
    assert "no positive labels" in audit.render(detail=True)
    for page in (audit.render("markdown", detail=True), audit.render("junit"), fairctl.report(audit).html):
        assert "no positive labels" not in page and "only favourable" not in page


def test_a_hidden_regression_does_not_give_the_earlier_figure(salaries):
    earlier = fairctl.audit(salaries, sensitive="g", **PAY)
    now = fairctl.audit(salaries, sensitive="g", against=earlier, tolerance=0, **PAY)
    figure = f"{earlier.value('w1', 'g'):.4g}"
    assert figure in now.render(detail=True) and figure not in now.render("markdown", detail=True)
