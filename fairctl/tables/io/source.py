"""The one path by which every command opens a table."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairctl.base.errors import InputError, require, require_choice
from fairctl.base.notes import Notes
from fairctl.base.settings import Threaded
from fairctl.tables.io.data import Data, Frame, Source, as_source
from fairctl.tables.io.delimited import DelimitedTable
from fairctl.tables.io.signatures import PARQUET, PEEK, refuse_other_formats
from fairctl.tables.joining import joined
from fairctl.tables.settings import JoinSettings, TableSettings, WeightSettings
from fairctl.tables.table import Origin, Table, without_views
from fairctl.tables.where import chosen_rows, columns_named


def open_table(data: Data, wanted: Iterable[str | None], notes: Notes, settings: JoinSettings | None = None) -> Table:
    """Open a table, with the columns that --join adds and the rows that --where chooses.

    `wanted` holds the columns that will be used. They mark a CSV file's header, and are read in one pass.
    """
    names = [name for name in wanted if name]
    where = settings.where if isinstance(settings, TableSettings) else ()
    if settings is not None:
        require(settings.join is None or settings.id, "--join needs --id, the column on which rows are matched.")
        names += settings.weight_columns if isinstance(settings, WeightSettings) else []
        names += [*columns_named(where), *([settings.id] if settings.id and settings.join is not None else [])]
    threads = settings.threads if isinstance(settings, Threaded) else None
    table = _opened(data, names, notes, threads)
    if isinstance(settings, TableSettings):
        table.ledger.unknown_words = settings.unknown
    if settings is not None and settings.join is not None and settings.id:
        table = joined(table, _opened(settings.join, names, notes, threads), settings.id)
    return chosen_rows(table, where) if where else table


def _opened(data: Data, wanted: list[str], notes: Notes, threads: int | None) -> Table:
    source = as_source(data)
    if isinstance(source, Source):
        try:
            table = _open_source(source, wanted, threads)
        except OSError as error:
            raise InputError(f"Cannot read {source.name}: {error.strerror or error}.") from error
    else:
        table = frame_table(source)
    require(table.known_rows != 0 and table.names, f"{table.origin.name} has a header and no rows.")
    notes.extend(remark for remark in table.origin.remarks if remark not in notes)
    table.ledger.notes = notes
    table.load(wanted)
    return table


def frame_table(frame: Frame) -> Table:
    try:
        if hasattr(frame, "iloc"):
            data = pa.Table.from_pandas(_with_named_bands(frame), preserve_index=False).replace_schema_metadata()
        else:
            data = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Expected a path, or a polars, pandas or pyarrow table: {error}") from error
    plain = without_views(data.schema)
    return Table(data if plain == data.schema else data.cast(plain), Origin("the frame"))


def _with_named_bands(frame: Any) -> Any:
    """The intervals that pandas' `cut` makes, as their names."""
    for position, kind in enumerate(frame.dtypes):
        if str(getattr(getattr(kind, "categories", None), "dtype", kind)).startswith(("interval", "period")):
            frame = frame.copy(deep=False)
            frame.isetitem(position, frame.iloc[:, position].astype("category").cat.rename_categories(str))
    return frame


def _open_source(source: Source, wanted: list[str], threads: int | None) -> Table:
    delimiter = {"tab": "\t", "\\t": "\t"}.get(source.delimiter or "", source.delimiter)
    require(
        delimiter is None or (len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n'),
        "--delimiter must be one character, or the word tab.",
    )
    if source.decimal is not None:
        require_choice("--decimal", source.decimal, (".", ","))
    origin = Origin(source.name, source.decimal, delimiter)
    if os.path.isdir(source.path):
        from fairctl.tables.io.parquet import parquet_folder

        return parquet_folder(Path(source.path), origin)
    with source.unpacked() as file:
        start = file.read(PEEK)
    if start.startswith(PARQUET):
        from fairctl.tables.io.parquet import parquet_file

        return parquet_file(source, origin)
    refuse_other_formats(start, source.name)
    hint = " The command before this one may have failed." if source.name == "stdin" else ""
    require(start, f"{source.name} is empty.{hint}")
    return DelimitedTable(source, origin, wanted, threads)
