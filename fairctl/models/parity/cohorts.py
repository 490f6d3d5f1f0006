"""Whose scores should be alike: the groups of one attribute, within each stratum."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, code_type, pick, rows_by_code, tally
from fairctl.base.errors import listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.distances import Subset
from fairctl.stats.distribution import Distribution
from fairctl.stats.intervals import critical_value
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.membership import InferredGroups

Groups: TypeAlias = Categories | InferredGroups
FEWEST_ROWS = 20
CLEAR = 2.0
"""A distance of this many times its mean under chance is unlikely to be chance."""
_MEAN_OF_HALF_NORMAL = 0.8


@dataclass(frozen=True)
class Distances:
    """For each group, in the scores' units."""

    w1: Floats
    chance: Floats
    """What `w1` would be on average, if the groups were alike."""
    deviation: float
    """The standard deviation of the scores that are compared, inside their strata."""

    @property
    def clear(self) -> Bools:
        return self.w1 > self._widest_by_chance

    @property
    def floor(self) -> Floats:
        """How close it is worth bringing each group. Among many, some are always further out than chance's mean."""
        return np.where(self.clear | (self._comparisons == 1), self.chance, self._widest_by_chance)

    @property
    def telling(self) -> Bools:
        """The groups that set the attribute's unfairness. A small group's noise must not hide a large group's gap."""
        return self.clear if self.clear.any() else np.ones(len(self.w1), dtype=bool)

    def kept_of(self, before: "Distances") -> float:
        """The share of the unfairness that is left, so measured that shrinking the scores earns nothing."""
        had, has = (own.w1[before.telling].max() / own.deviation for own in (before, self))
        return float(has / had) if had else 1.0

    @property
    def _comparisons(self) -> int:
        """Two groups mirror each other, and count as one comparison."""
        present = int(np.count_nonzero(self.chance))
        return present if present > 2 else 1

    @property
    def _widest_by_chance(self) -> Floats:
        return self.chance * (CLEAR * critical_value(self._comparisons) / critical_value())


