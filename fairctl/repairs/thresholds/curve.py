"""One group's outcomes as its threshold falls from above every score to below them all."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.repairs.thresholds.rules import NEVER, Rule

CANDIDATES = 4096
CORNERS = 512


class Curve:
    def __init__(self, name: str, scores: Floats, labels: Floats, weights: Floats, among: Sequence[Floats]) -> None:
        """`labels` run from 0 to 1. Each of `among` weights the rows for one rate that the groups must share."""
        from scipy.optimize import isotonic_regression

        self.name, self.scores, self._among = name, scores, among
        order = np.argsort(-scores)
        order = order[weights[order] > 0]
        ordered = scores[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        selected, hits, *rates = (
            np.append(0.0, np.cumsum(m[order])[ends]) for m in (weights, weights * labels, *among)
        )
        above, below = ordered[ends[:-1]], ordered[ends[:-1] + 1]
        thresholds = np.concatenate([[NEVER], np.maximum((above + below) / 2, np.nextafter(below, NEVER)), [-NEVER]])
        # The blocks of the isotonic fit end at the corners of the ROC curve's convex hull.
        sizes = np.maximum(np.diff(selected), 1e-300)
        corners = isotonic_regression(np.diff(hits) / sizes, weights=sizes, increasing=False).blocks
        corners = corners[_spread(len(corners), CORNERS)]
        kept = np.union1d(corners, _spread(len(thresholds), CANDIDATES))
        self.corners: Ints = np.searchsorted(kept, corners)
        self.thresholds = thresholds[kept]
        self.selected = selected[kept]
        """The weight of the rows at or above each threshold."""
        self.correct = (2 * hits - selected + selected[-1] - hits[-1])[kept]
        self.rates = np.array([total[kept] / total[-1] for total in rates])

    def rule(self, point: int) -> Rule:
        return Rule(self.thresholds[[point]], np.ones(1))

    def realised_rates(self, rule: Rule, draws: Floats) -> Floats:
        selected = rule.decide(self.scores, draws)
        return np.array([mass @ selected / mass.sum() for mass in self._among])

    def lottery_rates(self, rule: Rule, draws: Floats, offsets: Floats) -> Floats:
        """The rates that these very rows get under each offset: one line per rate."""
        certain = self.scores >= rule.thresholds.max()
        open_rows = np.flatnonzero(~certain & (self.scores >= rule.thresholds.min()))
        open_rows = open_rows[np.argsort(draws[open_rows])]
        # Two laps of the unit circle, so that a window of draws may wrap around.
        laps = np.concatenate([draws[open_rows], draws[open_rows] + 1])
        edges = np.append(0.0, np.cumsum(rule.shares))
        lines = []
        for mass in self._among:
            total = np.full(len(offsets), mass[certain].sum())
            for threshold, start, share in zip(rule.thresholds, edges, rule.shares, strict=False):
                passing = np.append(0.0, np.cumsum(np.tile((mass * (self.scores >= threshold))[open_rows], 2)))
                opens = (start - offsets) % 1
                total += passing[np.searchsorted(laps, opens + share)] - passing[np.searchsorted(laps, opens)]
            lines.append(total / mass.sum())
        return np.array(lines)


def _spread(count: int, most: int) -> Ints:
    """At most so many positions, from the first to the last."""
    return np.arange(count) if count <= most else np.linspace(0, count - 1, most).astype(int)
