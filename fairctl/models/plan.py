"""What to train, and on which rows: the options that `train` and `compare` share."""

from dataclasses import dataclass
from typing import Literal

from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.models import paper
from fairctl.models.settings import TrainingSettings
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows, chosen_features, feature_hints, weights_or_ones
from fairctl.tables.columns.groups import Attribute, parse_attributes
from fairctl.tables.columns.labels import classes
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Linking:
    """How rows are linked into a graph."""

    sensitive: list[Attribute]
    delta: float | None
    exact: bool
    paper: bool
    seed: int

    def not_in_distance(self, encoding: Encoding) -> list[str]:
        return [] if self.paper else [a.column for a in self.sensitive if a.column in encoding.columns]


@dataclass(frozen=True)
class Plan:
    label: str
    positive: str
    sensitive: list[Attribute]
    strength: float
    linking: Linking
    method: Literal["ifrt", "ifda"] = "ifrt"


def read_training(
    data: Data, settings: TrainingSettings, notes: Notes, fold_column: str | None = None
) -> tuple[Table, FeatureRows, Plan]:
    label, sensitive = settings.label, parse_attributes(settings.sensitive)
    roles = [label, settings.weight, settings.id, fold_column]
    table = open_table(data, [*roles, *(a.column for a in sensitive), *feature_hints(settings)], notes)
    outcome = classes(table, label, settings.positive)
    weights = weights_or_ones(table, settings.weight)
    if not 0 < outcome.is_positive[weights > 0].mean() < 1:
        raise table.error(label, None, "the label has one class only. Training needs both.")
    as_printed = settings.paper
    use_sensitive = as_printed or settings.use_sensitive
    require(sensitive or not settings.use_sensitive, "--use-sensitive needs --sensitive.")
    columns = chosen_features(table, settings, roles, sensitive, notes, use_sensitive=use_sensitive)
    sensitive = [Attribute(table.resolve(a.column).strip(), a.cuts) for a in sensitive]
    plan = Plan(
        label=table.resolve(label).strip(),
        positive=outcome.positive,
        sensitive=sensitive,
        strength=paper.ALPHA if as_printed and "strength" not in settings.given else settings.strength,
        linking=Linking(
            sensitive=sensitive, delta=settings.fixed_delta, exact=settings.exact, paper=as_printed, seed=settings.seed
        ),
    )
    return table, FeatureRows(columns, weights, outcome.is_positive), plan
