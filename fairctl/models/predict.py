"""Scoring rows with a saved model."""

from collections import Counter

import numpy as np

from fairctl.base.errors import require_range
from fairctl.base.notes import Notes
from fairctl.models.model import Model
from fairctl.models.settings import PredictSettings
from fairctl.results.rows import Rows, with_columns
from fairctl.tables.columns.encoding import warn_of_surprises
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table


def predict(data: Data, settings: PredictSettings) -> Rows:
    with settings.running() as runner:
        require_range("--threshold", settings.threshold, 0, 1)
        loaded, notes = Model.or_loaded(settings.model), Notes()
        table = open_table(data, loaded.encoding.columns, notes)
        surprises: dict[int, Counter[tuple[str, str]]] = {}

        def score(batch: Table) -> list[np.ndarray]:
            columns = loaded.encoding.read(batch)
            surprises[batch.first_row] = loaded.encoding.surprises(columns)
            return [loaded.scores(columns)]

        rows = with_columns(table, [settings.new_name("score")], score, settings, runner)
        warn_of_surprises([surprises[start] for start in sorted(surprises)], notes)
        return Rows(rows, notes)
