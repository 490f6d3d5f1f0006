"""Choosing between plain thresholds and a lottery, and refusing a rule that is of no use."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.outcome import NEAR_SHARE
from fairctl.repairs.thresholds.curve import Curve
from fairctl.repairs.thresholds.mixed import Mixture, best_mixed, settled
from fairctl.repairs.thresholds.plain import best_plain
from fairctl.repairs.thresholds.rules import Rule

WORTH_A_LOTTERY = 0.001
"""Plain thresholds are preferred unless mixing them gains more accuracy than this."""
FAR_FROM_QUOTA = 0.05
NEARLY_ALL = 0.02
FEW_ROWS = 100
_LOTTERY = "give --id COLUMN to key it (and --seed, beside --join)"


def choose_rules(
    curves: list[Curve], tolerance: float, quota: float | None, draws: Sequence[Floats] | None, notes: Notes
) -> list[Rule]:
    """`quota` is the weight to select in all. With each group's `draws`, a lottery may be used."""
    weight = sum(curve.selected[-1] for curve in curves)
    mixture = best_mixed(curves, tolerance, quota)
    plain = best_plain(curves, tolerance, mixture, quota)
    gain = (mixture.correct - plain.correct) / weight
    miss = 0.0 if quota is None else abs(plain.selected - quota) / weight
    if quota is None:
        best = plain.selected if gain <= WORTH_A_LOTTERY else float(mixture.selected.sum())
        require(
            not _treats_alike(curves, best),
            f"The most accurate rule selects {best / weight:.1%} of the rows, so it treats all or nearly all alike, "
            "as happens when an outcome is rare. Say what share is to get the favourable decision, with --approve.",
        )
    if gain <= WORTH_A_LOTTERY and miss <= NEAR_SHARE:
        return plain.rules
    if draws is not None:
        return _lottery(curves, mixture, tolerance, draws, notes)
    if miss > NEAR_SHARE:
        problem = f"Plain thresholds within the tolerance miss --approve by {100 * miss:.1f} points."
        advice = f"{problem} A lottery between thresholds can meet it: {_LOTTERY}, or raise --tolerance."
        advice += _small_group(curves)
        require(miss <= FAR_FROM_QUOTA, advice)
        notes.warn(advice)
    else:
        advice = f"A lottery between thresholds would be more accurate by {gain:.3f}: {_LOTTERY}"
        require(
            quota is not None or not _treats_alike(curves, plain.selected),
            "No plain thresholds meet the tolerance, short of treating all or nearly all alike. "
            f"{advice}, or raise --tolerance, or set a share with --approve.{_small_group(curves)}",
        )
        notes.warn(f"These are the best plain thresholds. {advice}.{_small_group(curves)}")
    return plain.rules


def _small_group(curves: list[Curve]) -> str:
    """A few rows, such as those with one attribute blank, can bind everyone else."""
    smallest = min(curves, key=lambda curve: len(curve.scores))
    rows = len(smallest.scores)
    if rows >= FEW_ROWS:
        return ""
    return f" The group {quoted(smallest.name)} has only {counted(rows, 'row')}: merge it, or use fewer attributes."


def _treats_alike(curves: list[Curve], selected: float) -> bool:
    """Whether the rarer decision is far rarer than the rarer outcome, and goes to hardly anyone."""
    weight, positives = sum(curve.selected[-1] for curve in curves), sum(curve.correct[-1] for curve in curves)
    return min(selected, weight - selected) <= min(NEARLY_ALL * weight, min(positives, weight - positives) / 4)


def _lottery(
    curves: list[Curve], mixture: Mixture, tolerance: float, draws: Sequence[Floats], notes: Notes
) -> list[Rule]:
    parts = zip(curves, mixture.rules, draws, strict=True)
    rules = [settled(curve, rule, own, mixture.floors, tolerance) for curve, rule, own in parts]
    rates = [curve.realised_rates(rule, own) for curve, rule, own in zip(curves, rules, draws, strict=True)]
    if (gap := np.ptp(rates, axis=0).max()) > tolerance + 1e-9:
        notes.warn(
            f"The lottery meets the tolerance on average, but on these rows the gap is {gap:.4f}: "
            "a group is too small for it."
        )
    return rules
