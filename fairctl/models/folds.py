"""Splitting rows for cross-validation."""

from collections.abc import Iterator

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import require


def held_shares(labels: Floats, counts: Floats | None, folds: int, seed: int) -> Iterator[Floats]:
    """For each fold, the share of each row's people that it holds back.

    People are dealt out, and not rows. In a table of counts, a whole row may be all the defaults of one kind of person.
    """
    people = np.ones(len(labels), np.int64) if counts is None else counts.astype(np.int64)
    by_label = np.bincount(np.unique(labels, return_inverse=True)[1], people)
    unusual = int(by_label.sum() - by_label.max())
    require(unusual >= folds, f"Only {unusual} rows lack the commonest label, too few for {folds} folds.")
    rng = np.random.default_rng(seed)
    firsts, others = _stratified(labels, folds, rng), np.maximum(people - 1, 0)
    for fold in range(folds):
        held = rng.binomial(others, 1 / (folds - fold))
        others -= held
        yield (held + (firsts == fold)) / np.maximum(people, 1)


def _stratified(labels: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. Each class is dealt out evenly, and so are small and large amounts."""
    order = np.lexsort([rng.random(len(labels)), labels])
    places = np.argsort(order)
    if np.isin(labels, (0, 1)).all():
        return places % count
    # Dealt in a fixed turn, the last fold would get the largest amount of every round.
    turns = rng.permuted(np.tile(np.arange(count), (len(labels) // count + 1, 1)), axis=1)
    return turns.ravel()[places]
