"""Rows out, as CSV or Parquet, one batch at a time."""

import base64
import gzip
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from typing import IO, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.errors import require, require_choice
from fairctl.base.files import PathLike
from fairctl.tables.io.records import strings, text_of
from fairctl.tables.table import Table, as_text, is_repetitive

FORMATS = ("csv", "tsv", "csv.gz", "tsv.gz", "parquet")
_OTHER_FORMATS = re.compile(
    r"\.(json|jsonl|ndjson|xls[xmb]?|ods|html?|md|xml|ya?ml|pdf|arrows?|ipc|feather|orc|avro|dta|sas7bdat|xpt|sav|rds"
    r"|rdata|h5|hdf5?|pkl|pickle|np[yz]|db|sqlite3?|duckdb|zip|tar|tgz|7z|bz2|bzip2|xz|lzma|zst|zstd|lz4|br|snappy|z)$"
)
Piece: TypeAlias = pa.Table | pa.Buffer
"""Some rows, ready for the file: a table for Parquet, or else their text."""


def row_format(path: PathLike, chosen: str | None) -> str:
    if chosen is not None:
        require_choice("--format", chosen, FORMATS)
        return chosen
    name = os.fspath(path).lower()
    if re.search(r"\.(parquet|parq|pq)(\.snappy)?$", name):
        return "parquet"
    stem = re.sub(r"\.(gz|gzip)$", "", name)
    require(
        not _OTHER_FORMATS.search(stem) and not stem.endswith((".parquet", ".parq", ".pq")),
        f"Rows cannot be written as {os.fspath(path)}. Use .csv, .tsv, either with .gz, or .parquet.",
    )
    return ("tsv" if stem.endswith((".tsv", ".tab")) else "csv") + (".gz" if stem != name else "")


def piece_of(batch: Table, added: pa.Table, format: str) -> Piece:
    """A batch's own columns and the new ones. This is most of the work of writing, and any thread may do it."""
    if format != "parquet":
        delimiter = _delimiter(format)
        records = batch.verbatim(delimiter) if added.num_columns else None
        if records is not None:
            # Copying each line costs far less than parsing all its cells and writing them again.
            text = _as_csv(added, delimiter)
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
            if len(ends) == batch.rows:
                return text_of(pc.binary_join_element_wise(records, strings(text, ends), delimiter))
    data = batch.arrow().select(range(len(batch.own_names)))
    for name, column in zip(added.column_names, added.columns, strict=True):
        data = data.append_column(name, column)
    return data if format == "parquet" else _as_csv(data, _delimiter(format))


@contextmanager
def writing(own: pa.Schema, added: Sequence[str], file: IO[bytes], format: str) -> Iterator[Callable[[Piece], object]]:
    """A function that writes the next piece. `own` has the table's columns, which a piece may hold as codes."""
    if format == "parquet":
        with closing(_ParquetSink(own, file)) as parquet:
            yield parquet.write
        return
    names = [*own.names, *added]
    # polars refuses repeated names, so the header is written as a row.
    header = _as_csv(pa.table([pa.array([name or None], pa.string()) for name in names], names), _delimiter(format))
    with gzip.GzipFile("", "wb", 3, file, mtime=0) if format.endswith(".gz") else nullcontext(file) as sink:
        sink.write(header)
        yield sink.write


def write_rows(tables: Sequence[pa.Table], file: IO[bytes], format: str) -> None:
    slices = (data.slice(start, 1 << 18) for data in tables for start in range(0, data.num_rows, 1 << 18))
    with writing(tables[0].schema, [], file, format) as write:
        for piece in tables if format == "parquet" else (_as_csv(rows, _delimiter(format)) for rows in slices):
            write(piece)


def full_schema(own: pa.Schema, piece: pa.Table) -> pa.Schema:
    """The table's own types, and then those of the new columns."""
    return pa.schema([*own, *list(piece.schema)[len(own) :]], own.metadata)


def _delimiter(format: str) -> str:
    return "\t" if format.startswith("tsv") else ","


def _as_csv(data: pa.Table, delimiter: str) -> pa.Buffer:
    import polars as pl

    plain = pa.table(list(map(_printable, data.columns)), list(map(str, range(data.num_columns))))
    text = io.BytesIO()
    pl.DataFrame(plain).write_csv(text, separator=delimiter, include_header=False)
    return pa.py_buffer(text.getvalue())


class _ParquetSink:
    """The first piece settles the types, and which columns get a dictionary."""

    def __init__(self, own: pa.Schema, file: IO[bytes]) -> None:
        self._own, self._file = own, file
        self._writer: Any = None

    def write(self, piece: pa.Table) -> None:
        if self._writer is None:
            self._open(piece)
        self._writer.write_table(piece)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _open(self, first: pa.Table) -> None:
        import pyarrow.parquet as pq

        names = first.schema.names
        require(
            len(set(names)) == len(names),
            "The table repeats a column name, which Parquet readers refuse. Rename one, or write CSV.",
        )
        # A dictionary that overflows costs time and saves nothing, so only repetitive columns get one.
        repetitive = [name for name in names if is_repetitive(first[name])]
        options = {"use_dictionary": repetitive, "write_page_checksum": True, "write_batch_size": 1 << 15}
        self._writer = pq.ParquetWriter(self._file, first.schema, store_schema=False, **options)
        # Arrow would record that text came as codes, and readers would then make categories of it.
        schema = full_schema(self._own, first)
        self._writer.add_key_value_metadata(
            {**(schema.metadata or {}), b"ARROW:schema": base64.b64encode(schema.serialize())}
        )


def _printable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text for the types that CSV has no form for."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _printable(column.cast(kind.value_type))
    if pa.types.is_temporal(kind) or pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return as_text(column)
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.chunked_array([[_nested_text(value) for value in column.to_pylist()]], pa.string())
    return column


def _nested_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_nested_text)
    return value.hex() if isinstance(value, bytes) else None if value is None else str(value)
