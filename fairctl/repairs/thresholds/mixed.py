"""The most accurate lotteries between thresholds whose rates lie within a tolerance (Hardt et al., 2016)."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.repairs.thresholds.curve import Curve
from fairctl.repairs.thresholds.rules import Rule

OFFSETS = 4096


@dataclass
class Mixture:
    rules: list[Rule]
    correct: float
    """The weight of the rows decided rightly."""
    selected: Floats
    """The weight that each group's rule selects."""
    floors: Floats
    """The low end of the window that holds each rate."""


def best_mixed(curves: list[Curve], tolerance: float, quota: float | None) -> Mixture:
    """A lottery per group over its hull's corners, by linear program. `quota` is the weight to select in all."""
    from scipy import sparse
    from scipy.optimize import linprog

    dimensions, sizes = len(curves[0].rates), [len(curve.corners) for curve in curves]
    correct = np.concatenate([curve.correct[curve.corners] for curve in curves])
    selected = np.concatenate([curve.selected[curve.corners] for curve in curves])
    rates = np.hstack([curve.rates[:, curve.corners] for curve in curves])
    group = np.repeat(np.arange(len(curves)), sizes)
    whole = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    above_floor = sparse.hstack(
        [sparse.vstack([whole * rate for rate in rates]), -np.repeat(np.eye(dimensions), len(curves), axis=0)]
    )
    sums, totals = whole, np.ones(len(curves))
    scale = sum(curve.selected[-1] for curve in curves) / len(curves)
    if quota is not None:
        sums, totals = sparse.vstack([whole, selected[None] / scale]), np.append(totals, quota / scale)
    lines = above_floor.shape[0]
    program = linprog(
        np.append(-correct / scale, np.zeros(dimensions)),
        A_ub=sparse.vstack([above_floor, -above_floor]),
        b_ub=np.append(np.full(lines, tolerance), np.zeros(lines)),
        A_eq=sparse.hstack([sums, np.zeros((len(totals), dimensions))]),
        b_eq=totals,
        method="highs-ds",
    )
    mixes, floors = np.split(program.x, [len(group)])
    rules = []
    for curve, shares in zip(curves, np.split(mixes, np.cumsum(sizes)[:-1]), strict=True):
        used = shares > 1e-9
        rules.append(Rule(curve.thresholds[curve.corners][used], shares[used] / shares[used].sum()))
    return Mixture(rules, -program.fun * scale, whole @ (mixes * selected), floors)


def settled(curve: Curve, rule: Rule, draws: Floats, floors: Floats, tolerance: float) -> Rule:
    """A lottery meets its rates only on average. Take the offset at which these rows' own draws meet them."""
    if len(rule.thresholds) == 1:
        return rule
    count = min(OFFSETS, 8 * len(draws))
    offsets = np.arange(count) / count
    rates = curve.lottery_rates(rule, draws, offsets)
    outside = np.maximum(np.maximum(floors[:, None] - rates, rates - floors[:, None] - tolerance), 0).max(axis=0)
    unusual = np.abs(rates - rates.mean(axis=1, keepdims=True)).max(axis=0)
    return Rule(rule.thresholds, rule.shares, float(offsets[np.lexsort([unusual, outside])[0]]))
