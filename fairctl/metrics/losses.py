"""How far scores are from their labels: row by row, and in total."""

import math
from typing import Any

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.batch import Batch
from fairctl.metrics.rates import NEGATIVE, POSITIVE
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Term, critical_value, finite

NOTHING_EXPECTED = "the scores do not sum to more than 0"
_LEAST_CHANCE = np.finfo(float).eps


def loss_names(rows: Scored) -> list[str]:
    """Points that rank two classes are on no scale of the label's, and so have no losses."""
    if rows.labels is None or (rows.classes is not None and rows.kind == "amount"):
        return []
    return ["mse", "mae", "actual_to_expected", *["log_loss"] * rows.are_chances]


class Losses:
    """For a batch in which every row has a label. A rate is compared with its label over the row's time at risk."""

    def __init__(self, batch: Batch) -> None:
        rows = batch.rows
        self._batch, self._expected, self._weights = batch, rows.scores, rows.weights
        self._labels: Any = rows.labels
        if rows.kind == "rate" and rows.exposure is not None:
            self._expected, self._weights = rows.scores * rows.exposure, rows.label_weights

    def estimates(self, name: str) -> list[Estimate]:
        labels, expected = self._labels, self._expected
        terms: dict[str, Term] = {
            "mse": lambda rows: (labels[rows] - expected[rows]) ** 2,
            "mae": lambda rows: np.abs(labels[rows] - expected[rows]),
            "log_loss": lambda rows: -np.log(np.maximum(np.abs(expected[rows] - ~labels[rows]), _LEAST_CHANCE)),
        }
        if name == "actual_to_expected":
            return self._actual_to_expected()
        with np.errstate(over="ignore", invalid="ignore"):
            return [mean.estimate(least=0.0) for mean in self._batch.means(terms[name], self._weights)]

    def _actual_to_expected(self) -> list[Estimate]:
        batch = self._batch
        expected = self._averages(self._expected)
        if batch.rows.are_chances:
            rates = [counts.rate(POSITIVE, NEGATIVE) for counts in batch.outcomes]
            actual = [(rate.value, *rate.own_bounds()) for rate in rates]
        else:
            actual = self._actual_amounts(expected)
        return [
            Estimate(value=value / base, low=finite(low / base), high=finite(high / base), rows=people)
            if base > 0
            else undefined(NOTHING_EXPECTED, people)
            for (value, low, high), base, people in zip(actual, expected.tolist(), batch.people, strict=True)
        ]

    def _actual_amounts(self, expected: Floats) -> list[tuple[float, float, float]]:
        """Each set's mean label, with bounds from what its scores, scaled to that mean, leave unexplained."""
        runs, labels, actual = self._batch.runs, self._labels, self._averages(self._labels)
        scales = runs.spread(actual / np.where(expected > 0, expected, np.inf))
        residuals = self._batch.means(lambda rows: labels[rows] - scales[rows] * self._expected[rows], self._weights)
        found = []
        for value, residual, negatives in zip(actual.tolist(), residuals, runs.totals(labels < 0), strict=True):
            down, up = residual.bounds(critical_value()) if value else (-math.inf, math.inf)
            found.append((value, value + down if negatives else max(0.0, value + down), value + up))
        return found

    def _averages(self, values: Floats) -> Floats:
        return self._batch.runs.totals(values, self._weights) / self._batch.runs.sizes(self._weights)
