"""The most accurate single threshold per group. It tries windows of rates, placed along the groups' curves."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.repairs.thresholds.curve import Curve
from fairctl.repairs.thresholds.mixed import Mixture
from fairctl.repairs.thresholds.rules import Rule

PIVOTS = 200_000
"""Divided among the groups, so that the work does not grow with their square."""
QUOTA_SLACK = 0.001
"""Rules that miss the share to approve by less than this compete on accuracy alone."""


@dataclass
class Plain:
    rules: list[Rule]
    correct: float
    selected: float


def best_plain(curves: list[Curve], tolerance: float, mixture: Mixture, quota: float | None) -> Plain:
    """`quota` is the weight to select in all. The best lottery shows where to look."""
    floors = _windows(curves, tolerance, mixture.floors)
    for curve in curves:
        first, last = _points_within(curve, floors, tolerance)
        floors = floors[:, first < last]
    runs = [_points_within(curve, floors, tolerance) for curve in curves]
    points = _most_accurate(curves, runs) if quota is None else _nearest_quota(curves, runs, mixture.selected, quota)
    chosen = list(zip(curves, points, strict=True))
    return Plain(
        [curve.rule(point) for curve, point in chosen],
        float(sum(curve.correct[point] for curve, point in chosen)),
        float(sum(curve.selected[point] for curve, point in chosen)),
    )


def _windows(curves: list[Curve], tolerance: float, likely: Floats) -> Floats:
    """The low end of each rate, one column per window. Selecting nobody or everybody is always among them."""
    dimensions, most = len(likely), max(PIVOTS // len(curves), 1)
    everywhere = np.hstack([curve.rates for curve in curves])
    corners = np.hstack([curve.rates[:, curve.corners] for curve in curves])
    pivots = np.hstack([own[:, :: max(1, own.shape[1] // most)] for own in (everywhere, corners)])
    shifted = [pivots - tolerance * np.array(shift)[:, None] for shift in product((0.0, 0.5, 1.0), repeat=dimensions)]
    return np.hstack([*shifted, likely[:, None], np.zeros((dimensions, 1)), np.ones((dimensions, 1))])


def _points_within(curve: Curve, floors: Floats, tolerance: float) -> tuple[Ints, Ints]:
    """Every rate rises along a curve, so its points in a window are one run."""
    pairs = list(zip(curve.rates, floors, strict=True))
    first = [np.searchsorted(rate, floor - 1e-15) for rate, floor in pairs]
    last = [np.searchsorted(rate, floor + tolerance + 1e-15, "right") for rate, floor in pairs]
    return np.max(first, axis=0), np.min(last, axis=0)


def _most_accurate(curves: list[Curve], runs: list[tuple[Ints, Ints]]) -> list[int]:
    totals = np.zeros(len(runs[0][0]))
    for curve, run in zip(curves, runs, strict=True):
        totals += np.maximum.reduceat(np.append(curve.correct, 0.0), np.column_stack(run).ravel())[::2]
    best = int(totals.argmax())
    return [
        int(first[best] + curve.correct[first[best] : last[best]].argmax())
        for curve, (first, last) in zip(curves, runs, strict=True)
    ]


def _nearest_quota(curves: list[Curve], runs: list[tuple[Ints, Ints]], aims: Floats, quota: float) -> list[int]:
    """In each window, start from each group's aim and share what is missing by the room that each has left."""
    least = np.array([curve.selected[first] for curve, (first, _) in zip(curves, runs, strict=True)])
    most = np.array([curve.selected[last - 1] for curve, (_, last) in zip(curves, runs, strict=True)])
    wanted = np.clip(aims[:, None], least, most)
    missing = quota - wanted.sum(axis=0)
    room = np.where(missing > 0, most - wanted, wanted - least)
    wanted += room * np.clip(missing / np.maximum(room.sum(axis=0), 1e-300), -1, 1)

    points, carried, correct = np.empty(wanted.shape, dtype=int), np.zeros(len(missing)), np.zeros(len(missing))
    # The groups with the finest steps come last, and make up for the others' rounding.
    for group in sorted(range(len(curves)), key=lambda g: -curves[g].selected[-1] / len(curves[g].selected)):
        curve, (first, last) = curves[group], runs[group]
        middles = (curve.selected[1:] + curve.selected[:-1]) / 2
        points[group] = np.clip(np.searchsorted(middles, wanted[group] + carried), first, last - 1)
        carried += wanted[group] - curve.selected[points[group]]
        correct += curve.correct[points[group]]
    slack = QUOTA_SLACK * sum(curve.selected[-1] for curve in curves)
    miss = np.maximum(np.abs(wanted.sum(axis=0) - carried - quota), slack)
    return points[:, np.lexsort((-correct, miss.round(9)))[0]].tolist()
