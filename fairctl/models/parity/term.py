"""The squared Wasserstein distance from each cohort's scores to their barycenter, as a term of an objective.

Each cohort is cut into equal slices by rank. While the ranks hold, the distance is a sum of squares of slice means.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats, Ints, tally
from fairctl.models.engine.objective import Predictor
from fairctl.models.parity.cohorts import Cohorts

SLICES = 16
HALF_WEIGHT_ROWS = 200
"""A cohort of this size counts half as much as a large one, since its slices are partly noise."""


@dataclass(frozen=True)
class Slices:
    """Triples of a row, a slice, and the share of that slice that the row fills. A row can straddle slices."""

    rows: Ints
    slices: Ints
    shares: Floats

    @classmethod
    def of(cls, cohorts: Cohorts, order: Ints) -> "Slices":
        """`order` lists the rows by rising score. Slices are numbered through the cohorts that are compared."""
        codes, masses = cohorts.codes[order].ravel(), cohorts.masses[order].ravel()
        members = np.flatnonzero((masses > 0) & cohorts.shared.ravel()[codes])
        members = members[np.argsort(codes[members], kind="stable")]
        # Laid end to end, with each cohort SLICES long, the slices are the spans between whole numbers.
        ends = np.cumsum(masses[members] * (SLICES / cohorts.totals.ravel()[codes[members]]))
        edges = np.arange(1, cohorts.shared.sum() * SLICES)
        straddling = np.searchsorted(ends[:-1], edges)
        pieces = np.insert(np.arange(len(members)), straddling, straddling)
        rows = order[members // cohorts.masses.shape[1]][pieces]
        shares = np.diff(np.insert(ends, straddling, edges), prepend=0.0)
        return cls(rows, np.arange(len(pieces)) - pieces, shares)


class Departures:
    """How far each slice's mean is from the barycenter's, scaled so that the squares sum to the penalty."""

    def __init__(self, cohorts: Cohorts) -> None:
        strata = np.nonzero(cohorts.shared)[0]
        self._starts = np.flatnonzero(np.diff(strata, prepend=-1))
        self._strata = np.unique(strata, return_inverse=True)[1]
        totals, sizes = cohorts.totals[cohorts.shared], cohorts.sizes[cohorts.shared]
        of_stratum = self._over_stratum(totals)
        trust = sizes / (sizes + HALF_WEIGHT_ROWS)
        importance = of_stratum * trust / self._over_stratum(trust)
        self._shares = (totals / of_stratum)[:, None, None]
        self._roots = np.sqrt(importance / importance.sum() / SLICES)[:, None, None]
        self.count = len(strata) * SLICES

    def of(self, means: Floats) -> Floats:
        """`means` has a line for each slice."""
        cube = means.reshape(len(self._strata), SLICES, -1)
        return (self._roots * (cube - self._over_stratum(self._shares * cube))).reshape(means.shape)

    def pulled_back(self, departures: Floats) -> Floats:
        """The transpose of `of`."""
        cube = self._roots * departures.reshape(-1, SLICES, 1)
        return (cube - self._shares * self._over_stratum(cube)).ravel()

    def _over_stratum(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, self._starts)[self._strata])


def parity_of(scores: Floats, cohorts: Sequence[Cohorts], strengths: Sequence[float]) -> tuple[float, Floats]:
    """Σ μ·parity over the attributes, and its derivative by each row's score."""
    value, pull = 0.0, np.zeros(len(scores))
    for strength, cut, departures in _sliced(scores, cohorts, strengths):
        gaps = departures.of(tally(cut.slices, departures.count, cut.shares * scores[cut.rows]))
        value += strength * float(gaps @ gaps)
        by_slice = 2 * strength * departures.pulled_back(gaps)
        pull += np.bincount(cut.rows, cut.shares * by_slice[cut.slices], len(scores))
    return value, pull


@dataclass(frozen=True)
class Parity:
    """The penalty as a function of θ."""

    predictor: Predictor
    cohorts: Sequence[Cohorts]
    strengths: Sequence[float]

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        scores, slopes = self.predictor.scores(theta)
        value, pull = parity_of(scores, self.cohorts, self.strengths)
        return value, self.predictor.design.sums(pull * slopes)

    def curvature(self, theta: Floats) -> Floats:
        scores, slopes = self.predictor.scores(theta)
        total = np.zeros((len(theta), len(theta)))
        for strength, cut, departures in _sliced(scores, self.cohorts, self.strengths):
            sums = self.predictor.design.set_sums(cut.rows, cut.slices, cut.shares * slopes[cut.rows], departures.count)
            jacobian = departures.of(sums)
            total += 2 * strength * jacobian.T @ jacobian
        return total


def _sliced(
    scores: Floats, cohorts: Sequence[Cohorts], strengths: Sequence[float]
) -> Iterator[tuple[float, Slices, Departures]]:
    order = np.argsort(scores)
    for own, strength in zip(cohorts, strengths, strict=True):
        if strength and own.shared.any():
            yield strength, Slices.of(own, order), Departures(own)
