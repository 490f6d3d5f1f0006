"""Reading a table's columns as the options of `mitigate` describe them."""

from fairctl.base.arrays import Floats
from fairctl.base.errors import require
from fairctl.metrics.kinds import kind_of
from fairctl.metrics.scored import Scored
from fairctl.repairs.bounds import natural_bounds, require_within
from fairctl.repairs.choices import Bounds
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.columns.labels import read_labels
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.columns.weights import Weights
from fairctl.tables.table import Table


def read_scores(table: Table, settings: MitigateSettings) -> Floats:
    named = "score" in settings.given or table.has(settings.score)
    require(named, f"{table.origin.name} has no column 'score'. Name the model's scores with --score.")
    return numbers(table, settings.score)


def scored_rows(
    table: Table, scores: Floats, weights: Weights, settings: MitigateSettings, *, allow_blank: bool = False
) -> Scored:
    """The scores with their weights and, if this table has the label, its values."""
    amounts = None if settings.task is None else settings.task == "regression"
    exposed, labels = settings.exposure is not None, None
    if settings.label and table.has(settings.label):
        labels = read_labels(
            table,
            settings.label,
            settings.positive,
            amounts=amounts if amounts is not None else (exposed and settings.positive is None) or None,
            probabilities=kind_of(scores, exposure=exposed) == "probability",
            allow_blank=allow_blank,
        )
    return Scored.read(scores, weights, labels, settings.favourable, amounts=bool(amounts))


def bounds_of(table: Table, rows: Scored, settings: MitigateSettings) -> Bounds:
    """The range of scores that a repair fitted on these rows accepts."""
    bounds = settings.bounds or natural_bounds(rows.scores, rows.kind)
    require_within(table, settings.score, rows.scores, bounds)
    return bounds
