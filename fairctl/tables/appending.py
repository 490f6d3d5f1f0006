"""What every fitted object can do: map one batch of rows to the same rows with new columns."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from fairctl.base.errors import quoted, require
from fairctl.tables.io.source import frame_table
from fairctl.tables.table import Table

AnyFrame = TypeVar("AnyFrame")
NewColumns = Mapping[str, np.ndarray]


def require_free_names(table: Table, names: list[str]) -> None:
    for name in names:
        require(name.strip(), "--as needs a name for the new column.")
        require(
            not table.has(name),
            f"{table.origin.name} already has a column {quoted(name)}. Give the new one another name with --as.",
        )


def appended(data: pa.Table, columns: NewColumns) -> pa.Table:
    for name, values in columns.items():
        data = data.append_column(name, pa.array(values))
    return data


def apply_to_frame(frame: AnyFrame, empty: NewColumns, compute: Callable[[Table], list[np.ndarray]]) -> AnyFrame:
    """A frame of the same library. `empty` names and types the new columns, for a batch with no rows."""
    table = frame_table(frame)  # type: ignore[arg-type]
    require_free_names(table, list(empty))
    columns = dict(zip(empty, compute(table), strict=True)) if table.rows else empty
    given: Any = frame
    if hasattr(given, "iloc"):
        return given.assign(**columns)
    return given.with_columns(**columns) if hasattr(given, "with_columns") else appended(table.arrow(), columns)
