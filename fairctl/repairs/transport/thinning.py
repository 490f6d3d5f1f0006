"""Fewer knots for a rising piecewise-linear map, within a tolerance and with its mean kept."""

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks

EXACT_KNOTS = 2000
"""A map with no more knots than this is kept whole."""


def thinned(scores: Floats, targets: Floats, ranks: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Knots whose line moves no score by more than `tolerance`. `ranks` give each score's weight."""
    if len(scores) <= EXACT_KNOTS or tolerance <= 0:
        return scores, targets
    # The two passes use 3/4 of the tolerance, and the rest is for restoring the mean.
    candidates = _ends_of_level_runs(targets, tolerance / 8)
    kept = candidates[_bisected(scores[candidates], targets[candidates], tolerance * 5 / 8)]
    knots, heights = scores[kept], targets[kept]
    # The mean is linear in the heights: each knot's mass is the weight that leans on it.
    masses, mean = np.zeros(len(kept)), 0.0
    for block in blocks(len(scores), 1 << 20):
        shares = ranks[1:][block] - ranks[:-1][block]
        position = np.interp(scores[block], knots, np.arange(len(kept), dtype=float))
        left = np.minimum(position.astype(np.intp), len(kept) - 2)
        lean = shares * (position - left)
        masses += np.bincount(left, shares - lean, len(kept)) + np.bincount(left + 1, lean, len(kept))
        mean += float(shares @ targets[block])
    return knots, _with_mean(heights, masses, mean, tolerance / 4)


def _ends_of_level_runs(targets: Floats, height: float) -> Ints:
    """The first and last point in each horizontal band. A line between them stays in the band."""
    bands = np.floor((targets - targets[0]) / height)
    steps = bands[1:] != bands[:-1]
    return np.flatnonzero(np.append(True, steps) | np.append(steps, True))


def _bisected(x: Floats, y: Floats, tolerance: float) -> Ints:
    """Halve every segment that strays too far. Splitting at the middle is immune to rounding noise."""
    kept = np.unique(np.linspace(0, len(x) - 1, 65).astype(int))
    while True:
        errors = np.abs(np.interp(x, x[kept], y[kept]) - y)
        strays = (np.maximum.reduceat(errors, kept[:-1]) > tolerance) & (np.diff(kept) > 1)
        if not strays.any():
            return kept
        split = np.flatnonzero(strays)
        kept = np.insert(kept, split + 1, (kept[split] + kept[split + 1]) // 2)


def _with_mean(heights: Floats, masses: Floats, mean: float, most: float) -> Floats:
    """Shift the inner knots. The ends stay, so that a premium of 0 remains 0."""
    lowest, highest = heights[0], heights[-1]
    shifted = heights.copy()
    for _ in range(4):
        free = (shifted > lowest) & (shifted < highest)
        if masses[free].sum() > 0:
            shifted[free] += (mean - masses @ shifted) / masses[free].sum()
            shifted = np.clip(shifted, np.maximum(lowest, heights - most), np.minimum(highest, heights + most))
    return shifted
