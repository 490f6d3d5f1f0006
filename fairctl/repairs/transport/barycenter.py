"""The map from each cell's scores to the Wasserstein barycenter of all cells."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.stats.distribution import Distribution

EXACT_STEPS = 500_000
"""Up to this many distinct scores, the barycenter is exact."""
BIN_WIDTH = 1e-4
"""Past that, it is off by at most this many standard deviations, and its mean is still exact."""


def barycenter(cells: list[Distribution], deviation: float) -> Distribution:
    """Q = Σ share·Q_cell. Each cell's Q rises in jumps, so one sort of all the jumps gives the sum."""
    width = BIN_WIDTH / 2 * deviation if sum(len(cell.values) for cell in cells) > EXACT_STEPS else 0.0
    cells = [cell.binned(width) for cell in cells]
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
    centre = Distribution(np.clip(values[wide], lowest, highest), np.append(0.0, ranks[1:][wide]), weight, rows, rows)
    return centre.binned(width)


def targets(cell: Distribution, centre: Distribution) -> Floats:
    """Where each distinct score goes: the mean of the barycenter over the ranks that the score occupies."""
    return np.concatenate([centre.means_between(np.append(lower, upper[-1])) for _, lower, upper in cell.chunks()])
