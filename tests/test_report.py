import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from helpers import GERMAN, GERMAN_ENCODED, GERMAN_ROLES, MOTOR, selections

import fairctl

NAMES = ["<script>alert(1)</script>", "$20k-$50k", "女性", "_hidden & 'quoted'"]


@pytest.fixture(scope="module")
def full(german_model):
    rows = fairctl.mitigate(fairctl.predict(GERMAN, model=german_model), sensitive="sex,age_group")
    return fairctl.report(rows, model=german_model, favourable="high", min={"impact_ratio": 0.8}, epsilon={"sex": 0.5})


@pytest.fixture(scope="module")
def odd_names(scored):
    return fairctl.report(
        scored.with_columns(g=pl.Series(NAMES * 750)), sensitive="g,sex", label="label", title="<b>Q3</b>"
    )


def test_every_figure_is_there_and_the_numbers_are_the_audits(full):
    kinds = {chart.name.split("-")[0] for chart in full.charts}
    assert kinds >= {"rates", "calibration", "thresholds", "intersection", "waterfall", "trade", "arrows"}
    assert kinds >= {"densities", "map", "score", "proxies", "shape", "training"}
    assert full.html.count("<svg") == len(full.charts)
    assert f"{full.findings.value('roughness'):.3f}" in full.html and "can mislead" in full.html
    waterfall = next(chart.drawing for chart in full.charts if chart.name == "waterfall")
    assert [waterfall.totals[0], waterfall.totals[-1]] == pytest.approx(
        [full.findings.value("unfairness", score=s) for s in ("score", "fair_score")]
    )
    identifiers = re.findall(r' id="([^"]+)"', full.html)
    assert len(identifiers) == len(set(identifiers))


def test_names_appear_as_typed(odd_names):
    assert "<script" not in odd_names.html and "<b>Q3" not in odd_names.html
    densities = next(svg for svg in re.findall(r"<svg.*?</svg>", odd_names.html, re.DOTALL) if ">density<" in svg)
    assert set(NAMES) <= {unescape(text) for text in re.findall(r">([^<]+)</text>", densities)}


@pytest.mark.parametrize("page", ["full", "odd_names"])
def test_a_browser_makes_no_request_and_logs_no_error(request, tmp_path, page):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    html = request.getfixturevalue(page).html
    # The second page shows that a fault would be noticed.
    (tmp_path / "good.html").write_text(html, "utf-8")
    (tmp_path / "bad.html").write_text(html.replace("</main>", '<img src="elsewhere.png"></main>'), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --enable-logging=stderr --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)

    def opened(name):
        line = [browser, *flags.split(), f"--user-data-dir={tmp_path / name}", f"--log-net-log={tmp_path / 'net.json'}"]
        return subprocess.run(
            [*line, (tmp_path / f"{name}.html").as_uri()], capture_output=True, text=True, timeout=120
        )

    assert "CONSOLE" in opened("bad").stderr
    done = opened("good")
    assert "Provenance" in done.stdout and "CONSOLE" not in done.stderr
    events = json.loads((tmp_path / "net.json").read_text())["events"]
    assert {event.get("params", {}).get("initiator") for event in events} <= {None, "not an origin"}
    assert not re.search(r'(?:src|href)="(?!#|data:)|url\((?!#)|@import', html)


def test_the_same_input_gives_the_same_bytes_and_figures(sh):
    line = f"fairctl report {MOTOR} --score premium --label claim_cost --exposure exposure --sensitive gender"
    sh(f"{line} -o a.html --figures svg; {line} -o b.html --threads 1 --figures png --figure-format png")
    page = Path("a.html").read_text()
    assert page == Path("b.html").read_text()
    assert (
        sh(f"python -c \"import hashlib; print(hashlib.sha256(open('{MOTOR}', 'rb').read()).hexdigest())\"").out.strip()
        in page
    )
    assert "SYN0" not in page and "need <code>--model</code>" in page
    assert len([ElementTree.parse(path) for path in Path("svg").iterdir()]) == page.count("<svg")
    assert {path.read_bytes()[:4] for path in Path("png").iterdir()} == {b"\x89PNG"}


def test_many_groups_and_attributes_stay_under_the_size_limit():
    rng = np.random.default_rng(0)
    columns = {
        f"a{k}": [f"a rather long group name, number {n}" for n in rng.integers(size, size=20_000)]
        for k, size in enumerate([60, 8, 2, 2])
    }
    frame = pl.DataFrame(columns).with_columns(
        score=rng.random(20_000), fair_score=rng.random(20_000), y=rng.random(20_000) < 0.5
    )
    assert len(fairctl.report(frame, sensitive=list(columns), label="y").html.encode()) < 1_500_000


def test_saved_results_can_be_rendered(sh, scored):
    fairctl.audit(scored, sensitive="sex,region", max={"w1": 0.01}).save("audit.json")
    assert "NOT MET" in sh("fairctl report audit.json", 1).out
    assert "--delimiter is for CSV" in sh("fairctl report audit.json --delimiter tab", 2).err
    fairctl.compare(GERMAN, folds=2, **GERMAN_ROLES).save("compare.json")
    assert "Methods compared" in sh("cat compare.json | fairctl report").out


def test_a_paper_model_shows_its_epochs():
    model = fairctl.train(GERMAN_ENCODED, label="bad", sensitive="sex", ignore="fold", paper=True)
    assert "epochs" in [chart.name for chart in fairctl.report(GERMAN_ENCODED, model=model).charts]


@pytest.mark.parametrize(
    "frame", [selections(A=(1, 2), B=(0, 1)), selections(A=(0, 30)), selections(A=(9, 30), B=(20, 30))]
)
def test_what_the_input_cannot_support_is_left_out_with_a_line(frame):
    html = fairctl.report(frame, sensitive="g").html
    assert "add <code>--label</code>" in html and "What a repair would cost" not in html


