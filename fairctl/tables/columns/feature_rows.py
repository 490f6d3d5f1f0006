"""Rows as a model sees them: parsed features, weights and, for training, labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick
from fairctl.base.errors import listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import NONE_LEFT, Columns, read_features, row_count, take_rows
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.columns.weights import Weights
from fairctl.tables.settings import FeatureSettings
from fairctl.tables.table import Table

ALL_FEATURES = "all"
OUTPUTS = ("score", "decision", "fair_score", "fair_decision")
"""Columns that fairctl writes. They are not traits of a person, so they never say who is similar."""


@dataclass
class FeatureRows:
    columns: Columns
    weights: Floats
    """With counts and exposure multiplied in."""
    labels: Floats | None = None
    """0 and 1 for classes. With exposure, amounts per unit of it."""
    counts: Floats | None = None
    groups: dict[str, Categories] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints) -> "FeatureRows":
        groups = {name: found.take(rows).compacted() for name, found in self.groups.items()}
        columns = take_rows(self.columns, rows)
        return FeatureRows(columns, self.weights[rows], pick(self.labels, rows), pick(self.counts, rows), groups)

    def with_weight(self) -> "FeatureRows":
        """Rows of weight 0 take no part in a fit."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))

    def portion(self, shares: Floats) -> "FeatureRows":
        """A share of each row's people, without the rows that are left with no weight."""
        counts = None if self.counts is None else np.rint(self.counts * shares)
        return replace(self, weights=self.weights * shares, counts=counts).with_weight()

    @property
    def people(self) -> int:
        return len(self) if self.counts is None else round(float(self.counts.sum()))

    @property
    def outcomes(self) -> Floats:
        assert self.labels is not None
        return self.labels


def weighted_rows(columns: Columns, weights: Weights) -> FeatureRows:
    mass = np.ones(row_count(columns)) if weights.mass is None else weights.mass
    return FeatureRows(columns, mass, counts=weights.counts)


def chosen_features(
    table: Table,
    settings: FeatureSettings,
    roles: Sequence[str | None],
    sensitive: Sequence[Attribute],
    notes: Notes,
    *,
    use_sensitive: bool = False,
    outputs: Sequence[str] = OUTPUTS,
    screen: Callable[[Columns], Columns] | None = None,
) -> Columns:
    """The feature columns. `roles` are the label, weight and the like, and may be absent.

    `screen` takes out what the user cannot have meant, if the features were not listed. Sensitive columns come last.
    """
    named = list(settings.features) if lists_features(table, settings) else []
    protected = [table.resolve(attribute.column) for attribute in sensitive]
    taken = {table.resolve(name) for name in (*roles, *outputs) if name and table.has(name)}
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
    require(columns, NONE_LEFT)
    if screen and not named:
        columns = screen(columns)
    if settings.features and not named:
        # An outcome among them would go unnoticed.
        notes.note(f"--features all means {listed(columns, 40)}.")
    last = {name.strip() for name in protected}
    return dict(sorted(columns.items(), key=lambda entry: entry[0] in last))


def lists_features(table: Table, settings: FeatureSettings) -> bool:
    """Whether the user chose the features one by one."""
    return bool(settings.features) and (list(settings.features) != [ALL_FEATURES] or table.has(ALL_FEATURES))


def feature_hints(settings: FeatureSettings) -> list[str]:
    return [*settings.features, *settings.ignore]
