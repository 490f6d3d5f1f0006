"""What to train, and on which rows: the options that `train` and `compare` share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.outcome import Outcome
from fairctl.models.parity.goals import epsilons_for
from fairctl.models.rows import family_labels
from fairctl.models.screening import screened
from fairctl.models.settings import TrainingSettings
from fairctl.stats.families import LOGISTIC, Family, family_named
from fairctl.tables.columns.feature_rows import FeatureRows, chosen_features, feature_hints, weighted_rows
from fairctl.tables.columns.groups import Attribute, parse_attributes, read_attributes
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.conventions import Conventions
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Linking:
    """How rows are linked into a graph."""

    delta: float | None
    exact: bool
    seed: int


@dataclass(frozen=True, kw_only=True)
class Plan:
    label: str
    positive: str | None
    family: Family
    exposure: str | None
    sensitive: list[Attribute]
    outcome: Outcome
    conventions: Conventions
    where: list[str]
    linear: bool
    interactions: int
    discrimination_free: bool
    strength: float
    linking: Linking
    constraint: str
    epsilon: Mapping[str, float] = field(default_factory=dict)
    """For each attribute that the parity penalty acts on, the share of its unfairness to keep."""
    method: Literal["ifrt", "ifda"] = "ifrt"

    @property
    def sensitive_columns(self) -> list[str]:
        return [attribute.column for attribute in self.sensitive]


def read_training(
    data: Data, settings: TrainingSettings, notes: Notes, fold_column: str | None = None
) -> tuple[Table, FeatureRows, Plan]:
    family, sensitive = family_named(settings.family, settings.power), parse_attributes(settings.sensitive)
    _check(settings, family)
    roles = [settings.label, *settings.weight_columns, settings.id, fold_column]
    hints = [*roles, *(attribute.column for attribute in sensitive), *feature_hints(settings)]
    table = open_table(data, hints, notes, settings)
    roles = [name and table.resolve(name) for name in roles]
    sensitive = [Attribute(table.resolve(attribute.column).strip(), attribute.cuts) for attribute in sensitive]
    weights, groups = read_weights(table, settings), read_attributes(table, sensitive)
    labels, positive = family_labels(table, settings.label, settings.positive, family, weights)
    screen = partial(screened, labels=labels, groups=groups, notes=notes, use_sensitive=settings.use_sensitive)
    columns = chosen_features(
        table,
        settings,
        roles,
        sensitive,
        notes,
        use_sensitive=settings.use_sensitive or settings.discrimination_free,
        outputs=(),  # Another model's score, such as a bureau's, may be an input of this one.
        screen=None if settings.paper else screen,
    )
    rows = replace(weighted_rows(columns, weights), labels=labels, groups=groups)
    if not np.ptp(labels[rows.weights > 0]):
        problem = "has one class only. Training needs both" if family == LOGISTIC else "is the same in every row"
        raise table.error(settings.label, None, f"the label {problem}.")
    if idle := int((rows.weights == 0).sum()):
        zero = " or ".join(quoted(name) for name in settings.weight_columns if name)
        notes.note(f"The fit leaves out {counted(idle, 'row')} in which {zero} is 0.")
    plan = Plan(
        label=table.resolve(settings.label).strip(),
        positive=positive,
        family=family,
        exposure=settings.exposure and table.resolve(settings.exposure).strip(),
        sensitive=sensitive,
        outcome=Outcome(settings.favourable),
        conventions=table.conventions(),
        where=list(settings.where),
        linear=settings.shape == "linear",
        interactions=settings.interactions,
        discrimination_free=settings.discrimination_free,
        strength=settings.strength,
        linking=Linking(delta=settings.fixed_delta, exact=settings.exact, seed=settings.seed),
        constraint=settings.constraint,
        epsilon=_shares_to_keep(settings.epsilon, list(rows.groups)),
    )
    return table, rows, plan


def _check(settings: TrainingSettings, family: Family) -> None:
    if not settings.sensitive:
        settings.refuse("needs --sensitive", "use_sensitive", "discrimination_free", "epsilon", "unknown")
    if "epsilon" not in settings.given:
        settings.refuse("needs --epsilon", "constraint")
    if settings.discrimination_free:
        settings.refuse("cannot be used with --discrimination-free, whose model reads no group", "use_sensitive")
    if settings.shape == "linear" and settings.interactions:
        settings.refuse("needs --shape additive", "interactions")
    if family == LOGISTIC:
        settings.refuse("needs a --family for counts or amounts, such as --family poisson", "exposure")
    else:
        settings.refuse("is for classes, and needs --family logistic", "positive")
        require(
            settings.constraint == "parity",
            f"--constraint {settings.constraint} compares classes, and needs --family logistic.",
        )
    require(
        settings.constraint != "equal-opportunity" or settings.favourable,
        "--constraint equal-opportunity is about those with the good outcome: give --favourable high or low.",
    )


def _shares_to_keep(epsilon: float | Mapping[str, float], attributes: list[str]) -> dict[str, float]:
    shares = epsilons_for(attributes, epsilon, [1.0] * len(attributes))
    return {attribute: share for attribute, share in zip(attributes, shares, strict=True) if share < 1}
