"""Proxies: how well the features give a sensitive attribute away."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, sample_rows
from fairctl.metrics.ranking import auc_of
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import auc_bounds
from fairctl.stats.order import sorting_order

MOST_PEOPLE = 20_000
MOST_GROUPS = 8
STRONGEST = 5
PRIOR_PEOPLE = 5


@dataclass(frozen=True)
class Halves:
    """People drawn to fit on, and others to score. Each is given by their row."""

    fitting: Ints
    scoring: Ints
    people: Floats
    """In each row of the table."""
    weights: Floats
    """Of one person in each row. They average 1."""

    @classmethod
    def drawn(cls, matrix: Floats, codes: Ints, people: Floats, weights: Floats, seed: int) -> "Halves":
        rng = np.random.default_rng(seed)
        each = weights / np.maximum(people, 1)
        each /= np.average(each, weights=people)
        # Lining the rows up by what they hold makes the draw independent of their order in the file.
        direction = rng.normal(size=matrix.shape[1])
        order = sorting_order(matrix @ direction + codes * rng.normal() + each * rng.normal())
        ends = np.cumsum(people[order])
        chosen = rng.permutation(sample_rows(round(ends[-1]), MOST_PEOPLE, rng))
        rows = order[np.searchsorted(ends, chosen, side="right")]
        return cls(rows[::2], rows[1::2], people, each)

    def leanings(self, levels: Ints, members: Bools) -> tuple[Floats, Floats]:
        """For each half, how far others of the same level lean toward a group. Rare levels lean less.

        The others are all who are not scored, whether or not they were drawn.
        """
        learning = self.weights * (self.people - np.bincount(self.scoring, minlength=len(levels)))
        excess = members - np.average(members, weights=learning)
        totals, sizes = np.bincount(levels, learning * excess), np.bincount(levels, learning) + PRIOR_PEOPLE
        fitted, own = levels[self.fitting], self.weights[self.fitting]
        without_own = (totals[fitted] - own * excess[self.fitting]) / (sizes[fitted] - own)
        return without_own, (totals / sizes)[levels[self.scoring]]


def proxies(
    matrix: Floats, spans: dict[str, slice], codes: Ints, people: Floats, weights: Floats, seed: int, *, coded: int = 0
) -> tuple[Estimate, dict[str, Estimate]]:
    """The AUC of all features together, and of the strongest single ones. A row of no `people` takes no part.

    A linear discriminant for each of the largest groups against the rest is fitted on half of the people and
    scored on the other half. The last `coded` columns hold a category's codes.
    """
    too_few = undefined("fewer than two groups have enough rows")
    if not spans or not people.any():
        return too_few, {}
    halves = Halves.drawn(matrix, codes, people, weights, seed)
    count = int(codes.max()) + 1
    sizes = np.minimum(*(np.bincount(codes[half], minlength=count) for half in (halves.fitting, halves.scoring)))
    groups = [group for group in np.argsort(-sizes, kind="stable")[:MOST_GROUPS] if sizes[group] >= 2]
    if len(groups) < 2:
        return too_few, {}
    inputs, held, columns = _inputs(matrix, spans, coded, halves, [codes == group for group in groups])
    inputs -= np.average(inputs, axis=0, weights=halves.weights[halves.fitting])
    weighted = inputs.T * halves.weights[halves.fitting]
    gram, moments = weighted @ inputs, weighted @ (codes[halves.fitting, None] == groups)
    members = [codes[halves.scoring] == group for group in groups]
    sampled = people.sum() > MOST_PEOPLE

    def strength(span: Ints) -> Estimate:
        own = gram[np.ix_(span, span)]
        coefficients = np.linalg.solve(own + np.diag(1e-3 * np.diag(own) + 1e-9), moments[span])
        # Rounding keeps equal rows tied, whatever order the product sums them in.
        scores = np.round(held[:, span] @ coefficients, 10)
        value, low, high = _mean_auc(scores.T, members, halves.weights[halves.scoring])
        return Estimate(value=value, low=low, high=high, rows=len(held), sampled=bool(sampled))

    each = sorted(((name, strength(span)) for name, span in columns.items()), key=lambda entry: -(entry[1].value or 0))
    return strength(np.concatenate(list(columns.values()))), dict(each[:STRONGEST])


def _inputs(
    matrix: Floats, spans: dict[str, slice], coded: int, halves: Halves, members: list[Bools]
) -> tuple[Floats, Floats, dict[str, Ints]]:
    """Each half's inputs, and each feature's columns in them. Codes enter as their level's mix of groups."""
    plain = matrix.shape[1] - coded
    parts, columns = [(matrix[halves.fitting, :plain], matrix[halves.scoring, :plain])], {}
    for name, span in spans.items():
        if span.start < plain:
            columns[name] = np.arange(span.start, span.stop)
        else:
            columns[name] = plain + len(parts) - 1 + np.arange(len(members))
            levels = matrix[:, span.start].astype(np.intp)
            parts += [halves.leanings(levels, own) for own in members]
    fitting, scoring = map(np.column_stack, zip(*parts, strict=True))
    return fitting, scoring, columns


def _mean_auc(scores: Floats, members: list[Bools], weights: Floats) -> list[float]:
    """The groups' AUCs and their bounds, averaged by the groups' weights."""
    found, alike = [], not np.ptp(weights)
    for score, own in zip(scores, members, strict=True):
        area = auc_of(score, own, None if alike else weights)
        sizes = (side.sum() ** 2 / (side @ side) for side in (weights[own], weights[~own]))
        found.append((area, *auc_bounds(area, *sizes)))
    return np.average(found, axis=0, weights=[weights[own].sum() for own in members]).tolist()
