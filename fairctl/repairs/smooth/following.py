"""Scores for rows that took no part in the smoothing."""

import numpy as np

from fairctl.base.arrays import Floats, blocks
from fairctl.base.runner import Runner
from fairctl.similarity.graph import EXACT_POINTS
from fairctl.similarity.kernel import LEAST_EXPONENT, Kernel
from fairctl.similarity.points import Points


def followed(scores: Floats, nearby: Floats, strength: float) -> Floats:
    """A smoothed row is pulled by its neighbours and by those whose neighbour it is, with 2λ in all. So are these."""
    return scores + (nearby - scores) * (2 * strength / (1 + 2 * strength))


def nearby_means(places: Floats, points: Points, values: Floats, delta: float, runner: Runner, seed: int) -> Floats:
    """At each place, the mean of the rows' values by similarity and weight. A sample stands for many points."""
    chosen, chances = points.sample(EXACT_POINTS, np.random.default_rng(seed))
    sums = np.column_stack([points.mass, points.sums(points.row_weights * values)])[chosen] / chances[:, None]
    known = len(chosen)
    kernel = Kernel(np.vstack([points.coordinates[chosen], places]), delta, shifted=True, coded=points.coded)

    def means(strip: slice) -> Floats:
        distances = kernel.distances(slice(known + strip.start, known + strip.stop), slice(0, known))
        distances -= distances.min(axis=1, keepdims=True)
        mass, total = (np.exp(np.maximum(-delta * distances, LEAST_EXPONENT)) @ sums).T
        return total / mass

    return np.concatenate(list(runner.map(means, blocks(len(places), 128), "Placing the other rows")))
