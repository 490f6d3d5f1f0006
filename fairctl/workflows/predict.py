"""Scoring rows with a saved model."""

from collections import Counter
from typing import Unpack

import numpy as np

from fairctl.errors import require_range
from fairctl.files import PathLike
from fairctl.fitted.model import Model
from fairctl.notes import Notes
from fairctl.tables.encoding import warn_of_surprises
from fairctl.tables.source import Data, open_table
from fairctl.tables.table import Table
from fairctl.workflows.options import RunOptions, given, job
from fairctl.workflows.rows import RowOptions, Rows, with_columns


class PredictOptions(RowOptions, RunOptions, total=False):
    pass


def predict(data: Data, *, model: Model | PathLike, **options: Unpack[PredictOptions]) -> Rows:
    """The rows with a `score` column, and with a `threshold` a `decision` column too."""
    with job(options, PredictOptions) as runner:
        require_range("--threshold", options.get("threshold"), 0, 1)
        loaded, notes = Model.given(model), Notes()
        table = open_table(data, loaded.encoding.columns, notes)
        surprises: dict[int, Counter[tuple[str, str]]] = {}

        def score(batch: Table) -> list[np.ndarray]:
            columns = loaded.encoding.read(batch)
            surprises[batch.first_row] = loaded.encoding.surprises(columns)
            return [loaded.scores(columns)]

        rows = with_columns(table, [given(options.get("name"), "score")], score, options, runner)
        warn_of_surprises([surprises[start] for start in sorted(surprises)], notes)
        return Rows(rows, notes)
