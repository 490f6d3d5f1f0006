"""Prediction consistency: whether decisions survive a change of the sensitive value."""

import math
from collections.abc import Callable, Mapping
from itertools import product

import numpy as np

from fairctl.auditing.groupings import attribute_sets
from fairctl.base.arrays import Bools, Floats, Ints, sample_rows
from fairctl.models.model import Model
from fairctl.stats.counts import Counts
from fairctl.stats.estimate import Estimate, undefined
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import JOIN
from fairctl.tables.table import name_key

MOST_SWAPS = 1000
MOST_SCORINGS = 2_000_000
BY_CONSTRUCTION = "1 by construction: the model does not read this attribute. That says nothing of proxies"

Donors = Mapping[str, Ints]
"""For each changed column, by its key, the rows from which the new values come."""
Finish = Callable[[Floats, Ints, Donors], Floats]


def prediction_consistency(
    model: Model,
    columns: Columns,
    groups: Mapping[str, Categories],
    weights: Floats,
    threshold: float,
    seed: int,
    finish: Finish | None = None,
) -> dict[str, Estimate]:
    """Per attribute and intersection. `finish` turns the model's scores into the final ones, as a transport does."""
    inputs = {name_key(name): values for name, values in columns.items() if name in model.columns}

    def decide(rows: Ints, donors: Donors) -> Bools:
        changed = {name: columns[name].take(donors.get(name_key(name), rows)) for name in model.columns}
        scores = model.scores(changed)
        return (finish(scores, rows, donors) if finish else scores) >= threshold

    def measure(parts: list[str]) -> Estimate:
        if not finish and not any(name_key(part) in inputs for part in parts):
            return Estimate(value=1.0, rows=len(weights), note=BY_CONSTRUCTION)
        typical = [_typical_rows(groups[part], inputs.get(name_key(part))) for part in parts]
        swaps = math.prod(len(rows) - 1 for rows in typical) if all(map(len, typical)) else 0
        if not 0 < swaps <= MOST_SWAPS:
            return undefined("too many combinations to swap" if swaps else "there is no other group to swap to")
        known = np.flatnonzero(np.all([groups[p].codes < len(t) for p, t in zip(parts, typical, strict=True)], axis=0))
        rows = known[sample_rows(len(known), MOST_SCORINGS // swaps, np.random.default_rng(seed))]
        own, survives = decide(rows, {}), np.ones(len(rows), dtype=bool)
        for steps in product(*(range(1, len(levels)) for levels in typical)):
            donors = {
                name_key(part): levels[(groups[part].codes[rows].astype(int) + step) % len(levels)]
                for part, levels, step in zip(parts, typical, steps, strict=True)
            }
            survives &= decide(rows, donors) == own
        estimate = Counts(survives.view(np.uint8), 2, weights[rows]).rate((1,), (0,)).estimate()
        estimate.sampled = len(rows) < len(known)
        return estimate

    return {JOIN.join(parts): measure(parts) for parts in attribute_sets(list(groups))}


def _typical_rows(groups: Categories, values: Floats | Categories | None) -> Ints:
    """One row for each known group. For a band of a number, the row with the median value."""
    order = np.lexsort([values if isinstance(values, np.ndarray) else groups.codes, groups.codes])
    counts = groups.counts
    return order[(np.cumsum(counts) - (counts + 1) // 2)[: groups.known]]
