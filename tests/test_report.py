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
    assert kinds >= {"densities", "map", "score", "proxies", "coefficients", "training"}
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
    assert "SYN0" not in page and "needs <code>--model</code>" in page
    assert len([ElementTree.parse(path) for path in Path("svg").iterdir()]) == page.count("<svg")
    assert {path.read_bytes()[:4] for path in Path("png").iterdir()} == {b"\x89PNG"}


def test_many_groups_and_attributes_stay_under_the_size_limit():
    rng = np.random.default_rng(0)
    columns = {
        f"a{k}": [f"a rather long group name, number {n}" for n in rng.integers(size, size=20_000)]
        for k, size in enumerate([60, 40, 2, 2])
    }
    frame = pl.DataFrame(columns).with_columns(
        score=rng.random(20_000), fair_score=rng.random(20_000), y=rng.random(20_000) < 0.5
    )
    assert len(fairctl.report(frame, sensitive=list(columns), label="y").html.encode()) < 1_500_000


def test_saved_results_can_be_rendered(sh, scored):
    fairctl.audit(scored, sensitive="sex,region", max={"w1": 0.01}).save("audit.json")
    assert "NOT MET" in sh("fairctl report audit.json", 1).out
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
