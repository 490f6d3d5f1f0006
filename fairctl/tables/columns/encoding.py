"""Features as a matrix: numbers min-max scaled, categories one-hot."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats, Ints, blocks
from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.tables.columns.categories import Categories, categories
from fairctl.tables.columns.features import Columns, Values
from fairctl.tables.columns.groups import group_label
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table

MOST_LEVELS = 100


@dataclass(frozen=True)
class NumberFeature:
    kind: Literal["number"]
    column: str
    low: float
    high: float
    median: float
    indicator: bool
    """Whether a second column marks the missing values."""

    def __post_init__(self) -> None:
        require(self.low <= self.median <= self.high, "a feature's median must lie within its range")

    @property
    def labels(self) -> list[str]:
        return [self.column, f"{self.column} is missing"] if self.indicator else [self.column]

    def encode(self, values: Floats) -> Floats:
        """One row per encoded column."""
        missing = np.isnan(values)
        scaled = (np.where(missing, self.median, values) - self.low) / ((self.high - self.low) or np.inf)
        return np.stack([scaled, missing]) if self.indicator else scaled[None]


@dataclass(frozen=True)
class CategoryFeature:
    kind: Literal["category"]
    column: str
    levels: list[str]
    pooled: bool
    """Whether a last column holds the rare levels."""

    def __post_init__(self) -> None:
        require(len(self.levels) >= 2, "a category needs two levels")

    @property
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


Feature = NumberFeature | CategoryFeature


@dataclass(frozen=True)
class Encoding:
    features: list[Feature]

    @classmethod
    def learn(cls, columns: Columns, notes: Notes) -> "Encoding":
        features = []
        for name, values in columns.items():
            if feature := _learn_feature(name, values):
                features.append(feature)
            else:
                notes.note(f"Column {quoted(name)} is constant, and is ignored.")
        encoding = cls(features)
        require(features, "No feature is left: every column is constant, sensitive, ignored or an identifier.")
        require(
            encoding.width <= limits.ENCODED_COLUMNS,
            f"The features encode to {encoding.width:,} columns, and the limit is "
            f"{limits.ENCODED_COLUMNS:,}. Choose fewer with --features or --ignore.",
        )
        return encoding

    @property
    def columns(self) -> list[str]:
        return [feature.column for feature in self.features]

    @property
    def labels(self) -> list[str]:
        return [label for feature in self.features for label in feature.labels]

    @property
    def width(self) -> int:
        return len(self.labels)

    def spans(self) -> dict[str, slice]:
        """The matrix columns of each feature."""
        ends = np.cumsum([len(feature.labels) for feature in self.features]).tolist()
        return {f.column: slice(end - len(f.labels), end) for f, end in zip(self.features, ends, strict=True)}

    def without(self, names: Iterable[str]) -> "Encoding":
        barred = set(names)
        return Encoding([feature for feature in self.features if feature.column not in barred])

    def read(self, table: Table) -> Columns:
        return {
            feature.column: categories(table, feature.column)
            if isinstance(feature, CategoryFeature)
            else numbers(table, feature.column, allow_missing=True)
            for feature in self.features
        }

    def matrix(self, columns: Columns, runner: Runner) -> Floats:
        prepared = [self._prepared(feature, columns[feature.column]) for feature in self.features]
        rows, spans = len(prepared[0]), self.spans()
        require(
            rows * self.width <= limits.ENCODED_VALUES,
            f"{rows:,} rows by {self.width:,} encoded columns is over the limit of "
            f"{limits.ENCODED_VALUES:,} values. Use a sample of the rows, or fewer features.",
        )
        matrix = np.empty((rows, self.width))
        patterns = {f.column: f.patterns() for f in self.features if isinstance(f, CategoryFeature)}

        def fill(block: slice) -> None:
            for feature, values in zip(self.features, prepared, strict=True):
                matrix[block, spans[feature.column]] = (
                    feature.encode(values[block]).T
                    if isinstance(feature, NumberFeature)
                    else patterns[feature.column][values[block]]
                )

        list(runner.map(fill, blocks(rows, 8192)))
        return matrix

    def logits(self, columns: Columns, coefficients: Floats) -> Floats:
        """Intercept plus matrix times coefficients, with no matrix: a row's sum never depends on its batch."""
        total = coefficients[0]
        for feature, span in zip(self.features, self.spans().values(), strict=True):
            own, values = coefficients[1:][span], self._prepared(feature, columns[feature.column])
            if isinstance(feature, CategoryFeature):
                total = total + (feature.patterns() @ own)[values]
            else:
                for coefficient, encoded in zip(own, feature.encode(values), strict=True):
                    total = total + coefficient * encoded
        return np.asarray(total)

    def surprises(self, columns: Columns) -> Counter[tuple[str, str]]:
        """Per column, the rows with a value of a kind that training never saw."""
        found: Counter[tuple[str, str]] = Counter()
        for feature in self.features:
            values = self._prepared(feature, columns[feature.column])
            if isinstance(feature, CategoryFeature):
                kind = "a rare or new level" if feature.pooled else "a level unseen in training"
                found[feature.column, f"{kind}, scored as 'other'"] = int((values == len(feature.levels)).sum())
                continue
            if not feature.indicator:
                found[feature.column, "a missing value, scored as the median"] = int(np.isnan(values).sum())
            reach = 10 * (feature.high - feature.low)
            far = (values < feature.low - reach) | (values > feature.high + reach)
            found[feature.column, "a value far outside the training range. Check its units"] = int(far.sum())
        return +found

    @staticmethod
    def _prepared(feature: Feature, values: Values) -> np.ndarray:
        if isinstance(values, Categories):
            assert isinstance(feature, CategoryFeature)
            return feature.places(values)
        return values


def warn_of_surprises(surprises: Sequence[Counter[tuple[str, str]]], notes: Notes) -> None:
    for (column, kind), rows in sum(surprises, Counter()).items():
        notes.warn(f"Column {quoted(column)}: {counted(rows, 'row')} with {kind}.")


def _learn_feature(name: str, values: Values) -> Feature | None:
    if isinstance(values, Categories):
        counts = values.counts
        present = np.flatnonzero(counts)
        kept = np.sort(present[np.argsort(-counts[present], kind="stable")][:MOST_LEVELS])
        levels = [values.names[level] for level in kept]
        return CategoryFeature("category", name, levels, len(present) > len(kept)) if len(kept) > 1 else None
    known = np.sort(values)
    known = known[: np.searchsorted(known, np.nan)]
    indicator = len(known) < len(values)
    if not len(known) or (known[0] == known[-1] and not indicator):
        return None
    median = (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2
    return NumberFeature("number", name, float(known[0]), float(known[-1]), float(median), indicator)
