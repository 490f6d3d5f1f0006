"""The file of similar people with different scores, for a validator to look into."""

import numpy as np
import pyarrow as pa

from fairctl.auditing.inputs import AuditInputs
from fairctl.base.arrays import Ints
from fairctl.base.files import PathLike, whole_output
from fairctl.metrics.pairs import Pairs
from fairctl.render.text import spreadsheet_safe
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Columns, Values
from fairctl.tables.columns.groups import group_label
from fairctl.tables.io.writer import row_format, write_rows

MOST_PAIRS = 100


def write_worst_pairs(path: PathLike, pairs: Pairs, rows: Ints, features: Columns, inputs: AuditInputs) -> None:
    """`rows` turns the pairs' positions into the table's. In each pair, a has the lower score."""
    chosen = row_format(path, None)
    first, second = rows[pairs.first[:MOST_PAIRS]], rows[pairs.second[:MOST_PAIRS]]
    columns = {**inputs.groups, **features}
    scores, identifier = inputs.last.scores, inputs.settings.id

    def text(values: list[str | None]) -> pa.Array:
        return pa.array([v if chosen == "parquet" or v is None else spreadsheet_safe(v) for v in values], pa.string())

    def who(positions: Ints) -> pa.Array:
        if identifier is None:
            return pa.array([inputs.table.file_row(row) + 1 for row in positions], pa.int64())
        return text(inputs.table.column(identifier).take(positions).cast(pa.string()).to_pylist())

    def differences(a: int, b: int) -> str:
        shown = ((name, _shown(values, a), _shown(values, b)) for name, values in columns.items())
        return "; ".join(f"{name}: {one} | {other}" for name, one, other in shown if one != other)

    kind = "row" if identifier is None else "id"
    data = {
        f"{kind}_a": who(first),
        f"{kind}_b": who(second),
        "score_a": scores[first],
        "score_b": scores[second],
        "score_gap": scores[second] - scores[first],
        "distance": pairs.distances[:MOST_PAIRS],
        "differs_in": text([differences(a, b) for a, b in zip(first, second, strict=True)]),
    }
    with whole_output(path) as file:
        write_rows([pa.table(data)], file, chosen)
    if pairs.sampled:
        inputs.notes.note("The worst pairs were searched for from a sample of the rows. --exact searches from all.")


def _shown(values: Values, row: int) -> str:
    if isinstance(values, Categories):
        return group_label(values.names[values.codes[row]])
    return "(missing)" if np.isnan(values[row]) else f"{values[row]:.15g}"
