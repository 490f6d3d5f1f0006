"""Curvature only steers a fit, and costs many gradients. So it is taken from a sample, and kept while it holds."""

from collections.abc import Callable

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.models.engine.design import Design

CURVATURE_ROWS = (10_000, 50_000)
ROWS_PER_COEFFICIENT = 40
"""A large table takes its curvature from a sample of this size. The gradient, and so the optimum, uses every row."""
SAMPLE_SEED = 8_061_437
"""With a seed that people use, a simulated column could be the very numbers that choose the sample."""
DRIFT = 0.1
COSTLY_DRIFT = 1 / 3
"""A sample's curvature is itself about this far off, in its worst direction."""


class KeptCurvature:
    """A curvature, kept until the rows' weights in it have drifted in some column."""

    def __init__(self) -> None:
        self._kept: tuple[Floats, Floats, Floats] | None = None

    def at(self, design: Design, weights: Floats, build: Callable[[], Floats]) -> Floats:
        if self._kept is not None:
            earlier, allowed, matrix = self._kept
            if (np.abs(design.sums(np.abs(weights - earlier))) <= allowed).all():
                return matrix
        self._kept = weights, (COSTLY_DRIFT if design.costly else DRIFT) * np.abs(design.sums(weights)), build()
        return self._kept[2]


def sample_size(design: Design) -> int:
    return int(np.clip(ROWS_PER_COEFFICIENT * design.size, *CURVATURE_ROWS))


def rarity(design: Design, weights: Floats) -> Floats:
    """For each row, the sum over its cells of 1 / the cell's weight. A sample that favours it loses no rare level."""
    masses = np.abs(design.sums(weights))
    return np.abs(design.times(np.divide(1, masses, out=np.zeros(design.size), where=masses > 1e-200)))


def drawn(favour: Floats, size: int) -> tuple[Ints, Floats]:
    """At most about `size` positions, drawn by their favour, and the chance that each had."""
    chances = np.minimum(1, favour * (size / (favour.sum() or 1.0)))
    kept = np.flatnonzero(np.random.default_rng(SAMPLE_SEED).random(len(favour)) < chances)
    return kept, chances[kept]