@dataclass(frozen=True)
class Cohorts:
    """A cohort is one group's rows in one stratum. A row whose group is inferred is partly in several."""

    attribute: str
    names: list[str]
    groups: Ints
    """For each row, the groups that it has a part in: one column if groups are known, else one per group."""
    masses: Floats
    """Its weight in each of them. A row that is not compared has none."""
    strata: Ints
    counts: Floats | None = None
    """The people that each row stands for."""
    onlookers: Floats | None = None
    """The weight of rows that are in no cohort, and still count among the scores that `distances` are measured to."""

    @classmethod
    def of(cls, attribute: str, groups: Groups, weights: Floats, counts: Floats | None = None) -> Self:
        strata = np.zeros(len(weights), np.uint8)
        if isinstance(groups, Categories):
            known = groups.codes < groups.known
            codes, masses = np.where(known, groups.codes, 0)[:, None], (weights * known)[:, None]
            return cls(attribute, groups.names[: max(1, groups.known)], codes, masses, strata, counts)
        count = len(groups.groups)
        codes = np.broadcast_to(np.arange(count, dtype=code_type(count)), groups.probabilities.shape)
        return cls(attribute, groups.groups, codes, groups.probabilities * weights[:, None], strata, counts)

    def take(self, rows: Ints) -> Self:
        per_row = ("groups", "masses", "strata", "counts", "onlookers")
        return replace(self, **{name: pick(getattr(self, name), rows) for name in per_row})

    def among_all(self, weights: Floats) -> Self:
        """Measured against every row, as in an audit, and not only against those that are compared."""
        return replace(self, onlookers=np.maximum(weights - self.masses.sum(axis=1), 0))

    def within(self, strata: Ints) -> Self:
        """Compared only with rows of the same stratum."""
        crossed = self.strata.astype(np.int64) * (int(strata.max()) + 1) + strata
        return replace(self, strata=np.unique(crossed, return_inverse=True)[1])

    def under(self, constraint: str, deserving: Bools | None) -> Self:
        """`deserving` marks the rows whose true outcome is the favourable one."""
        if constraint == "parity":
            return self
        assert deserving is not None
        if constraint == "equal-opportunity":
            return self.scaled(deserving * 1.0)
        # Both error rates matter alike, however rare one outcome is.
        classes = deserving.view(np.uint8)
        totals = tally(classes, 2, self.masses.sum(axis=1))
        return self.scaled(1 / np.where(totals > 0, totals, 1)[classes]).within(classes)

    def scaled(self, factors: Floats) -> Self:
        onlookers = None if self.onlookers is None else self.onlookers * factors
        return replace(self, masses=self.masses * factors[:, None], onlookers=onlookers)

    def large_enough(self, notes: Notes) -> Self:
        """Without the groups that are too small to learn from. Two must be left to compare."""
        members = tally(self.groups.ravel(), len(self.names), ((self.masses > 0) * self._people[:, None]).ravel())
        small = members < FEWEST_ROWS
        kept = replace(self, masses=self.masses * ~small[self.groups])
        require(
            (~small).sum() > 1,
            f"{quoted(self.attribute)} has fewer than two groups with {FEWEST_ROWS} rows or more to compare. "
            "Use more rows, or merge small groups.",
        )
        require(kept.shared.any(), f"No stratum of --within holds two groups of {quoted(self.attribute)}.")
        if names := [name for name, count in zip(self.names, members, strict=True) if 0 < count < FEWEST_ROWS]:
            notes.warn(
                f"Groups of {quoted(self.attribute)} with under {FEWEST_ROWS} rows are too small to fit for, "
                f"so their gaps may stay: {listed(names)}."
            )
        return kept

    @cached_property
    def codes(self) -> Ints:
        """Each mass's cohort, numbered by stratum and then by group."""
        return (self.strata[:, None].astype(np.int64) * len(self.names) + self.groups).astype(code_type(self._count))

    @cached_property
    def totals(self) -> Floats:
        """Strata by groups."""
        return self._summed(self.masses)

    @cached_property
    def sizes(self) -> Floats:
        """Strata by groups: how many people of equal weight would be as informative."""
        return self.totals**2 / np.maximum(self._summed(self.masses**2 / self._people[:, None]), 1e-300)

    @cached_property
    def shared(self) -> Bools:
        """Strata by groups: the cohorts that have another in their stratum to be compared with."""
        present = self.totals > 0
        return present & (present.sum(axis=1, keepdims=True) > 1)

    def distances(self, scores: Floats) -> Distances:
        """Each group's `w1` to everyone in its stratum, averaged over the strata by its own weight."""
        w1, spreads = np.zeros(self.totals.shape), np.zeros((len(self.totals), 1))
        squares = weight = 0.0
        for stratum, (rows, members) in self._members.items():
            whole = Distribution.of(scores[rows], self._everyone[rows])
            places = whole.places_of(scores[rows])
            squares, weight = squares + whole.weight * whole.deviation**2, weight + whole.weight
            inner = whole.ranks[1:-1]
            spreads[stratum] = np.diff(whole.values) @ np.sqrt(inner * np.maximum(1 - inner, 0))
            for group, (own, masses) in members.items():
                w1[stratum, group] = Subset(whole, places[own], masses).w1()
        shares = self.totals / np.maximum(self.totals.sum(axis=0), 1e-300)
        chance = _MEAN_OF_HALF_NORMAL * spreads * self._rank_errors
        deviation = float(np.sqrt(squares / (weight or 1.0)))
        return Distances((shares * w1).sum(axis=0), (shares * chance).sum(axis=0), deviation or 1.0)

    @property
    def _count(self) -> int:
        return (int(self.strata.max()) + 1) * len(self.names)

    @property
    def _people(self) -> Floats:
        return np.ones(len(self.masses)) if self.counts is None else np.where(self.counts > 0, self.counts, 1)

    @cached_property
    def _everyone(self) -> Floats:
        return np.asarray(self.masses.sum(axis=1) + (0 if self.onlookers is None else self.onlookers))

    def _summed(self, values: Floats) -> Floats:
        return np.asarray(tally(self.codes.ravel(), self._count, values.ravel()).reshape(-1, len(self.names)))

    @cached_property
    def _members(self) -> dict[int, tuple[Ints, dict[int, tuple[Ints, Floats]]]]:
        """Each stratum's rows, and for each of its groups, the positions among them and their masses."""
        found: dict[int, tuple[Ints, dict[int, tuple[Ints, Floats]]]] = {}
        for stratum, rows in enumerate(rows_by_code(self.strata, len(self.totals))):
            if self.shared[stratum].any():
                rows = rows[self._everyone[rows] > 0]
                masses = self.masses[rows]
                own, column = np.nonzero(masses)
                by_group = enumerate(rows_by_code(self.groups[rows][own, column], len(self.names)))
                found[stratum] = rows, {g: (own[at], masses[own[at], column[at]]) for g, at in by_group if len(at)}
        return found

    @cached_property
    def _rank_errors(self) -> Floats:
        """The standard error of a cohort's mean less its stratum's, for values of variance 1."""
        everyone = self.masses.sum(axis=1) / np.maximum(self.totals.sum(axis=1), 1e-300)[self.strata]
        own = self.masses / np.maximum(self.totals.ravel(), 1e-300)[self.codes]
        of_stratum = tally(self.strata, len(self.totals), everyone**2 / self._people)[:, None]
        variances = self._summed(own * (own - 2 * everyone[:, None]) / self._people[:, None]) + of_stratum
        return np.asarray(np.sqrt(np.maximum(variances, 0)) * self.shared)
