"""--against: two samples compared, and the groups watched. The data is synthetic."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import selections
from scipy.special import expit

import fairctl

KEPT = Path(__file__).parent / "kept" / "0.1.0"
ROLES = {"sensitive": "g", "favourable": "high"}


def month(rng, rows):
    """From one unchanging model, with a small group among four."""
    groups = rng.choice(4, rows, p=[0.6, 0.3, 0.09, 0.01])
    score = expit(rng.normal(np.array([0.5, 0, 0.2, -1])[groups], 1.3))
    return pl.DataFrame({"g": groups, "score": score, "y": rng.random(rows) < score})


def failures(audit):
    return [(check.metric, check.group) for check in audit.checks if audit.blocked_by(check)]


def warnings(audit):
    return " ".join(note.text for note in audit.notes)


@pytest.mark.parametrize("baseline_rows", [800, 9600])
def test_an_unchanged_model_passes(baseline_rows):
    rng, passed = np.random.default_rng(0), []
    for _ in range(12):
        baseline = fairctl.audit(month(rng, baseline_rows), label="y", **ROLES)
        passed += [fairctl.audit(month(rng, 800), label="y", against=baseline, **ROLES).passed for _ in range(5)]
    assert np.mean(passed) >= 0.9


def test_a_fall_from_nine_tenths_to_seven_is_caught():
    rng, caught = np.random.default_rng(0), []

    def decisions(ratio):
        score = np.append(rng.random(1000) < 0.7, rng.random(1000) < 0.7 * ratio)
        return pl.DataFrame(
            {"g": np.repeat(["A", "B"], 1000), "score": score, "y": rng.random(2000) < 0.3 + 0.4 * score}
        )

    for _ in range(60):
        baseline = fairctl.audit(decisions(0.9), label="y", **ROLES)
        caught.append(
            ("impact_ratio", "B") in failures(fairctl.audit(decisions(0.7), label="y", against=baseline, **ROLES))
        )
    assert np.mean(caught) >= 0.9


BEFORE = selections(A=(700, 1000), B=(690, 1000), C=(250, 500))


@pytest.mark.parametrize(
    ("now", "failed"),
    [
        (BEFORE, []),
        (BEFORE.filter(pl.col("g") != "C"), ["C"]),
        (BEFORE.with_columns(pl.col("g").replace("C", None)), ["C", "(unknown)"]),
        (BEFORE.with_columns(pl.col("g").replace("C", "Unknown")), ["C", "(unknown)"]),
        (selections(A=(700, 1000), B=(690, 1000), C=(50, 100)), ["C"]),
        (BEFORE.with_columns(g=pl.when((pl.col("g") != "C") | (pl.col("score") == 1)).then("g")), ["(unknown)"]),
        (selections(A=(700, 1000), B=(690, 1000), C=(200, 400)), []),
    ],
)
def test_the_groups_themselves_are_watched(now, failed):
    audit = fairctl.audit(now, against=fairctl.audit(BEFORE, **ROLES), **ROLES)
    assert [group for metric, group in failures(audit) if metric == "share"] == failed
    assert audit.passed == (not failed)


def test_a_vanished_group_is_named(sh):
    fairctl.audit(BEFORE, **ROLES).save("old.json")
    rows = BEFORE.filter(pl.col("g") != "C").write_csv()
    error = sh("fairctl audit --sensitive g --favourable high --against old.json -o new.json", 1, rows).err
    assert "'C'" in error and "vanished" in error


def test_a_tiny_group_may_be_missing_from_a_small_month():
    baseline = fairctl.audit(selections(A=(3500, 5000), B=(3400, 5000), C=(7, 10)), **ROLES)
    audit = fairctl.audit(selections(A=(280, 400), B=(275, 400)), against=baseline, **ROLES)
    assert audit.passed and "no rows of 'C'" in warnings(audit)


def test_the_lowest_group_does_not_hide_another():
    baseline = fairctl.audit(selections(A=(700, 1000), B=(690, 1000), C=(300, 1000)), **ROLES)
    worse = fairctl.audit(selections(A=(700, 1000), B=(400, 1000), C=(300, 1000)), against=baseline, **ROLES)
    assert ("impact_ratio", "B") in failures(worse)
    assert fairctl.audit(selections(A=(600, 1000), B=(690, 1000), C=(700, 1000)), against=baseline, **ROLES).passed


def test_a_tiny_group_with_no_positives_does_not_blind_equal_opportunity():
    def audit(granted, **more):
        rows = selections(A=(700, 1000), B=(granted, 1000)).with_columns(y=1)
        others = selections(A=(100, 1000), B=(800 - granted, 1000), C=(1, 3)).with_columns(y=0)
        tiny = selections(C=(0, 0) if more else (2, 3)).cast(rows.drop("y").schema).with_columns(y=1)
        return fairctl.audit(pl.concat([rows, others, tiny]), label="y", **ROLES, **more)

    assert audit(690, against=audit(700)).passed
    assert "equal_opportunity_gap" in dict(failures(audit(450, against=audit(700))))


def test_a_share_approved_may_move_its_cut_off():
    rng, options = np.random.default_rng(1), ROLES | {"approve": 0.6}
    baseline = fairctl.audit(month(rng, 3000), **options)
    assert fairctl.audit(month(rng, 3000), against=baseline, **options).passed
    for other in ({"approve": 0.5}, {"approve": None}, {"reference": "0"}, {"favourable": "low"}):
        with pytest.raises(fairctl.InputError, match="new baseline"):
            fairctl.audit(month(rng, 3000), against=baseline, **options | other)


def test_a_metric_whose_meaning_has_changed_is_not_compared(tmp_path):
    old = tmp_path / "old.json"
    old.write_text((KEPT / "audit.json").read_text().replace('"favourable": "high"', '"favourable": "low"'))
    options = {"score": "model", "sensitive": "sex,town", "label": "y", "favourable": "low"}
    audit = fairctl.audit(KEPT / "synthetic_rows.csv", against=old, **options)
    compared = {check.metric for check in audit.checks}
    assert "equal_opportunity_gap" not in compared and "equalized_odds_gap" in compared
    assert "Not compared with --against: equal_opportunity_gap" in warnings(audit)


def test_a_word_for_unknown_that_was_once_a_group_has_not_vanished():
    rows = selections(A=(700, 1000), B=(690, 1000), Unknown=(100, 500)).with_columns(y=pl.col("score"))
    baseline = fairctl.audit(rows, label="y", unknown=[], **ROLES)
    baseline.definitions = 1
    audit = fairctl.audit(rows, label="y", against=baseline, **ROLES)
    assert audit.passed and "no longer a group" in warnings(audit)


def test_a_noisy_small_group_does_not_hide_a_large_ones_error_rates():
    def audit(granted, **more):
        deserving = selections(A=(1400, 2000), B=(granted, 1000), C=(1, 5)).with_columns(y=1)
        others = selections(A=(200, 2000), B=(800 - granted, 1000), C=(1, 5)).with_columns(y=0)
        return fairctl.audit(pl.concat([deserving, others]), label="y", **ROLES, **more)

    assert ("equal_opportunity_gap", "B") in failures(audit(450, against=audit(700)))
