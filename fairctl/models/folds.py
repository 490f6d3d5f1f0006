"""Splitting rows for cross-validation."""

import numpy as np

from fairctl.base.arrays import Bools
from fairctl.base.errors import require


def stratified_folds(classes: Bools, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Each class is dealt out evenly."""
    smaller = int(min(classes.sum(), (~classes).sum()))
    require(smaller >= count, f"The rarer class has {smaller} rows, too few for {count} folds.")
    order = np.lexsort([np.random.default_rng(seed).random(len(classes)), classes])
    return np.argsort(order) % count
