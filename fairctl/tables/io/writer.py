"""Rows out, as CSV or Parquet, one batch at a time."""

import gzip
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from fairctl.base.errors import require, require_choice
from fairctl.base.files import PathLike

FORMATS = ("csv", "tsv", "csv.gz", "tsv.gz", "parquet")
_NOT_FOR_ROWS = (".json", ".jsonl", ".xls", ".xlsx", ".html", ".md", ".xml", ".zip", ".zst", ".feather")


def row_format(path: PathLike, chosen: str | None) -> str:
    if chosen is not None:
        require_choice("--format", chosen, FORMATS)
        return chosen
    name = os.fspath(path).lower()
    require(not name.endswith(_NOT_FOR_ROWS), f"Rows cannot be written as {path}. Use .csv, .tsv or .parquet.")
    if name.endswith((".parquet", ".parq", ".pq")):
        return "parquet"
    return ("tsv" if name.endswith((".tsv", ".tsv.gz")) else "csv") + (".gz" if name.endswith(".gz") else "")


def write_rows(batches: Iterable[pa.Table], file: IO[bytes], format: str) -> None:
    if format == "parquet":
        _write_parquet(iter(batches), file)
        return
    import polars as pl

    compressed = format.endswith(".gz")
    with gzip.GzipFile("", "wb", 3, file, mtime=0) if compressed else nullcontext(file) as sink:
        separator = "\t" if format.startswith("tsv") else ","
        for position, batch in enumerate(batches):
            # polars refuses repeated names, so the header is written as a row.
            frame = pl.DataFrame({str(i): pl.from_arrow(_printable(c)) for i, c in enumerate(batch.columns)})
            header = pl.DataFrame([[name or None] for name in batch.schema.names], orient="col")
            for piece in chain([header] if position == 0 else [], frame.iter_slices(1 << 18)):
                sink.write(piece.write_csv(separator=separator, include_header=False).encode())


def _write_parquet(batches: Iterator[pa.Table], file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    first = next(batches)
    names = first.schema.names
    require(
        len(set(names)) == len(names),
        "The table repeats a column name, which Parquet readers refuse. Rename one, or write CSV.",
    )
    # A dictionary that overflows costs time and saves nothing, so only repetitive columns get one.
    repetitive = [name for name in names if _is_repetitive(first[name].slice(0, 4096))]
    with pq.ParquetWriter(file, first.schema, use_dictionary=repetitive, write_page_checksum=True) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _is_repetitive(column: pa.ChunkedArray) -> bool:
    try:
        return len(column.unique()) <= len(column) / 2
    except pa.ArrowNotImplementedError:
        return False


def _printable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text for the types that CSV has no form for."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _printable(column.cast(kind.value_type))
    if pa.types.is_temporal(kind) or pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return column.cast(pa.string())
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.chunked_array([[_as_text(value) for value in column.to_pylist()]], pa.string())
    return column


def _as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_as_text)
    return value.hex() if isinstance(value, bytes) else None if value is None else str(value)
