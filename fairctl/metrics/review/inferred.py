"""The means and rates of groups that are known only as probabilities.

Averaging with the probabilities as weights blends each group with the others, and so understates gaps. Regressing on
the probabilities undoes the blend. Both are weighted means, and only the regression's weights can be negative.
"""

import numpy as np

from fairctl.base.arrays import Bools, Floats, blocks
from fairctl.stats.intervals import Mean, Rate

FEWEST_ROWS = 30
"""A proxy is too weak for a group if it says less about it than this many known members would."""


class Blend:
    """Each group as a weighted mean over all rows."""

    def __init__(self, row_weights: Floats, counts: Floats | None = None) -> None:
        self.row_weights = row_weights
        """Rows by groups. A group's column sums to 1, or to 0 if it has no weight."""
        self._each = row_weights if counts is None else row_weights / np.sqrt(np.where(counts > 0, counts, 1))[:, None]
        covariances = self._each.T @ self._each
        spreads = np.sqrt(np.where(covariances.diagonal() > 0, covariances.diagonal(), np.inf))
        self.sizes = 1 / spreads**2
        """How many known members would tell as much about each group."""
        # What one group's estimate gains, another's loses. With this much more variance they can pass as independent.
        self._inflation = 1 - (covariances / np.outer(spreads, spreads)).min(axis=0, initial=0)

    def values(self, values: Floats | Bools) -> Floats:
        return np.asarray(values @ self.row_weights)

    def means(self, values: Floats, people: Floats) -> list[Mean]:
        centres, variances = self.values(values), np.zeros(len(self.sizes))
        for block in blocks(len(values), 1 << 16):
            variances += ((self._each[block] * (values[block, None] - centres)) ** 2).sum(axis=0)
        deviations = np.sqrt(variances * self.sizes)
        figures = zip(centres.tolist(), deviations.tolist(), (self.sizes / self._inflation).tolist(), strict=True)
        return [
            Mean(centre, deviation, 0.0, size, round(rows))
            for (centre, deviation, size), rows in zip(figures, people.tolist(), strict=True)
        ]

    def rates(self, hits: Bools, misses: Bools, people: Floats) -> list[Rate]:
        """Hits over hits and misses. Both are means over all rows, since the probabilities hold only for all rows."""
        sides = np.array([hits, misses], dtype=float)
        totals, squares = np.maximum(sides @ self.row_weights, 0), sides @ self._each**2
        rates = []
        for (hit, miss), (hit_squares, miss_squares), inflation, rows in zip(
            totals.T.tolist(), squares.T.tolist(), self._inflation.tolist(), people.tolist(), strict=True
        ):
            total = hit + miss
            size = total**2 / (hit_squares + miss_squares) if total else 0.0
            if hit and miss:
                size = min(size, hit * miss * total**2 / (hit_squares * miss**2 + miss_squares * hit**2))
            rates.append(Rate(hit, total, size / inflation, round(rows * min(total, 1))))
        return rates


class Unmixing:
    """The two estimates of each group, from rows by groups of probabilities."""

    def __init__(self, probabilities: Floats, weights: Floats | None = None, counts: Floats | None = None) -> None:
        """`weights` include `counts`, the people that each row stands for."""
        weighted = probabilities if weights is None else probabilities * weights[:, None]
        self.totals: Floats = weighted.sum(axis=0)
        self.people: Floats = probabilities.sum(axis=0) if counts is None else counts @ probabilities
        """Each group's expected members."""
        inverse, separable = _inverse(weighted.T @ probabilities)
        self.regression = Blend(weighted @ inverse, counts)
        self.weighted = Blend(weighted / np.where(self.totals > 0, self.totals, 1), counts)
        # A small group that the proxy does pick out is as good as a small known group.
        enough = np.minimum(FEWEST_ROWS, self.weighted.sizes / 2)
        self.estimable: Bools = separable & (self.regression.sizes >= enough)
        """Whether the probabilities tell each group from the others well enough for an estimate."""


def _inverse(gram: Floats) -> tuple[Floats, Bools]:
    """A generalised inverse, and the groups whose probabilities do not follow from the others'."""
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    kept = values > 1e-10
    basis = vectors[:, kept] / scale[:, None]
    return basis / values[kept] @ basis.T, np.abs(vectors[:, ~kept]).max(axis=1, initial=0) < 1e-6
