"""What is learned of one feature column, so that new rows are read and scaled as the first were."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from fairctl.base.arrays import Floats, Ints, tally
from fairctl.base.errors import require
from fairctl.tables.columns.categories import Categories, categories
from fairctl.tables.columns.features import Values
from fairctl.tables.columns.groups import group_label
from fairctl.tables.columns.knots import LEAST_STEP, MOST_KNOTS, distinct_values, knots_of, median_of, positions
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table

MOST_LEVELS = 100
POOLED = "a rare or new level, scored as 'other'"


@dataclass(frozen=True, kw_only=True)
class _Number:
    column: str
    low: float
    high: float
    median: float
    indicator: bool
    """Whether training saw missing values. If not, one counts as the median."""

    @property
    def labels(self) -> list[str]:
        return [self.column, f"{self.column} is missing"] if self.indicator else [self.column]

    def scaled(self, values: Floats) -> Floats:
        raise NotImplementedError

    def encode(self, values: Floats) -> Floats:
        """One line per row."""
        missing = np.isnan(values)
        scaled = self.scaled(np.where(missing, self.median, values) if missing.any() else values)
        return np.column_stack([scaled, missing]) if self.indicator else scaled[:, None]

    def read(self, table: Table) -> Values:
        return numbers(table, self.column, allow_missing=True)

    def surprises(self, values: Floats) -> dict[str, int]:
        reach = 10 * (self.high - self.low)
        least, most = self.low - reach, self.high + reach
        if least <= values.min() and values.max() <= most:
            return {}
        return {
            "a missing value, scored as the median": 0 if self.indicator else int(np.isnan(values).sum()),
            "a value far outside the training range. Check its units": int(((values < least) | (values > most)).sum()),
        }


@dataclass(frozen=True, kw_only=True)
class NumberFeature(_Number):
    """A number, scaled so that training ran from 0 to 1."""

    kind: Literal["number"] = "number"

    def __post_init__(self) -> None:
        require(self.low <= self.median <= self.high, "a feature's median must lie within its range")

    @classmethod
    def learn(cls, name: str, values: Floats) -> Self | None:
        known = np.sort(values)
        known = known[: np.searchsorted(known, np.nan)]
        indicator = len(known) < len(values)
        if not len(known) or (known[0] == known[-1] and not indicator):
            return None
        median = float(known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2
        return cls(column=name, low=float(known[0]), high=float(known[-1]), median=median, indicator=indicator)

    def scaled(self, values: Floats) -> Floats:
        return (values - self.low) / ((self.high - self.low) or np.inf)


@dataclass(frozen=True, kw_only=True)
class KnottedFeature(_Number):
    """A number as its position along its knots, from 0 to 1. Outliers and a change of scale barely move it."""

    kind: Literal["knotted"] = "knotted"
    knots: list[float]

    def __post_init__(self) -> None:
        steps = (b - a for a, b in pairwise(self.knots))
        require(self.knots and all(LEAST_STEP <= step < 1e300 for step in steps), "a feature's knots must rise")
        require(len(self.knots) > 1 or self.indicator, "a feature needs two knots")

    @classmethod
    def learn(cls, name: str, values: Floats, weights: Floats | None, most: int = MOST_KNOTS) -> Self | None:
        distinct, masses = distinct_values(values, weights)
        low, high = values.min(), values.max()
        if indicator := bool(np.isnan(low)):
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        knots = knots_of(distinct, masses, most).tolist()
        if len(knots) + indicator < 2:
            return None
        return cls(
            column=name,
            knots=knots,
            low=float(low),
            high=float(high),
            median=median_of(distinct, masses),
            indicator=indicator,
        )

    def scaled(self, values: Floats) -> Floats:
        return positions(values, np.array(self.knots)) / max(1, len(self.knots) - 1)


@dataclass(frozen=True, kw_only=True)
class CategoryFeature:
    kind: Literal["category"] = "category"
    column: str
    levels: list[str]
    pooled: bool
    """Whether a last column holds the rare levels."""

    def __post_init__(self) -> None:
        require(len(self.levels) >= 2, "a category needs two levels")

    @classmethod
    def learn(cls, name: str, values: Categories, weights: Floats | None, most: int = MOST_LEVELS) -> Self | None:
        masses = tally(values.codes, len(values.names), weights)
        present = np.flatnonzero(masses)
        kept = np.sort(present[np.argsort(-masses[present], kind="stable")][:most])
        levels = [values.names[level] for level in kept]
        return cls(column=name, levels=levels, pooled=len(present) > len(kept)) if len(kept) > 1 else None

    @cached_property
    def labels(self) -> list[str]:
        names = [*map(group_label, self.levels), *["(other)"] * self.pooled]
        return [f"{self.column} = {name}" for name in (names[1:] if len(names) == 2 else names)]

    def patterns(self) -> Floats:
        """The encoding of each level, and last that of any other level."""
        if len(self.labels) == 1:
            return np.array([[0.0], [1.0], [0.5]])
        return np.eye(len(self.levels) + 1, len(self.labels))

    def places(self, values: Categories) -> Ints:
        return values.positions_in(self.levels)[values.codes]

    def read(self, table: Table) -> Values:
        return categories(table, self.column)

    def surprises(self, values: Categories) -> dict[str, int]:
        kind = POOLED if self.pooled else "a level unseen in training, scored as 'other'"
        unknown = values.positions_in(self.levels) == len(self.levels)
        return {kind: int(values.counts[unknown].sum()) if unknown.any() else 0}


@dataclass(frozen=True, kw_only=True)
class CodedFeature:
    """A category of many levels, as one column of codes. Distance asks only whether two codes are equal."""

    kind: Literal["coded"] = "coded"
    column: str

    @property
    def labels(self) -> list[str]:
        return [self.column]


Feature = NumberFeature | KnottedFeature | CategoryFeature | CodedFeature
