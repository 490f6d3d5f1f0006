"""What to train, and on which rows: the options that `train` and `compare` share."""

from dataclasses import dataclass, replace
from typing import Literal

from fairctl.errors import require
from fairctl.fitted.model import Model
from fairctl.individual import paper
from fairctl.notes import Notes
from fairctl.tables.encoding import Encoding
from fairctl.tables.groups import Attribute, parse_attributes
from fairctl.tables.labels import classes
from fairctl.tables.source import Data, open_table
from fairctl.tables.table import Table
from fairctl.workflows.options import FeatureOptions, Names, RunOptions, given
from fairctl.workflows.people import People, chosen_features, feature_hints, weights_or_ones


class TrainingOptions(FeatureOptions, RunOptions, total=False):
    positive: str | None
    sensitive: Names
    use_sensitive: bool | None
    weight: str | None
    id: str | None
    strength: float | None
    paper: bool | None
    target: Data | None


@dataclass(frozen=True)
class Recipe:
    label: str
    positive: str
    sensitive: list[Attribute]
    strength: float
    delta: float | None
    exact: bool
    paper: bool
    seed: int
    method: Literal["ifrt", "ifda"] = "ifrt"

    def not_in_distance(self, encoding: Encoding) -> list[str]:
        return [] if self.paper else [a.column for a in self.sensitive if a.column in encoding.columns]


def read_training(
    data: Data, label: str, options: TrainingOptions, notes: Notes, fold_column: str | None = None
) -> tuple[Table, People, Recipe]:
    sensitive = parse_attributes(options.get("sensitive"))
    roles = [label, options.get("weight"), options.get("id"), fold_column]
    table = open_table(data, [*roles, *(a.column for a in sensitive), *feature_hints(options)], notes)
    outcome = classes(table, label, options.get("positive"))
    weights = weights_or_ones(table, options.get("weight"))
    if not 0 < outcome.is_positive[weights > 0].mean() < 1:
        raise table.error(label, None, "the label has one class only. Training needs both.")
    as_printed = bool(options.get("paper"))
    use_sensitive = as_printed or bool(options.get("use_sensitive"))
    require(sensitive or not options.get("use_sensitive"), "--use-sensitive needs --sensitive.")
    columns = chosen_features(table, options, roles, sensitive, notes, use_sensitive=use_sensitive)
    recipe = Recipe(
        label=table.resolve(label).strip(),
        positive=outcome.positive,
        sensitive=[Attribute(table.resolve(a.column).strip(), a.cuts) for a in sensitive],
        strength=float(given(options.get("strength"), paper.ALPHA if as_printed else 1.0)),
        delta=options.get("delta"),
        exact=bool(options.get("exact")),
        paper=as_printed,
        seed=options.get("seed") or 0,
    )
    return table, People(columns, weights, outcome.is_positive), recipe


def recipe_of(model: Model, **changes: object) -> Recipe:
    recipe = Recipe(model.label, model.positive, model.sensitive, 1.0, model.delta, False, model.paper, 0)
    return replace(recipe, **changes)  # type: ignore[arg-type]
