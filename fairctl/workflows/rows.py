"""Adding columns to a table batch by batch, and the result that holds them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from typing_extensions import TypedDict

from fairctl.errors import require
from fairctl.files import PathLike, is_stream, whole_output
from fairctl.fitted.batches import appended, require_free_names
from fairctl.notes import Notes
from fairctl.results import Metric
from fairctl.runner import Runner
from fairctl.tables.source import open_table
from fairctl.tables.table import Table
from fairctl.tables.writer import row_format, write_rows

if TYPE_CHECKING:
    import polars as pl

    from fairctl.fitted.thresholds import Thresholds
    from fairctl.fitted.transport import Transport


class RowOptions(TypedDict, total=False):
    name: str | None
    """The new column's name: `--as` on the command line."""
    threshold: float | None
    output: PathLike | None
    """Stream the rows to this file, and do not hold them in memory."""
    format: str | None


@dataclass
class Rows:
    """The input rows with their new columns, and what was learned on the way."""

    data: "pa.Table | PathLike"
    notes: Notes = field(default_factory=Notes)
    fitted: "Transport | Thresholds | None" = None
    summary: list[Metric] = field(default_factory=list)
    """For `mitigate`: figures before, at each stage, and after."""
    in_sample: bool = False

    @classmethod
    def load(cls, path: PathLike) -> "Rows":
        return cls(open_table(path, [], Notes()).arrow())

    def to_arrow(self) -> pa.Table:
        if isinstance(self.data, pa.Table):
            return self.data
        require(not is_stream(str(self.data)), "These rows were written to a stream, and are gone.")
        return Rows.load(self.data).data

    def table(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def save(self, path: PathLike, format: str | None = None) -> None:
        chosen = row_format(path, format)
        data = self.to_arrow()
        with whole_output(path) as file:
            write_rows([data], file, chosen)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """This lets one result be the next call's input."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)


def decision_name(score_name: str) -> str:
    """`decision` for `score`, `fair_decision` for `fair_score`, and `risk_decision` for `risk`."""
    return score_name.removesuffix("score") + "decision" if score_name.endswith("score") else f"{score_name}_decision"


def with_columns(
    table: Table,
    names: list[str],
    compute: Callable[[Table], list[np.ndarray]],
    options: RowOptions,
    runner: Runner,
    finish: Callable[[], None] = lambda: None,
) -> "pa.Table | PathLike":
    """Append computed columns, and a decision on the last if there is a threshold.

    `finish` runs after the last batch and before the output appears, so if it fails nothing is written.
    """
    threshold, output = options.get("threshold"), options.get("output")
    names = names if threshold is None else [*names, decision_name(names[-1])]
    require_free_names(table, names)

    def extend(batch: Table) -> pa.Table:
        columns = compute(batch)
        if threshold is not None:
            columns.append((columns[-1] >= threshold).view(np.int8))
        return appended(batch.arrow(), dict(zip(names, columns, strict=True)))

    def batches() -> Iterator[pa.Table]:
        done = 0
        for batch in runner.map(extend, table.batches()):
            yield batch
            done += batch.num_rows
            runner.report("Writing rows", done, table.rows)
        finish()

    if output is None:
        return pa.concat_tables(list(batches()))
    chosen = row_format(output, options.get("format"))
    with whole_output(output) as file:
        write_rows(batches(), file, chosen)
    return output
