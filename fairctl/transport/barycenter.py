"""The map from each cell's scores to the Wasserstein barycenter of all cells."""

import numpy as np

from fairctl.arrays import Floats
from fairctl.distribution import Distribution

EXACT_STEPS = 2_000_000
"""Up to this many distinct scores, the barycenter is exact."""
BIN_WIDTH = 1e-4
"""Past that, it is off by at most this many standard deviations, and its mean is still exact."""


def barycenter(cells: list[Distribution], deviation: float) -> Distribution:
    """Q = Σ share·Q_cell. Each cell's Q rises in jumps, so one sort of all the jumps gives the sum."""
    if sum(len(cell.values) for cell in cells) > EXACT_STEPS:
        cells = [cell.binned(BIN_WIDTH * deviation) for cell in cells]
    weight = sum(cell.weight for cell in cells)
    places = np.concatenate([cell.ranks[1:-1] for cell in cells])
    jumps = np.concatenate([np.diff(cell.values) * (cell.weight / weight) for cell in cells])
    order = np.argsort(places)
    ranks = np.concatenate([[0.0], places[order], [1.0]])
    least = sum(cell.values[0] * cell.weight for cell in cells) / weight
    values = least + np.concatenate([[0.0], np.cumsum(jumps[order])])
    lowest, highest = min(cell.values[0] for cell in cells), max(cell.values[-1] for cell in cells)
    wide = ranks[1:] > ranks[:-1]
    rows = sum(cell.rows for cell in cells)
    return Distribution(np.clip(values[wide], lowest, highest), np.append(0.0, ranks[1:][wide]), weight, rows, rows)


def targets(cell: Distribution, centre: Distribution) -> Floats:
    """Where each distinct score goes: the mean of the barycenter over the ranks that the score occupies."""
    return np.concatenate([centre.mean_between(lower, upper) for _, lower, upper in cell.chunks()])
