"""Choosing δ, the rate at which similarity falls with distance."""

import numpy as np

from fairctl.base.arrays import Floats, sample_rows
from fairctl.similarity.kernel import LEAST_EXPONENT, Kernel

SAMPLE = 4000
PROBES = 400
SPREAD_POINTS = 200
HALVINGS = 12
NEAREST_SHARE = 0.01
WEIGHT_SHARE = 0.9


def automatic_delta(coordinates: Floats, rng: np.random.Generator, *, coded: int = 0) -> float:
    """The δ at which, for the median point, the nearest 1% of a sample carry 90% of the weight."""
    sample = coordinates[sample_rows(len(coordinates), SAMPLE, rng)]
    distances = Kernel(sample, 0.0, np.float64, coded=coded).distances(sample_rows(len(sample), PROBES, rng))
    # In a small table 1% is less than a neighbourhood, so take up to five points.
    count = max(1, round(NEAREST_SHARE * len(sample)), min(5, (len(sample) - 1) // 2))
    edge = np.partition(distances, count - 1, axis=1)[:, count - 1, None]
    # Points tied with the last neighbour count too: no δ could tell them apart.
    near = np.flatnonzero(distances <= edge * (1 + 1e-6))
    some = distances[:, :SPREAD_POINTS]
    spread = float(np.median(some[np.isfinite(some)]))
    excess = ((distances - distances.min(axis=1, keepdims=True)) / spread).astype(np.float32)
    weights = np.empty_like(excess)

    def share_of_nearest(scale: float) -> float:
        np.multiply(excess, -scale, out=weights)
        np.exp(np.maximum(weights, LEAST_EXPONENT, out=weights), out=weights)
        nearest = np.bincount(near // len(sample), weights.ravel()[near], len(weights))
        return float(np.median(nearest / weights.sum(axis=1)))

    # The log of δ, in units of the median distance.
    low, high = 0.0, 10.0
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if share_of_nearest(float(np.exp(middle))) < WEIGHT_SHARE else (low, middle)
    return float(f"{np.exp(high) / spread:.3g}")
