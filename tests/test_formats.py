"""One result in every format, with users' text staying text."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import polars as pl
import pytest
from helpers import ADULT_TEST, ROOT, grouped, selections
from markdown_it import MarkdownIt
from rich.cells import cell_len

import fairctl

NASTY = ["=SUM(A1)", "[red]x[/red]", "\x1b[31mred", "a|b<script>", "*b* _i_ `c` [l](u)", "@all & $x$", "女性"]


@pytest.fixture
def nasty():
    frame = selections(**{name: (10 + 40 * position, 400) for position, name in enumerate(NASTY)})
    return fairctl.audit(frame, sensitive="g", max={"parity_gap": 0.1, "selection_rate": 0.9})


def test_json_and_csv_hold_the_same_flat_list(sh, scored):
    scored.write_csv("s.csv")
    line = "fairctl audit s.csv --sensitive sex,region --label label"
    document = json.loads(sh(f"{line} --format json").out)
    assert (document["format"], document["version"], document["rows"], document["passed"]) == (
        "fairctl.audit",
        2,
        3000,
        True,
    )
    assert list(document["metrics"][0])[:7] == ["score", "metric", "attribute", "group", "value", "low", "high"]
    sh(f"{line} -o a.csv")
    assert pl.read_csv("a.csv", infer_schema_length=None).to_dicts() == document["metrics"]


def test_the_table_fits_80_columns(adult_models):
    rows = fairctl.mitigate(fairctl.predict(ADULT_TEST, model=adult_models[1]), sensitive="sex,race")
    audit = fairctl.audit(rows, model=adult_models[1], max={"w1": 0.001})
    long_names = fairctl.audit(selections(**{"a" * 150: (1, 9), "語" * 60: (4, 9)}), sensitive="g")
    for text in (audit.render(), audit.render(detail=True), long_names.render(detail=True)):
        assert max(map(cell_len, text.splitlines())) <= 80
    assert all(word in str(audit) for word in ("roughness", "impact_ratio", "w1", "AUC", "Amer-Indian-Eskimo"))


def test_the_terminal_obeys_nothing(nasty, sh):
    assert "\x1b" not in str(nasty) and "[red]x[/red]" in str(nasty) and "\\x1b[31mred" in str(nasty)
    assert "\x1b" not in sh("fairctl audit", 2, "score\n0.5\n\x1b[2Jboo\n").err


def test_markdown_shows_names_as_typed(nasty):
    html = MarkdownIt().enable("table").render(nasty.render("markdown"))
    cells = [
        "".join(cell.itertext()).replace("\u200b", "") for cell in ElementTree.fromstring(f"<p>{html}</p>").iter("td")
    ]
    assert {name.replace("\x1b", "\\x1b") for name in NASTY} <= set(cells)
    assert not any(tag in html for tag in ("<script", "<em", "<a ", "<code"))


def test_no_csv_cell_starts_a_formula(nasty):
    cells = {cell for row in csv.reader(io.StringIO(nasty.render("csv"))) for cell in row}
    assert "'=SUM(A1)" in cells and not any(cell.startswith(("=", "@", "+")) for cell in cells)


def test_junit_has_a_case_per_check(nasty):
    suite = ElementTree.fromstring(nasty.render("junit")).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert all(
        word in suite.find("testcase/failure").get("message") for word in ("=SUM(A1)", "0.600", "0.1", "400 rows")
    )


def test_local_law_144_tables(sh):
    sexes, races = ["F"] * 100 + ["M"] * 100 + [""] * 3, ["a"] * 50 + ["b"] * 150 + ["c"] * 3
    frame = pl.DataFrame({"sex": sexes, "race": races, "score": [0.9] * 30 + [0.1] * 70 + [0.8] * 60 + [0.2] * 43})
    text = " ".join(sh("fairctl audit --sensitive sex,race --ll144", stdin=frame.write_csv()).out.split())
    for words in ("F 100 30 0.300 0.500", "c † 3", "by sex*race", "Scoring rates", "not counted above: 3"):
        assert words in text


def test_local_law_144_divides_by_the_most_selected_category(sh):
    line = f"fairctl audit {ROOT}/tests/cases/ll144.csv --sensitive sex,race --favourable high --ll144"
    for more, ratio in (("--reference race=White", 0.480), ("--reference race=White --min-share 0.02", 0.533)):
        text = sh(f"{line} {more}").out
        assert re.search(rf"\n  Black .* {ratio:.3f}\n", text) and "ratios of score" in text and "Scoring" not in text
    table = pl.read_csv(sh(f"{line} --format csv").stdout)
    assert table.filter(category="Black")["impact_ratio"].item() == pytest.approx(0.48)


def test_local_law_144_follows_a_low_favourable_end_and_gives_the_median():
    rows = grouped(A=[10, 20, 30, 40, 50, 110], B=[60, 70, 80, 90, 100, 5]).with_columns(h=pl.lit("all"))
    options = {"sensitive": "g,h", "favourable": "low", "reference": "g=B"}
    text = " ".join(fairctl.audit(rows, **options).render(ll144=True).split())
    assert "A 6 5 0.833 1.000 B 6 1 0.167 0.200" in text and "below the median of all scores, 55.00" in text
    assert "below the median of all scores, 55.00" in fairctl.report(rows, ll144=True, **options).html


@pytest.mark.parametrize(
    ("option", "format"), [("ll144", "json"), ("ll144", "junit"), ("detail", "csv"), ("show_small", "table")]
)
def test_a_view_is_refused_by_a_format_that_cannot_show_it(nasty, option, format):
    with pytest.raises(fairctl.InputError, match=f"`{option}` has no effect on {format}"):
        nasty.render(format, **{option: True})


def test_junit_with_no_limits_holds_the_findings():
    suite = ElementTree.fromstring(fairctl.audit(selections(A=(9, 30), B=(18, 30)), sensitive="g").render("junit"))[0]
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("2", "0", "1")
    assert "50% as often" in suite.find("testcase/system-out").text
