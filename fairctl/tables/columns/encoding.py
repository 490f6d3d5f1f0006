"""Features as numbers: what is learned of each column, and the matrix in which distance is measured."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats, Ints, blocks, tally
from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.tables.columns.categories import Categories, categories
from fairctl.tables.columns.features import Columns, Values, row_count
from fairctl.tables.columns.groups import group_label
from fairctl.tables.columns.knots import LEAST_STEP, MOST_KNOTS, distinct_values, knots_of, median_of, positions
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table

MOST_LEVELS = 100
ONE_HOT_LEVELS = 64
Surprises = Counter[tuple[str, str]]
"""Rows with a value of a kind that training never saw, by column and kind."""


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
        kind = "a rare or new level" if self.pooled else "a level unseen in training"
        unknown = values.positions_in(self.levels) == len(self.levels)
        return {f"{kind}, scored as 'other'": int(values.counts[unknown].sum()) if unknown.any() else 0}


@dataclass(frozen=True, kw_only=True)
class CodedFeature:
    """A category of many levels, as one column of codes. Distance asks only whether two codes are equal."""

    kind: Literal["coded"] = "coded"
    column: str

    @property
    def labels(self) -> list[str]:
        return [self.column]


Feature = NumberFeature | KnottedFeature | CategoryFeature | CodedFeature
_KINDS: dict[str, Any] = {kind.kind: kind for kind in (NumberFeature, KnottedFeature, CategoryFeature, CodedFeature)}


@dataclass(frozen=True)
class Encoding:
    """The coordinates that say who is similar: a column for each number, and for each level of a category."""

    features: list[Feature]

    def __post_init__(self) -> None:
        last = self.features[len(self.features) - self.coded :]
        require(all(isinstance(feature, CodedFeature) for feature in last), "coded features must come last")

    @classmethod
    def learn(
        cls, columns: Columns, notes: Notes, weights: Floats | None = None, *, min_max: bool = False
    ) -> "Encoding":
        def learned(name: str, values: Values) -> Feature | None:
            if isinstance(values, Categories):
                wide = not min_max and np.count_nonzero(values.counts) > ONE_HOT_LEVELS
                return CodedFeature(column=name) if wide else CategoryFeature.learn(name, values, weights)
            return NumberFeature.learn(name, values) if min_max else KnottedFeature.learn(name, values, weights)

        features = varying({name: learned(name, values) for name, values in columns.items()}, notes)
        encoding = cls(sorted(features, key=lambda feature: isinstance(feature, CodedFeature)))
        require_width(encoding.width)
        return encoding

    @classmethod
    def from_content(cls, content: Mapping[str, Any]) -> "Encoding":
        return cls([_KINDS[saved["kind"]](**saved) for saved in content["features"]])

    @property
    def columns(self) -> list[str]:
        return [feature.column for feature in self.features]

    @property
    def labels(self) -> list[str]:
        return [label for feature in self.features for label in feature.labels]

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def coded(self) -> int:
        """How many of the last columns hold codes."""
        return sum(isinstance(feature, CodedFeature) for feature in self.features)

    def spans(self) -> dict[str, slice]:
        """The matrix columns of each feature."""
        ends = np.cumsum([len(feature.labels) for feature in self.features]).tolist()
        return {f.column: slice(end - len(f.labels), end) for f, end in zip(self.features, ends, strict=True)}

    def matrix(self, columns: Columns, runner: Runner) -> Floats:
        rows, spans = row_count(columns), self.spans().values()
        require_values(rows, self.width)
        matrix = np.empty((rows, self.width))
        encoders = [_encoder(feature, columns[feature.column]) for feature in self.features]

        def fill(block: slice) -> None:
            for encoder, span in zip(encoders, spans, strict=True):
                matrix[block, span] = encoder(block)

        list(runner.map(fill, blocks(rows, 8192)))
        return matrix


def _encoder(feature: Feature, values: Any) -> Callable[[slice], np.ndarray]:
    if isinstance(feature, CodedFeature):
        return lambda block: values.codes[block, None]
    if isinstance(feature, CategoryFeature):
        patterns, places = feature.patterns(), feature.places(values)
        return lambda block: patterns[places[block]]
    return lambda block: feature.encode(values[block])


def varying(learned: Mapping[str, Any], notes: Notes) -> list[Any]:
    """The features that were learned. A constant column gives None."""
    for name in (name for name, feature in learned.items() if feature is None):
        notes.note(f"Column {quoted(name)} is constant, and is ignored.")
    features = [feature for feature in learned.values() if feature is not None]
    require(features, "No feature is left: every column is constant, sensitive, ignored or an identifier.")
    return features


def require_width(width: int, limit: int = limits.ENCODED_COLUMNS) -> None:
    require(
        width <= limit,
        f"The features encode to {width:,} columns, and the limit is {limit:,}. "
        "Choose fewer with --features or --ignore.",
    )


def require_values(rows: int, width: int) -> None:
    require(
        rows * width <= limits.ENCODED_VALUES,
        f"{rows:,} rows by {width:,} encoded columns is over the limit of "
        f"{limits.ENCODED_VALUES:,} values. Use a sample of the rows, or fewer features.",
    )


def warn_of_surprises(surprises: Sequence[Surprises], notes: Notes) -> None:
    for (column, kind), rows in sum(surprises, Counter()).items():
        notes.warn(f"Column {quoted(column)}: {counted(rows, 'row')} with {kind}.")
