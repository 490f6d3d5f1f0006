"""Features as the matrix in which distance is measured, and the checks on any set of features."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats, blocks
from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import THREADED_ROWS, Runner
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_kinds import (
    POOLED,
    CategoryFeature,
    CodedFeature,
    Feature,
    KnottedFeature,
    NumberFeature,
)
from fairctl.tables.columns.features import NONE_LEFT, Columns, Values, row_count

ONE_HOT_LEVELS = 64
Surprises = Counter[tuple[str, str]]
"""Rows with a value of a kind that training never saw, by column and kind."""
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
        cls, columns: Columns, notes: Notes, weights: Floats | None = None, runner: Runner | None = None
    ) -> "Encoding":
        def learned(name: str, values: Values) -> Feature | None:
            if isinstance(values, Categories):
                wide = np.count_nonzero(values.counts) > ONE_HOT_LEVELS
                return CodedFeature(column=name) if wide else CategoryFeature.learn(name, values, weights)
            return KnottedFeature.learn(name, values, weights)

        features = varying(columns, learned, notes, runner)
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


def varying(columns: Columns, learn: Callable[[str, Values], Any], notes: Notes, runner: Runner | None) -> list[Any]:
    """What `learn` makes of each column that varies. It gives None for a constant one."""
    each = runner.map if runner and row_count(columns) >= THREADED_ROWS else map
    learned = dict(zip(columns, each(lambda name: learn(name, columns[name]), columns), strict=True))
    for name in (name for name, feature in learned.items() if feature is None):
        notes.note(f"Column {quoted(name)} is constant, and is ignored.")
    features = [feature for feature in learned.values() if feature is not None]
    require(features, NONE_LEFT)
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
        # Training pooled rare levels too, so any batch has some.
        remark = notes.note if kind == POOLED else notes.warn
        remark(f"Column {quoted(column)}: {counted(rows, 'row')} with {kind}.")
