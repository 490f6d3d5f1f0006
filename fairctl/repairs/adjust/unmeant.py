"""What `--features all` cannot have meant: a protected trait, or the score or its outcome by another name."""

from collections.abc import Iterator

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.paired.accuracy import mass_below
from fairctl.metrics.scored import Scored
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Columns, Values
from fairctl.tables.columns.lookalikes import glance, keys_of, outcomes_among, sounds_protected

SAME_ORDER = 0.999


def unmeant_features(columns: Columns, scored: Scored) -> Iterator[tuple[str, str]]:
    """Each such column, with the reason."""
    rows = glance(len(scored.scores))
    scores, labels = scored.scores[rows], scored.labels
    if labels is not None:
        yield from outcomes_among(columns, labels, scored.labelled)
    for name, values in columns.items():
        own = values.take(rows)
        if sounds_protected(name):
            yield name, "its name is that of a protected trait. If it is not one, list it in --features"
        elif not isinstance(own, Categories) and _ranks_alike(own, scores):
            yield name, "it ranks the rows as the score does, so it looks like another form of the score"
        elif labels is None and _is_predicted(own, scores):
            yield name, "the score is its probability, so it looks like the outcome. Name it with --label"


def _is_predicted(values: Values, scores: Floats) -> bool:
    """Whether the column has two values, and the scores are about the chances of one of them."""
    keys = keys_of(values)
    # Those who were declined have no outcome.
    known = keys < (values.known if isinstance(values, Categories) else np.inf)
    keys, scores = keys[known], scores[known]
    if len(distinct := np.unique(keys)) != 2 or scores.min() < 0 or scores.max() > 1:
        return False
    centred = scores - scores.mean()
    return any(
        abs(hits.mean() - scores.mean()) < 0.25 * min(hits.mean(), 1 - hits.mean())
        and abs(centred @ (hits - scores)) < 0.3 * (centred @ centred)
        for hits in (keys == value for value in distinct)
    )


def _ranks_alike(values: Floats, scores: Floats) -> bool:
    if np.isnan(values).any() or not np.ptp(values) or not np.ptp(scores):
        return False
    first, second = (mass_below(own, np.ones(len(own))) - len(own) / 2 for own in (values, scores))
    return bool(abs(first @ second) > SAME_ORDER * np.linalg.norm(first) * np.linalg.norm(second))
