"""Splitting rows for cross-validation."""

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import require


def stratified_folds(labels: Bools | Floats, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Each class is dealt out evenly, and so are small and large amounts."""
    unusual = len(labels) - int(np.unique(labels, return_counts=True)[1].max())
    require(unusual >= count, f"Only {unusual} rows lack the commonest label, too few for {count} folds.")
    rng = np.random.default_rng(seed)
    order = np.lexsort([rng.random(len(labels)), labels])
    places = np.argsort(order)
    if labels.dtype == bool or np.isin(labels, (0, 1)).all():
        return places % count
    # Dealt in a fixed turn, the last fold would get the largest amount of every round.
    turns = rng.permuted(np.tile(np.arange(count), (len(labels) // count + 1, 1)), axis=1)
    return turns.ravel()[places]
