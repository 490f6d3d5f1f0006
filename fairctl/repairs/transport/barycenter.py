"""The distribution that all cells are sent to, and the map from each cell's scores to it."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.outcome import End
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
    return _steps(np.clip(values, lowest, highest), ranks, cells).binned(width)


def envelope(cells: list[Distribution], favourable: End) -> Distribution:
    """Q = the most favourable Q_cell at each rank."""
    high = favourable == "high"
    places = np.concatenate([cell.ranks[:-1] if high else cell.ranks[1:] for cell in cells])
    order = np.argsort(places)
    values = np.concatenate([cell.values for cell in cells])[order]
    if high:
        return _steps(np.maximum.accumulate(values), np.append(places[order], 1.0), cells)
    return _steps(np.minimum.accumulate(values[::-1])[::-1], np.append(0.0, places[order]), cells)


def _steps(values: Floats, ranks: Floats, cells: list[Distribution]) -> Distribution:
    wide = ranks[1:] > ranks[:-1]
    people, weight = sum(cell.people for cell in cells), sum(cell.weight for cell in cells)
    return Distribution(values[wide], np.append(0.0, ranks[1:][wide]), weight, people)


def targets(cell: Distribution, centre: Distribution) -> Floats:
    """Where each distinct score goes: the mean of the barycenter over the ranks that the score occupies."""
    means = np.concatenate([centre.means_between(np.append(lower, upper[-1])) for _, lower, upper in cell.chunks()])
    # Where the cells already agree, rounding must not turn 40,000 into 39,999.99999999.
    agree = np.abs(means - cell.values) <= 1e-12 * np.abs(cell.values)
    return np.maximum.accumulate(np.where(agree, cell.values, means))
