"""Choosing the strength from an accuracy budget, on held-back rows."""

from itertools import islice

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.models.engine.laplacian import Links
from fairctl.models.engine.regression import Regression
from fairctl.models.figures import performance
from fairctl.models.folds import held_shares
from fairctl.models.history import Measurements

TRIED_STRENGTHS = (0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
FOLDS = 4
ONE_FOLD_ROWS = 20_000
REFINEMENTS = 3
TOLERANCE = 1e-9


class _Trial:
    """A fit on three quarters of the rows, scored on the rest."""

    def __init__(self, whole: Regression, links: Links, held: Floats) -> None:
        rows = np.flatnonzero(held)
        self._regression, self._held = whole.portion(1 - held), whole.predictor.take(rows)
        self._labels, self._weights = whole.labels[rows], (whole.weights * held)[rows]
        # The graph holds no labels, so the held-back rows may stay in it.
        self._links = links
        self._last = self._regression.plain.theta

    def figures(self, strength: float) -> Measurements:
        regression, theta = self._regression, self._regression.plain.theta
        if strength:
            self._last = regression.penalised(
                self._links.penalty(strength), start=self._last, tolerance=TOLERANCE
            ).theta
            theta = regression.recalibrated(self._last)
        scores = regression.family.mean(self._held.linear(theta))
        figures = performance(regression.family, scores, self._labels, self._weights)
        return figures | {"roughness": self._links.roughness(theta)}


def strength_within(
    budget: float, metric: str, regression: Regression, links: Links, seed: int
) -> tuple[float, list[Measurements]]:
    """The greatest strength tried that costs at most `budget` of the metric, and the figures of each one tried."""
    people = len(regression.labels) if regression.counts is None else regression.counts.sum()
    # A quarter of a small table is too noisy to judge by, so each quarter takes a turn.
    turns = 1 if people >= ONE_FOLD_ROWS else FOLDS
    quarters = held_shares(regression.labels, regression.counts, FOLDS, seed)
    trials = [_Trial(regression, links, held) for held in islice(quarters, turns)]
    tried: dict[float, Measurements] = {}

    def affordable(strength: float) -> bool:
        each = [trial.figures(strength) for trial in trials]
        tried[strength] = {name: float(np.mean([figures[name] or 0.0 for figures in each])) for name in each[0]}
        return (tried[0.0][metric] or 0.0) - (tried[strength][metric] or 0.0) <= budget

    low = max([strength for strength in TRIED_STRENGTHS if affordable(strength)])
    if low < TRIED_STRENGTHS[-1]:
        high = TRIED_STRENGTHS[TRIED_STRENGTHS.index(low) + 1]
        for _ in range(REFINEMENTS):
            middle = float(f"{np.sqrt(low * high) if low else high / 2:.2g}")
            low, high = (middle, high) if affordable(middle) else (low, middle)
    return low, [{"strength": strength, **tried[strength]} for strength in sorted(tried)]
