"""Adding columns to a table, batch by batch."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from fairctl.base.files import PathLike, whole_output
from fairctl.base.runner import Runner
from fairctl.results.rows import Written
from fairctl.results.settings import RowSettings, decision_name
from fairctl.tables.appending import require_free_names
from fairctl.tables.io.folder import refuse_part
from fairctl.tables.io.writer import Piece, full_schema, piece_of, row_format, writing
from fairctl.tables.table import Table


def with_columns(
    table: Table, names: list[str], compute: Callable[[Table], list[np.ndarray]], settings: RowSettings, runner: Runner
) -> "pa.Table | PathLike":
    """Append computed columns, and a decision on the last if there is a threshold.

    Every row is written, also those that --where left out of `table`. `compute` runs on several batches at once.
    """
    table = table.whole
    threshold, output = settings.threshold, settings.output
    names = names if threshold is None else [*names, decision_name(names[-1])]
    require_free_names(table, names)

    format = "parquet" if output is None else row_format(output, settings.format)
    own = pa.schema(list(table.schema)[: len(table.own_names)], table.schema.metadata)
    kinds = dict(zip(own.names, own.types, strict=True))

    def extend(batch: Table) -> tuple[int, Piece]:
        columns = compute(batch)
        if threshold is not None:
            columns.append((columns[-1] >= threshold).view(np.int8))
        added = pa.table(columns, names)
        kinds.update(zip(names, added.schema.types, strict=True))
        return batch.rows, piece_of(batch, added, format)

    def pieces() -> Iterator[Piece]:
        done = 0
        for rows, piece in runner.map(extend, table.batches(last=True)):
            yield piece
            done += rows
            runner.report("Writing rows", done, table.known_rows)
        runner.report("Writing rows", done, done)

    if output is None:
        data = pa.concat_tables(list(pieces()))
        schema = full_schema(own, data)
        return data if data.schema == schema else pa.Table.from_arrays(data.columns, schema=schema)
    refuse_part(output, table.origin.parts, table.origin.name)
    with whole_output(output) as file, writing(own, names, file, format) as write:
        runner.in_turn(write, pieces())
    return Written(output, kinds)