def test_the_users_own_text_stays_text(sh):
    selections(A=(9, 30), B=(20, 30)).write_csv("s.csv")
    Path("own.txt").write_text(
        "Draft\n\n# Purpose <i>\nTo *price* {{ 1 }}\n<b>loans</b>\n\nSecond\n# Sign-off\nA. N.\n"
    )
    page = sh("fairctl report s.csv --sensitive g --text own.txt").out
    assert re.findall("<h2>(.*)</h2>", page)[:3] == ["Statement", "Purpose &lt;i&gt;", "Sign-off"]
    assert '>To *price* {{ 1 }}<br>&lt;b&gt;loans&lt;/b&gt;</p>\n<p class="own">Second<' in page
    Path("own.txt").write_bytes(b"\xff\xfe")
    with pytest.raises(fairctl.InputError, match="not UTF-8"):
        fairctl.report("s.csv", sensitive="g", text="own.txt")


def test_the_page_and_its_figures_appear_together_or_not_at_all(tmp_path):
    report = fairctl.report(selections(A=(9, 30), B=(20, 30)), sensitive="g")
    with pytest.raises(fairctl.InputError):
        report.save(tmp_path / "absent" / "page.html", figures=tmp_path / "figures")
    assert not list(tmp_path.iterdir())
    (tmp_path / "figures" / "01-rates-g.svg").mkdir(parents=True)
    (tmp_path / "page.html").write_text("old")
    with pytest.raises(fairctl.InputError):
        report.save(tmp_path / "page.html", figures=tmp_path / "figures")
    assert (tmp_path / "page.html").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def drawing_of(report, name):
    return next(chart.drawing for chart in report.charts if chart.name == name)


def test_lift_and_actual_over_expected_are_per_unit_of_exposure():
    roles = {"score": "premium", "label": "claim_cost", "exposure": "exposure", "sensitive": "gender"}
    report, rows = fairctl.report(MOTOR, favourable="low", **roles), pl.read_csv(MOTOR).sort("premium")

    def banded(count):
        edges = np.quantile(
            rows["premium"], np.arange(1, count) / count, weights=rows["exposure"], method="inverted_cdf"
        )
        return rows.with_columns(band=np.searchsorted(edges, rows["premium"]))

    claims, years, expected = (pl.col("claim_cost").sum(), pl.col("exposure").sum(), pl.col("premium").dot("exposure"))
    tenths = banded(10).group_by("band", maintain_order=True).agg(actual=claims / years, expected=expected / years)
    for name, (_, values) in drawing_of(report, "lift-premium").panels[""].items():
        assert values == pytest.approx(tenths[name])
    for group, (_, values) in drawing_of(report, "bands-gender-premium").panels[""].items():
        own = banded(5).filter(gender=group).group_by("band", maintain_order=True).agg(ratio=claims / expected)
        assert values == pytest.approx(own["ratio"])
    assert "four-fifths" not in report.html and "Below 1, the scores are harsher" in report.html


def test_periods_are_drawn_as_a_trend():
    months = {"2024-11-05": 80, "2024-12-05": 60, "2025-01-05": 40}
    rows = pl.concat(selections(A=(yes, 100), B=(80, 100)).with_columns(day=pl.lit(d)) for d, yes in months.items())
    report = fairctl.report(rows.reverse(), sensitive="g", favourable="high", by="day:month")
    trend = drawing_of(report, "segment-gaps-g")
    assert trend.x_labels == ["2024-11", "2024-12", "2025-01"] and trend.level == 0.8
    assert trend.panels[""][""][1] == pytest.approx([1, 0.75, 0.5])


def test_other_cut_offs_follow_the_favourable_end(scored):
    report = fairctl.report(scored, sensitive="sex", favourable="low", reference="sex=M")
    cut_offs, ratios = drawing_of(report, "thresholds-sex").panels[""]["score"]
    rates = np.array([(own["score"].to_numpy()[:, None] < cut_offs).mean(axis=0) for _, own in scored.group_by("sex")])
    assert ratios == pytest.approx(rates.min(axis=0) / rates.max(axis=0))


def test_a_report_with_features_opens_with_the_drivers_and_the_worst_subgroup():
    rng = np.random.default_rng(2)
    sex, branch = rng.choice(["F", "M"], 3000), rng.choice(["north", "south", "east", "west"], 3000)
    hours = rng.normal(40 - 5 * (sex == "F"), 3)
    pay = 1000 * hours - 9000 * ((sex == "F") & (branch == "east")) + rng.normal(0, 500, 3000)
    rows = pl.DataFrame({"sex": sex, "branch": branch, "hours": hours, "score": pay})
    options = {"sensitive": "sex", "favourable": "high", "features": "branch,hours"}
    for report in (fairctl.report(rows, **options), fairctl.report(fairctl.explain(rows, **options))):
        opening = unescape(report.html.partition("<main>")[0])
        assert "hours" in opening and "east" in opening
        drivers = drawing_of(report, "drivers-sex-F-score")
        assert (drivers.labels[0], drivers.values[0]) == ("hours", pytest.approx(-5000, rel=0.06))


def test_the_recorded_command_makes_the_same_page(sh):
    rows = selections(**{"A, senior": (9, 30), "B": (20, 30), "C": (5, 9)}).with_row_index("id")
    rows.drop("g").write_csv("s.csv")
    rows.drop("score").write_csv("people.csv")
    options = """--join people.csv --id id --sensitive g --where 'g!=C,D' --where 'id>0' --reference '"A, senior"'"""
    page = sh(f"fairctl report s.csv {options}").out
    assert sh(unescape(re.search(r">(fairctl report .*?)</td>", page)[1])).out == page
