"""The one path by which every command opens a table."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from fairctl.base.errors import InputError, require, require_choice
from fairctl.base.notes import Notes
from fairctl.tables.io.data import Data, Frame, Source, _read_bounded, as_source
from fairctl.tables.io.delimited import read_delimited
from fairctl.tables.joining import joined
from fairctl.tables.settings import JoinSettings, TableSettings, WeightSettings
from fairctl.tables.table import Origin, Table
from fairctl.tables.where import chosen_rows, columns_named

PARQUET = b"PAR1"
GZIP = b"\x1f\x8b"
OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"ARROW1": "an Arrow file",
}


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
    table = _opened(data, names, notes)
    if isinstance(settings, TableSettings):
        table.ledger.unknown_words = settings.unknown
    if settings is not None and settings.join is not None and settings.id:
        table = joined(table, _opened(settings.join, names, notes), settings.id)
    return chosen_rows(table, where) if where else table


def _opened(data: Data, wanted: list[str], notes: Notes) -> Table:
    source = as_source(data)
    if isinstance(source, Source):
        try:
            table = _open_source(source, wanted)
        except OSError as error:
            raise InputError(f"Cannot read {source.name}: {error.strerror or error}.") from error
    else:
        table = frame_table(source)
    require(table.known_rows != 0 and table.names, f"{table.origin.name} has a header and no rows.")
    for remark in table.origin.remarks:
        notes.note(remark)
    table.ledger.notes = notes
    table.load(wanted)
    return table


def frame_table(frame: Frame) -> Table:
    try:
        if hasattr(frame, "iloc"):
            data = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        else:
            data = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Expected a path, or a polars, pandas or pyarrow table: {error}") from error
    return Table(data, Origin("the frame"))


def _open_source(source: Source, wanted: list[str]) -> Table:
    delimiter = {"tab": "\t", "\\t": "\t"}.get(source.delimiter or "", source.delimiter)
    require(
        delimiter is None or (len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n'),
        "--delimiter must be one character, or the word tab.",
    )
    if source.decimal is not None:
        require_choice("--decimal", source.decimal, (".", ","))
    origin = Origin(source.name, source.decimal, delimiter)
    if os.path.isdir(source.path):
        return _parquet(Path(source.path), origin)
    with source.open() as file:
        magic = file.read(4)
        file.seek(0)
        if magic == PARQUET and not isinstance(file, io.BytesIO):
            return _parquet(Path(source.path), origin)
        try:
            raw = _read_bounded(gzip.GzipFile(fileobj=file) if magic[:2] == GZIP else file, source.name)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{source.name} is a cut-off or damaged gzip file: {error}.") from error
    if raw.startswith(PARQUET):
        return _parquet(pa.py_buffer(raw), origin)
    for signature, kind in OTHER_FORMATS.items():
        require(not raw.startswith(signature), f"{source.name} is {kind}. Save it as CSV or Parquet.")
    hint = " The command before this one may have failed." if source.name == "stdin" else ""
    require(raw, f"{source.name} is empty.{hint}")
    return read_delimited(raw, origin, source.encoding, wanted)


def _parquet(content: Path | pa.Buffer, origin: Origin) -> Table:
    from fairctl.tables.io.parquet import ParquetTable, Part, folder_parts

    is_folder = isinstance(content, Path) and content.is_dir()
    return ParquetTable(folder_parts(content) if is_folder else [Part(origin.name, content, {})], origin)
