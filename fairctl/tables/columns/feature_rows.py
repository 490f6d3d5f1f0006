"""Rows as a model sees them: parsed features, weights and, for training, classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick
from fairctl.base.errors import listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.encoding import Encoding, Inputs, warn_of_surprises
from fairctl.tables.columns.features import Columns, read_features, take_rows
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.columns.numbers import weights as read_weights
from fairctl.tables.settings import FeatureSettings
from fairctl.tables.table import Table

ALL_FEATURES = "all"


@dataclass
class FeatureRows:
    columns: Columns
    weights: Floats
    classes: Bools | None = None

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints) -> "FeatureRows":
        return replace(
            self, columns=take_rows(self.columns, rows), weights=self.weights[rows], classes=pick(self.classes, rows)
        )

    def with_weight(self) -> "FeatureRows":
        """Rows of weight 0 take no part in a fit."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))

    @property
    def labels(self) -> Bools:
        assert self.classes is not None
        return self.classes


def weights_or_ones(table: Table, column: str | None) -> Floats:
    found = read_weights(table, column)
    return np.ones(table.rows) if found is None else found


def rows_for(encoding: Inputs, table: Table, weight: str | None, notes: Notes) -> FeatureRows:
    """New rows, read as an existing encoding expects them."""
    columns = encoding.read(table)
    warn_of_surprises([encoding.surprises(columns)], notes)
    return FeatureRows(columns, weights_or_ones(table, weight))


def target_rows(encoding: Inputs, table: Table, weight: str | None, notes: Notes) -> FeatureRows:
    """Likewise for --target rows, which need not have the source's weight column."""
    return rows_for(encoding, table, weight if weight and table.has(weight) else None, notes)


def chosen_features(
    table: Table,
    settings: FeatureSettings,
    roles: Sequence[str | None],
    sensitive: Sequence[Attribute],
    notes: Notes,
    *,
    use_sensitive: bool = False,
) -> Columns:
    """The feature columns. `roles` are the label, weight and the like. Sensitive columns, if used, come last."""
    named = list(settings.features)
    if named == [ALL_FEATURES] and not table.has(ALL_FEATURES):
        named = []
    protected = [table.resolve(attribute.column) for attribute in sensitive]
    taken = {table.resolve(name) for name in roles if name}
    for name in map(table.resolve, [*named, *protected]):
        require(name not in taken, f"Column {quoted(name)} cannot be a feature or sensitive and have another role too.")
    if not use_sensitive and (both := [name for name in named if table.resolve(name) in protected]):
        notes.warn(f"{listed(both)} left out of the features: a sensitive column never counts toward similarity.")
    columns = read_features(
        table,
        features=named,
        excluded=[*taken, *settings.ignore, *([] if use_sensitive else protected)],
        categorical=settings.categorical,
        notes=notes,
        also=protected if use_sensitive else [],
    )
    last = {name.strip() for name in protected}
    return dict(sorted(columns.items(), key=lambda entry: entry[0] in last))


def similarity_encoding(columns: Columns, notes: Notes, weights: Floats | None = None) -> Encoding:
    """For scores from elsewhere. The columns are named, since an outcome among them would go unnoticed."""
    encoding = Encoding.learn(columns, notes, weights, min_max=False)
    notes.note(f"Similarity is measured on {listed(encoding.columns, 40)}.")
    return encoding


def feature_hints(settings: FeatureSettings) -> list[str]:
    return [*settings.features, *settings.ignore]


def model_outputs(table: Table) -> list[str]:
    """Columns that fairctl writes. They are not traits of a person, so they never say who is similar."""
    return [name for name in ("score", "decision", "fair_score", "fair_decision") if table.has(name)]
