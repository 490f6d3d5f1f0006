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
    lines = dimensions * len(curves)
    scale = sum(curve.selected[-1] for curve in curves) / len(curves)
    # The unknowns: each corner's share, how far each group's rates lie above their floors, and the floors.
    of_floors = np.repeat(np.eye(dimensions), len(curves), axis=0)
    equations = [[sparse.vstack([whole * rate for rate in rates]), -sparse.eye_array(lines), -of_floors]]
    equations.append([whole, None, None])
    totals = [np.zeros(lines), np.ones(len(curves))]
    if quota is not None:
        equations.append([selected[None] / scale, None, None])
        totals.append(np.array([quota / scale]))
    most = np.concatenate([np.full(len(group), np.inf), np.full(lines, tolerance), np.full(dimensions, np.inf)])
    program = linprog(
        np.append(-correct / scale, np.zeros(lines + dimensions)),
        A_eq=sparse.block_array(equations),
        b_eq=np.concatenate(totals),
        bounds=np.column_stack([np.zeros(len(most)), most]),
        method="highs-ipm",
    )
    mixes, floors = program.x[: len(group)], program.x[-dimensions:]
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
