"""Reading a table's columns as the options of `mitigate` describe them."""

from fairctl.base.arrays import Floats
from fairctl.metrics.kinds import kind_of
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.scored import Scored
from fairctl.repairs.bounds import natural_bounds, require_within
from fairctl.repairs.choices import Bounds
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.columns.labels import outcomes
from fairctl.tables.columns.weights import Weights
from fairctl.tables.table import Table


def scored_rows(table: Table, scores: Floats, weights: Weights, settings: MitigateSettings) -> Scored:
    """The scores with their weights and, if this table has the label, its values."""
    amounts = None if settings.task is None else settings.task == "regression"
    labels = None
    if settings.label and table.has(settings.label):
        probabilities = kind_of(scores, exposure=settings.exposure is not None) == "probability"
        labels = outcomes(table, settings.label, settings.positive, amounts=amounts, probabilities=probabilities)
    amounts = amounts or (labels is not None and labels.dtype != bool)
    kind = kind_of(scores, exposure=settings.exposure is not None, amounts=amounts)
    outcome = Outcome(settings.favourable)
    return Scored(
        scores, weights.mass, labels, weights.exposure, outcome=outcome, counts=weights.counts, stated_kind=kind
    )


def bounds_of(table: Table, rows: Scored, settings: MitigateSettings) -> Bounds:
    """The range of scores that a repair fitted on these rows accepts."""
    bounds = settings.bounds or natural_bounds(rows.scores, rows.kind)
    require_within(table, settings.score, rows.scores, bounds)
    return bounds
