"""The most accurate per-group thresholds whose rates lie within a tolerance (Hardt et al., 2016)."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.base.errors import require
from fairctl.repairs.choices import Constraint

RATES: dict[str, tuple[str, ...]] = {
    "equal-opportunity": ("tpr",),
    "equalized-odds": ("tpr", "fpr"),
    "parity": ("selection_rate",),
}
WORTH_A_LOTTERY = 0.001
"""Plain thresholds are preferred unless mixing them gains more accuracy than this."""
CANDIDATES = 4096
OFFSETS = 4096
NEVER = 1e300


@dataclass(frozen=True)
class Rule:
    """One threshold, or a lottery among a few: each row's draw, plus `offset`, picks its own."""

    thresholds: Floats
    shares: Floats
    offset: float = 0.0

    def __post_init__(self) -> None:
        paired = 0 < len(self.thresholds) == len(self.shares)
        require(paired and self.shares.min() > 0 and abs(self.shares.sum() - 1) < 1e-9, "shares must sum to 1")

    def decide(self, scores: Floats, draws: Floats | None) -> Bools:
        if draws is None or len(self.thresholds) == 1:
            return scores >= self.thresholds[0]
        picked = np.searchsorted(np.cumsum(self.shares)[:-1], (draws + self.offset) % 1, side="right")
        return scores >= self.thresholds[picked]


