"""How well scores rank labels of two classes, and how well they are calibrated to them."""

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.metrics.batch import Batch
from fairctl.metrics.rates import NEGATIVE, NO_LABELS, NO_NEGATIVES, NO_POSITIVES, POSITIVE
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import auc_bounds
from fairctl.stats.runs import Piece


def auc_of(scores: Floats, classes: Bools, weights: Floats | None = None) -> float:
    return _areas(Batch.alone(Scored(scores, weights, classes)))[0]


def auc_estimate(rows: Scored) -> Estimate:
    """The AUC with its interval, for rows whose labels are classes."""
    known = rows.with_labels()
    return aucs(Batch.alone(known))[0] if known.has_weight else undefined(NO_LABELS, 0)


def aucs(batch: Batch) -> list[Estimate]:
    found = []
    for area, counts, people in zip(_areas(batch), batch.outcomes, batch.people, strict=True):
        positives, negatives = counts.rate((), POSITIVE), counts.rate((), NEGATIVE)
        if positives.total and negatives.total:
            low, high = auc_bounds(area, positives.size, negatives.size)
            found.append(Estimate(value=area, low=low, high=high, rows=people))
        else:
            found.append(undefined(NO_NEGATIVES if positives.total else NO_POSITIVES, people))
    return found


def _areas(batch: Batch) -> list[float]:
    """From the positives' mean rank among all rows of their set, with ties counted half."""
    classes, weights, scores = batch.rows.classes, batch.rows.weights, batch.distributions
    assert classes is not None

    def sums_in(piece: Piece) -> list[Floats]:
        own = piece.rows if batch.places is None else batch.places[piece.rows].astype(np.intp)
        hits = classes[piece.rows] * (1.0 if weights is None else weights[piece.rows])
        return [piece.sums(hits), piece.sums(scores.lower[own] + scores.upper[own], hits)]

    hits, twice_ranks = batch.runs.added(sums_in, 2)
    shares = hits / scores.weights
    areas = (twice_ranks / np.maximum(hits, 1e-300) - shares) / np.maximum(2 * (1 - shares), 1e-300)
    # Rounding away the last bits lets a perfect ranking come out as exactly 1.
    return [round(area, 13) for area in areas.clip(0, 1).tolist()]


def calibration_errors(batch: Batch, deciles: Floats) -> list[Estimate]:
    """The mean gap between score and outcome rate, within the deciles of all scores. Each set has a line of those."""
    rows, count = batch.rows, len(batch.runs)
    assert rows.classes is not None
    tenths = batch.runs.cut_at(deciles, rows.scores)
    masses = tenths.sizes(rows.weights).reshape(count, -1)
    expected, observed = (
        tenths.totals(values, rows.weights).reshape(count, -1) / np.maximum(masses, 1e-300)
        for values in (rows.scores, rows.classes)
    )
    shares, expected = masses / batch.distributions.weights[:, None], expected.clip(0, 1)
    errors = (shares * np.abs(observed - expected)).sum(axis=1)
    # Each decile's error is half-normal if the scores are calibrated.
    sizes = np.array([[counts.rate(POSITIVE, NEGATIVE).size] for counts in batch.outcomes])
    variances = shares * expected * (1 - expected) / sizes
    chances = 0.8 * np.sqrt(variances).sum(axis=1) + 1.2 * np.sqrt(variances.sum(axis=1))
    return [
        Estimate(value=error, low=max(0.0, error - chance), high=min(1.0, error + chance), chance=chance, rows=people)
        for error, chance, people in zip(errors.tolist(), chances.tolist(), batch.people, strict=True)
    ]
