"""Limits, verdicts and exit codes, through the real program."""

import json
from pathlib import Path

import polars as pl
import pytest
from helpers import grouped, selections

import fairctl

FOUR_FIFTHS = "fairctl audit --sensitive g --favourable high --min impact_ratio=0.8"
GAP = "fairctl audit --sensitive g --max parity_gap=0.1"


@pytest.mark.parametrize(
    ("line", "frame", "code", "words"),
    [
        (FOUR_FIFTHS, selections(A=(2, 3), B=(5, 6)), 0, ["PASS"]),
        (GAP, selections(A=(7, 10), B=(8, 10)), 0, ["PASS"]),
        (FOUR_FIFTHS, selections(A=(0, 3), B=(0, 3)), 1, ["undefined"]),
        (f"{FOUR_FIFTHS} --allow-inconclusive", selections(A=(0, 3), B=(0, 3)), 1, ["FAIL"]),
        (GAP, grouped(A=[0.1, 0.14], B=[0.02, 0.03]), 1, ["undefined", "--threshold"]),
        (GAP, selections(A=(5, 10)), 1, ["fewer than two groups"]),
        ("fairctl audit --sensitive g --max w1=1", selections(A=(5, 10)), 1, ["fewer than two groups"]),
        ("fairctl audit --sensitive g --min count=1", selections(A=(5, 10)), 1, ["fewer than two groups"]),
        (GAP, selections(A=(200, 1000), B=(500, 1000)), 1, ["FAIL", "0.300", "'A'", "at most 0.1", "1,000 rows"]),
        (GAP, selections(A=(500, 1000), B=(200, 1000)), 1, ["FAIL", "0.300", "'B'"]),
        (FOUR_FIFTHS, selections(A=(7, 20), B=(10, 20)), 1, ["INCONCLUSIVE", "would settle it"]),
        (f"{FOUR_FIFTHS} --allow-inconclusive", selections(A=(7, 20), B=(10, 20)), 0, ["INCONCLUSIVE"]),
        (FOUR_FIFTHS, selections(A=(500, 1000), B=(500, 1000), C=(0, 19)), 1, ["'C'"]),
        (f"{FOUR_FIFTHS} --min-share 0.02", selections(A=(500, 1000), B=(500, 1000), C=(0, 19)), 0, ["C †"]),
        ("fairctl audit --sensitive g --min auc=0.5", selections(A=(1, 2), B=(1, 2)), 1, ["--label"]),
        ("fairctl audit --max parity_gap=0.5", selections(A=(1, 2), B=(1, 2)), 1, ["--sensitive"]),
    ],
)
def test_verdicts(sh, line, frame, code, words):
    text = " ".join(sh(line, code, frame.write_csv()).out.split())
    assert [word for word in words if word not in text] == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--min impact_ratio=0.8", "--favourable"),
        ("--max parity_gpa=0.1", "'parity_gap'"),
        ("--max parity_gap=10", "0 to 1"),
        ("--max parity_gap=nan", "0 to 1"),
        ("--min parity_gap=0.1", "Use --max"),
        ("--max parity_gap", "NAME=NUMBER"),
        ("--max w1:sex=0.1", "not in --sensitive"),
        ("--max ''", "empty"),
        ("--expect-rows 5", "4 rows"),
        ("--reference nobody", "names no group"),
        ("--no-such-option", "No such option"),
    ],
)
def test_a_wrong_call_is_exit_2(sh, options, words):
    assert words in sh(f"fairctl audit --sensitive g {options}", 2, selections(A=(1, 2), B=(1, 2)).write_csv()).err


def test_anything_unexpected_is_exit_3(sh):
    broken = "import fairctl.auditing.audit as a; a.read_inputs = None; from fairctl.cli.app import main; main()"
    assert "--debug" in sh(f"python -c '{broken}' audit", 3).err
    assert "Traceback" in sh(f"python -c '{broken}' audit --debug", 3).err