class Curve:
    """One group's outcomes as its threshold falls from above every score to below them all."""

    def __init__(self, scores: Floats, labels: Bools, weights: Floats, constraint: Constraint) -> None:
        from scipy.optimize import isotonic_regression

        self.scores = scores
        self._per_row = {"tpr": weights * labels, "fpr": weights * ~labels, "selection_rate": weights}
        self._rates = RATES[constraint]
        order = np.argsort(-scores)
        order = order[weights[order] > 0]
        ordered = scores[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        totals = {name: np.append(0.0, np.cumsum(mass[order])[ends]) for name, mass in self._per_row.items()}
        above, below = ordered[ends[:-1]], ordered[ends[:-1] + 1]
        thresholds = np.concatenate([[NEVER], np.maximum((above + below) / 2, np.nextafter(below, NEVER)), [-NEVER]])
        # The blocks of the isotonic fit end at the corners of the ROC curve's convex hull.
        sizes = np.maximum(np.diff(totals["selection_rate"]), 1e-300)
        corners = isotonic_regression(np.diff(totals["tpr"]) / sizes, weights=sizes, increasing=False).blocks
        kept = np.union1d(corners, np.linspace(0, len(ends), CANDIDATES).astype(int))
        self.corners: Ints = np.searchsorted(kept, corners)
        self.thresholds = thresholds[kept]
        self.correct = (totals["tpr"] + totals["fpr"][-1] - totals["fpr"])[kept]
        self.rates = np.array([totals[name][kept] / totals[name][-1] for name in self._rates])

    def realised_rates(self, rule: Rule, draws: Floats) -> Floats:
        selected = rule.decide(self.scores, draws)
        return np.array([self._per_row[name] @ selected / self._per_row[name].sum() for name in self._rates])

    def lottery_rates(self, rule: Rule, draws: Floats, offsets: Floats) -> Floats:
        """The rates that these very rows get under each offset: one line per rate."""
        certain = self.scores >= rule.thresholds.max()
        open_rows = np.flatnonzero(~certain & (self.scores >= rule.thresholds.min()))
        open_rows = open_rows[np.argsort(draws[open_rows])]
        # Two laps of the unit circle, so that a window of draws may wrap around.
        laps = np.concatenate([draws[open_rows], draws[open_rows] + 1])
        edges = np.append(0.0, np.cumsum(rule.shares))
        lines = []
        for name in self._rates:
            mass = self._per_row[name]
            total = np.full(len(offsets), mass[certain].sum())
            for threshold, start, share in zip(rule.thresholds, edges, rule.shares, strict=False):
                passing = np.append(0.0, np.cumsum(np.tile((mass * (self.scores >= threshold))[open_rows], 2)))
                opens = (start - offsets) % 1
                total += passing[np.searchsorted(laps, opens + share)] - passing[np.searchsorted(laps, opens)]
            lines.append(total / mass.sum())
        return np.array(lines)


@dataclass
class Choice:
    rules: list[Rule]
    correct: float
    """The weight of the rows decided rightly."""


def best_plain(curves: list[Curve], tolerance: float) -> Choice:
    """One threshold per group. Try windows of rates, each `tolerance` wide, placed along the groups' curves."""
    dimensions = len(curves[0].rates)
    stride = max(1, sum(curve.rates.shape[1] for curve in curves) * len(curves) // 200_000)
    pivots = np.hstack(
        [np.hstack([curve.rates[:, ::stride], curve.rates[:, curve.corners][:, ::stride]]) for curve in curves]
    )
    shifts = product((0.0, 0.5, 1.0), repeat=dimensions)
    floors = np.hstack([pivots - tolerance * np.array(shift)[:, None] for shift in shifts])

    def spans(curve: Curve, floors: Floats) -> tuple[Ints, Ints]:
        # Every rate rises along a curve, so the points in a window are one run.
        first = [np.searchsorted(rate, floor - 1e-15) for rate, floor in zip(curve.rates, floors, strict=True)]
        last = [
            np.searchsorted(rate, floor + tolerance + 1e-15, "right")
            for rate, floor in zip(curve.rates, floors, strict=True)
        ]
        return np.max(first, axis=0), np.min(last, axis=0)

    totals = np.zeros(floors.shape[1])
    for curve in curves:
        first, last = spans(curve, floors)
        floors, totals, first, last = (
            floors[:, first < last],
            totals[first < last],
            first[first < last],
            last[first < last],
        )
        totals += np.maximum.reduceat(np.append(curve.correct, 0.0), np.column_stack([first, last]).ravel())[::2]
    window = floors[:, [int(totals.argmax())]]
    rules = []
    for curve in curves:
        start, stop = (int(end[0]) for end in spans(curve, window))
        rules.append(Rule(curve.thresholds[[start + int(curve.correct[start:stop].argmax())]], np.ones(1)))
    return Choice(rules, float(totals.max()))


def best_mixed(curves: list[Curve], tolerance: float) -> tuple[Choice, Floats]:
    """A lottery per group over its hull's corners, by linear program. Also the floor of each rate's window."""
    from scipy import sparse
    from scipy.optimize import linprog

    dimensions = len(curves[0].rates)
    correct = np.concatenate([curve.correct[curve.corners] for curve in curves])
    rates = sparse.block_diag([sparse.coo_array(curve.rates[:, curve.corners]) for curve in curves])
    above_floor = sparse.hstack([rates, -np.tile(np.eye(dimensions), (len(curves), 1))])
    whole = sparse.block_diag([sparse.coo_array(np.ones((1, len(curve.corners)))) for curve in curves])
    lines = above_floor.shape[0]
    scale = sum(curve.correct.max() for curve in curves)
    program = linprog(
        np.append(-correct / scale, np.zeros(dimensions)),
        A_ub=sparse.vstack([above_floor, -above_floor]),
        b_ub=np.append(np.full(lines, tolerance), np.zeros(lines)),
        A_eq=sparse.hstack([whole, np.zeros((len(curves), dimensions))]),
        b_eq=np.ones(len(curves)),
        method="highs-ds",
    )
    ends = np.cumsum([len(curve.corners) for curve in curves])
    rules = []
    for curve, shares in zip(curves, np.split(program.x, ends), strict=False):
        used = shares > 1e-9
        rules.append(Rule(curve.thresholds[curve.corners][used], shares[used] / shares[used].sum()))
    return Choice(rules, -program.fun * scale), program.x[-dimensions:]


def settled(curve: Curve, rule: Rule, draws: Floats, floors: Floats, tolerance: float) -> Rule:
    """A lottery meets its rates only on average. Take the offset at which these rows' own draws meet them."""
    if len(rule.thresholds) == 1:
        return rule
    offsets = np.arange(OFFSETS) / OFFSETS
    rates = curve.lottery_rates(rule, draws, offsets)
    outside = np.maximum(np.maximum(floors[:, None] - rates, rates - floors[:, None] - tolerance), 0).max(axis=0)
    unusual = np.abs(rates - rates.mean(axis=1, keepdims=True)).max(axis=0)
    return Rule(rule.thresholds, rule.shares, float(offsets[np.lexsort([unusual, outside])[0]]))
