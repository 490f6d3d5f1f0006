"""Curves for figures. Each is an aggregate over many rows, so none shows an individual."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.individual import Pairs
from fairctl.stats.distribution import Distribution

DENSITY_BINS = 60


def density(scores: Distribution, edges: Floats) -> Floats:
    """A lightly smoothed histogram."""
    below = np.append(scores.share_below(edges[:-1]), scores.share_at_most(edges[-1:]))
    return np.convolve(
        np.pad(np.diff(below) / np.diff(edges), 2, mode="symmetric"), np.array([1, 4, 6, 4, 1]) / 16, "valid"
    )


def impact_ratios(
    groups: Sequence[Distribution], thresholds: Floats, *, low_is_favourable: bool, reference: int | None
) -> Floats:
    """An attribute's impact ratio at each threshold. NaN where it is undefined."""
    below = np.array([group.share_below(thresholds) for group in groups]).T
    ratios = np.full(len(thresholds), np.nan)
    for position, shares in enumerate(below if low_is_favourable else 1 - below):
        top = shares.max() if reference is None else shares[reference]
        if top and shares.min() < 1:
            ratios[position] = shares.min() / top
    return ratios


def gap_by_distance(pairs: Pairs, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """In bands of distance, finer among the closest pairs: the mean distance, mean gap and 95th percentile gap."""
    order = np.argsort(pairs.distances, kind="stable")
    gaps = np.abs(scores[pairs.first] - scores[pairs.second])[order]
    ends = np.unique(np.geomspace(max(30, len(order) / 1000), max(30, len(order)), 14).astype(int))
    bands = [band for band in map(slice, np.append(0, ends[:-1]), ends) if len(gaps[band]) >= 20]
    lines = [(pairs.distances[order[b]].mean(), gaps[b].mean(), np.quantile(gaps[b], 0.95)) for b in bands]
    distance, mean, high = np.array(lines).reshape(-1, 3).T
    return distance, mean, high
