"""Scoring rows with a saved model."""

from dataclasses import replace
from threading import Lock

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import require, require_range
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.outcome import Outcome
from fairctl.models.model import Model
from fairctl.models.settings import PredictSettings
from fairctl.results.extending import with_columns
from fairctl.results.rows import Rows
from fairctl.stats.distribution import Distribution
from fairctl.stats.families import LOGISTIC
from fairctl.tables.columns.encoding import Surprises, warn_of_surprises
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table


def predict(data: Data, settings: PredictSettings) -> Rows:
    with settings.running() as runner:
        model, notes = Model.or_loaded(settings.model), Notes()
        _check(settings, model)
        table = open_table(data, model.columns, notes, settings).read_as(model.conventions)
        if settings.approve is not None:
            settings = replace(settings, threshold=_cut_off(model, table, settings.approve, settings, runner, notes))
        surprises, lock = Surprises(), Lock()

        def score(batch: Table) -> list[np.ndarray]:
            columns = model.shapes.read(batch)
            found = model.shapes.surprises(columns)
            with lock:
                surprises.update(found)
            return [model.scores(columns)]

        rows = with_columns(table, [settings.new_name("score")], score, settings, runner)
        warn_of_surprises([Surprises(dict(sorted(surprises.items())))], notes)
        return Rows(rows, notes)


def _check(settings: PredictSettings, model: Model) -> None:
    settings.refuse("has no use here: a model keeps how its columns were read", "unknown")
    if settings.approve is None:
        settings.refuse("needs --approve", "favourable", "where", "weight", "count", "exposure")
    else:
        settings.refuse("cannot be used with --approve", "threshold")
        require(
            settings.favourable or model.favourable,
            "--approve needs --favourable high or low: the end of the score that is approved.",
        )
    if settings.join is None:
        settings.refuse("needs --join", "id")
    if model.family == LOGISTIC:
        require_range("--threshold", settings.threshold, 0, 1)


def _cut_off(
    model: Model, table: Table, share: float, settings: PredictSettings, runner: Runner, notes: Notes
) -> float:
    """It takes a pass of its own, which keeps only the scores."""

    def scored(batch: Table) -> tuple[Floats, Floats | None]:
        return model.scores_of(batch), read_weights(batch, settings, batch=True).mass

    scores, masses = zip(*runner.map(scored, table.batches(), "Finding the cut-off"), strict=True)
    weights = None if masses[0] is None else np.concatenate(masses)
    require(weights is None or weights.any(), f"Every row of {table.origin.name} has a weight of 0.")
    outcome = Outcome(settings.favourable or model.favourable)
    cut = outcome.cut_off(Distribution.of(np.concatenate(scores), weights), share)
    side = "under it, with decision 0" if outcome.low_is_favourable else "at or above it, with decision 1"
    notes.note(f"The cut-off is {cut.threshold!r}. It approves {cut.share:.1%}: the scores {side}.")
    return cut.threshold
