"""Three parts of the rows: one to fit candidates on, one to choose by, and one that plays no part in either."""

from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.errors import require
from fairctl.repairs.adjust.population import Population
from fairctl.tables.columns.categories import Categories

FEWEST_ROWS = 200
MOST_JUDGED = 100_000
"""More rows than this narrow no interval enough to matter."""
MOST_PEOPLE = 20_000_000


@dataclass(frozen=True)
class Parts:
    fitting: Population
    choosing: Population
    confirming: Population | None


def split(population: Population, seed: int, *, confirming: bool) -> Parts:
    """A half and two quarters or, with no part for `confirming`, two thirds and a third."""
    count = len(population)
    require(count >= FEWEST_ROWS, f"A search needs {FEWEST_ROWS} rows or more, and there are {count}.")
    # Rows of like group, class and score are dealt out at random, one to each hand. The given model then looks the
    # same in every part, so a pick is seldom undone by the luck of the split.
    keys = [groups.codes for groups in population.groups.values() if isinstance(groups, Categories)]
    keys += [] if population.scored.classes is None else [population.scored.classes.view(np.uint8)]
    rng, size = np.random.default_rng(seed), max(3 + confirming, count // MOST_JUDGED)
    order = np.lexsort([rng.random(count), population.scores, *keys])
    hands = rng.random((count // size + 1, size)).argsort(axis=1).ravel()[np.argsort(order)]
    fitting, choosing = (population.take(np.flatnonzero(rows)) for rows in (hands > confirming, hands == 0))
    return Parts(fitting, choosing, population.take(np.flatnonzero(hands == 1)) if confirming else None)


def one_row_each(population: Population) -> Population:
    """With --count, a row for each person, so that a row's people can go to different parts."""
    counts = population.scored.counts
    if counts is None:
        return population
    require(counts.sum() <= MOST_PEOPLE, f"A search takes at most {MOST_PEOPLE:,} people. Use --weight for --count.")
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.int64))
    people = population.portions(rows, np.ones(len(rows)))
    scored = replace(people.scored, weights=None if (people.weights == 1).all() else people.weights, counts=None)
    return replace(people, scored=scored, cohorts=[replace(own, counts=None) for own in people.cohorts])