def test_the_rows_that_would_settle_it_do(scored):
    limit = {"sensitive": "g", "favourable": "high", "min": {"impact_ratio": 0.8}}
    times = fairctl.audit(selections(A=(70, 200), B=(100, 200)), **limit).checks[0].rows_needed // 400 + 1
    assert (
        fairctl.audit(selections(A=(70 * times, 200 * times), B=(100 * times, 200 * times)), **limit).checks[0].verdict
        == "fail"
    )


def test_what_a_limit_applies_to(scored):
    rows = fairctl.mitigate(scored, sensitive="sex")

    def checked(**options):
        audit = fairctl.audit(rows, sensitive="sex,region", label="label", favourable="high", **options)
        return [(check.score, check.attribute, check.verdict == "pass") for check in audit.checks]

    assert checked(max={"w1": 0.01}) == [("fair_score", "sex", True), ("fair_score", "region", False)]
    assert checked(max={"w1:sex": 0.01}) == [("fair_score", "sex", True)]
    assert checked(max={"w1:region*sex": 0.01}) == checked(max={"w1": 0.01}, intersections=True)[2:]
    assert checked(min={"auc": 0.6}) == [("fair_score", None, True)]
    assert checked(max={"impact_ratio:region": 1.1}, reference="east") == [("fair_score", "region", False)]
    assert [passed for *_, passed in checked(min={"tpr": 0.68})] == [False, False]


def test_a_policy_holds_roles_and_limits(sh, scored):
    scored.write_csv("s.csv")
    policy = 'sensitive = ["sex"]\nlabel = "label"\npositive = 1\nfavourable = "high"\nexpect-rows = 100\n'
    Path("p.toml").write_text(f'{policy}[min]\nimpact_ratio = 0.8\n[max]\n"w1:sex" = 1\n')
    checks = json.loads(sh("fairctl audit s.csv --policy p.toml --min auc=0.5 --format json", 1).out)["checks"]
    assert {check["metric"]: check["verdict"] for check in checks} == {
        "impact_ratio": "fail",
        "auc": "pass",
        "w1": "pass",
    }
    for text, words in {
        'favorable = "high"': "'favourable'",
        "[min]\nimpact_ration = 0.8": "'impact_ratio'",
        '[max]\nw1 = "small"': "max.w1",
        "[max]\nw1 = true": "max.w1",
        "[limits]\nw1 = 1": "unknown key",
        "threshold = ": "TOML",
        "": "empty",
    }.items():
        Path("bad.toml").write_text(text)
        assert words in sh("fairctl audit s.csv --policy bad.toml", 2).err


def test_a_regression_from_an_earlier_audit(sh, scored):
    fairctl.mitigate(scored, sensitive="sex", epsilon=0.3).save("good.csv")
    fairctl.mitigate(scored, sensitive="sex", epsilon=0.32).save("near.csv")
    scored.write_csv("bad.csv")
    sh("fairctl audit good.csv --sensitive sex -o old.json")
    sh("fairctl audit good.csv --sensitive sex --against old.json --tolerance 0")
    sh("fairctl audit near.csv --sensitive sex --against old.json")
    sh("fairctl audit near.csv --sensitive sex --against old.json --tolerance 0", 1)
    assert "FAIL impact_ratio for sex" in sh("fairctl audit bad.csv --sensitive sex --against old.json", 1).out
    assert "not computed" in sh("fairctl audit good.csv --sensitive region --against old.json", 1).out
    assert "threshold" in sh("fairctl audit good.csv --sensitive sex --against old.json --threshold 0.4", 2).err


def test_a_failed_upstream_command_never_passes(sh):
    pl.DataFrame({"x": [1]}).write_csv("x.csv")
    assert "stdin is empty" in sh(f"set +o pipefail; fairctl predict x.csv --model absent.json | {GAP}", 2).err
