"""Audits and comparisons that a release saved."""

import json
from pathlib import Path

import pytest

import fairctl

KEPT = Path(__file__).parent / "kept" / "0.1.0"


@pytest.mark.parametrize(("name", "kind"), [("audit", "Audit"), ("compare", "Comparison")])
def test_version_1_opens_whole(name, kind):
    saved = json.loads((KEPT / f"{name}.json").read_text())
    loaded = json.loads(getattr(fairctl, kind).load(KEPT / f"{name}.json").to_json())
    for listed in ("metrics", "checks", "tests", "notes"):
        for old, new in zip(saved.get(listed, []), loaded.get(listed, []), strict=True):
            kept = {key: value for key, value in old.items() if key not in ("group", "note")}
            assert kept.items() <= new.items()
            assert old.get("group") in (new.get("group"), new.get("feature"))


@pytest.mark.parametrize(("name", "words"), [("audit", "By sex"), ("compare", "Methods compared")])
def test_report_reads_version_1(sh, name, words):
    assert words in sh(f"fairctl report {KEPT}/{name}.json").out


def test_against_reads_version_1(sh):
    line = f"fairctl audit {KEPT}/synthetic_rows.csv --score model --sensitive sex,town --label y --favourable high"
    checks = json.loads(sh(f"{line} --against {KEPT}/audit.json --format json").out)["checks"]
    assert {"impact_ratio", "auc", "w1"} <= {check["metric"] for check in checks if check["regression"]}


def test_version_2_of_an_audit_opens_whole():
    path = KEPT.parent / "0.2.0" / "audit.json"
    saved, audit = json.loads(path.read_text()), fairctl.Audit.load(path)
    loaded = json.loads(audit.to_json())
    assert {key: loaded[key] for key in saved if key != "version"} == {k: v for k, v in saved.items() if k != "version"}
    assert audit.segments and {check.segment for check in audit.checks} == {None, *audit.segments}
    options = {"score": "model", "sensitive": "sex", "favourable": "high", "approve": 0.5, "by": "town"}
    assert fairctl.audit(KEPT / "synthetic_rows.csv", against=path, **options).passed
