"""The means and rates of groups that are known only as probabilities.

Averaging with the probabilities as weights blends each group with the others, and so understates gaps. Regressing on
the probabilities undoes the blend. Both are weighted means, and only the regression's weights can be negative.
"""

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, tally
from fairctl.stats.counts import Counts, weighted_rate
from fairctl.stats.intervals import Mean, Rate

FEWEST_ROWS = 30
"""A proxy is too weak for a group if it says less about it than this many known members would."""
SMALL_SHARE = 0.05


class BlendedCounts(Counts):
    """One inferred group's estimated weight in each kind of row."""

    def __init__(self, weights: list[float], squares: list[float], people: float) -> None:
        self._weights, self._squares, self._expected = weights, squares, people

    def rate(self, hits: tuple[int, ...], misses: tuple[int, ...]) -> Rate:
        """Both sides are estimated over all rows, since the probabilities do not hold among rows with one outcome."""
        hit, missed = (max(0.0, sum(self._weights[kind] for kind in kinds)) for kinds in (hits, misses))
        if hit + missed <= 0:
            return Rate(0.0, 0.0, 0.0, 0)
        hit_squares, missed_squares = (sum(self._squares[kind] for kind in kinds) for kinds in (hits, misses))
        people = round(self._expected * min(1, (hit + missed) / sum(self._weights)))
        return weighted_rate(hit, missed, hit_squares, missed_squares, people)


class Blend:
    """Each group as a weighted mean over all rows."""

    def __init__(self, row_weights: Floats, totals: Floats, people: Floats, counts: Floats | None) -> None:
        self.row_weights = row_weights
        """Rows by groups. A group's column sums to 1, or to 0 if it has no weight."""
        self._totals, self._people = totals, people
        self._each = row_weights if counts is None else row_weights / np.sqrt(np.maximum(counts, 1e-300))[:, None]
        covariances = self._each.T @ self._each
        spreads = np.sqrt(np.where(covariances.diagonal() > 0, covariances.diagonal(), np.inf))
        self.sizes = 1 / spreads**2
        """How many known members would tell as much about each group."""
        # What one group's estimate gains, another's loses. With this much more variance they can pass as independent.
        self._inflation = 1 - (covariances / np.outer(spreads, spreads)).min(axis=0, initial=0)

    def values(self, values: Floats | Bools) -> Floats:
        return np.asarray(values @ self.row_weights)

    def mean(self, values: Floats, group: int) -> Mean:
        centre = float(values @ self.row_weights[:, group])
        deviation = float(np.linalg.norm(self._each[:, group] * (values - centre)) * np.sqrt(self.sizes[group]))
        return Mean(
            centre, deviation, 0.0, float(self.sizes[group] / self._inflation[group]), round(self._people[group])
        )

    def counts(self, kinds: Ints, count: int, group: int) -> Counts:
        total = self._totals[group]
        weights = total * tally(kinds, count, self.row_weights[:, group])
        squares = total**2 * self._inflation[group] * tally(kinds, count, self._each[:, group] ** 2)
        return BlendedCounts(weights.tolist(), squares.tolist(), float(self._people[group]))

    def rate(self, hits: Bools, group: int) -> Rate:
        return self.counts(hits.view(np.uint8), 2, group).rate((1,), (0,))


class Unmixing:
    """The two estimates of each group, from rows by groups of probabilities."""

    def __init__(self, probabilities: Floats, weights: Floats | None = None, counts: Floats | None = None) -> None:
        """`weights` include `counts`, the people that each row stands for."""
        weighted = probabilities.T if weights is None else probabilities.T * weights
        self.totals: Floats = weighted.sum(axis=1)
        self.people: Floats = probabilities.sum(axis=0) if counts is None else counts @ probabilities
        """Each group's expected members."""
        self.weighted = Blend(weighted.T / np.where(self.totals > 0, self.totals, 1), self.totals, self.people, counts)
        # A small group that the proxy does pick out is as good as a small known group.
        enough = np.minimum(FEWEST_ROWS, self.weighted.sizes / 2)
        small = (self.totals > 0) & (self.totals < SMALL_SHARE * self.totals.sum())
        while True:
            inverse, separable = _inverse(weighted @ probabilities)
            self.regression = Blend((inverse @ weighted).T, self.totals, self.people, counts)
            self.estimable: Bools = separable & (self.regression.sizes >= enough)
            """Whether the probabilities tell each group from the others well enough for an estimate."""
            if not (weak := np.flatnonzero(small & ~self.estimable)).size:
                break
            # The doubt about such a group would spread to all, so it is taken to be like those it is blended with.
            weakest = weak[(self.regression.sizes * separable)[weak].argmin()]
            small[weakest], kept = False, np.arange(len(small)) != weakest
            weighted, probabilities = weighted * kept[:, None], probabilities * kept
            probabilities /= np.maximum(probabilities.sum(axis=1, keepdims=True), 1e-300)


def _inverse(gram: Floats) -> tuple[Floats, Bools]:
    """A generalised inverse, and the groups whose probabilities do not follow from the others'."""
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    kept = values > 1e-10
    basis = vectors[:, kept] / scale[:, None]
    return basis / values[kept] @ basis.T, np.abs(vectors[:, ~kept]).max(axis=1, initial=0) < 1e-6
