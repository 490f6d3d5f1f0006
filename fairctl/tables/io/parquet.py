"""Parquet files and folders, read by column or by batch."""

import gzip
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fairctl.base.errors import InputError, require
from fairctl.base.memory import require_memory
from fairctl.tables.columns.float32 import as_printed
from fairctl.tables.io.data import Source
from fairctl.tables.io.folder import list_folder, partitions
from fairctl.tables.io.pipe import Pipe
from fairctl.tables.table import Origin, Table, is_text, value_type, without_rows, without_views

BATCH_VALUES = 2_000_000
OPEN_FILES = 16
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass
class Part:
    name: str
    content: Path | Callable[[], IO[bytes]]
    partitions: dict[str, str | None]
    """Columns that the file's folder names hold, as in `region=north/part-0.parquet`."""
    int96: str = "us"
    """The unit for old-style timestamps. Arrow's own, nanoseconds, turns 9999-12-31 into a day in 1816."""

    def open(self, dictionary: Sequence[str] = (), int96: str | None = None) -> pq.ParquetFile:
        return pq.ParquetFile(
            self.content if isinstance(self.content, Path) else self.content(),
            read_dictionary=list(dictionary) or None,
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit=int96 or self.int96,
        )

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{self.name} is a cut-off or damaged Parquet file: {reason}") from error

    def completed(self, data: pa.Table) -> pa.Table:
        # Arrow's reader does not check text or dictionary codes, and damaged ones would crash later.
        data.validate(full=True)
        for name, value in self.partitions.items():
            data = data.append_column(name, pa.repeat(pa.scalar(value, pa.string()), data.num_rows))
        return data


class ParquetTable(Table):
    def __init__(self, parts: list[Part], origin: Origin) -> None:
        schemas, rows, old_stamps = [], 0, []
        for part in parts:
            with part.naming_damage(), part.open() as file:
                stored = file.schema_arrow
                part.partitions = {k: v for k, v in part.partitions.items() if k not in stored.names}
                schemas.append(without_views(part.completed(without_rows(stored)).schema))
                rows += file.metadata.num_rows
                old_stamps += [(part, name) for name in _int96_columns(file)]
            require(
                sorted(schemas[-1].names) == sorted(schemas[0].names),
                f"{part.name} and {parts[0].name} have different columns. A folder must hold one table.",
            )
        schema = _common_schema(schemas, origin.name)
        if _need_nanoseconds(old_stamps):
            for part, name in old_stamps:
                part.int96, position = "ns", schema.names.index(name)
                schema = schema.set(position, schema.field(position).with_type(pa.timestamp("ns")))
        super().__init__(without_rows(schema), origin)
        self._rows = rows
        self._parts = parts
        self._readers: dict[int, pq.ParquetFile] = {}

    @property
    def rows(self) -> int:
        return self._rows

    def head(self, rows: int) -> pa.Table:
        return next(self._slices(rows), self._data)

    def arrow(self) -> pa.Table:
        return pa.concat_tables(batch.arrow() for batch in self.batches())

    def batches(self, *, last: bool = False) -> Iterator[Table]:
        """In the `last` pass, whose rows go to a writer, repetitive text stays coded. That halves the work on it."""
        if not last:
            return super().batches()
        with self._parts[0].naming_damage():
            coded = self._coded_columns(self._parts[0], most_bytes=2)
        return self._numbered(self._pieces(coded))

    def _pieces(self, coded: Sequence[str] = ()) -> Iterator[pa.Table]:
        # The output may replace this file, which some systems refuse while it is open.
        while self._readers:
            self._readers.popitem()[1].close()
        done, rows = 0, min(1 << 18, max(1024, BATCH_VALUES // len(self.names)))
        for data in _gathered(self._slices(rows, coded), rows // 4):
            yield data
            done += data.num_rows
        self._require_all_rows(done)

    def _slices(self, rows: int, coded: Sequence[str] = ()) -> Iterator[pa.Table]:
        fields = [column.with_type(CODED_TEXT) if column.name in coded else column for column in self.schema]
        schema = pa.schema(fields, self.schema.metadata)
        for part in self._parts:
            with part.naming_damage(), part.open(coded and [*{*coded} & {*self._coded_columns(part)}]) as file:
                for batch in file.iter_batches(rows, use_threads=False):
                    data = part.completed(pa.Table.from_batches([batch]))
                    if data.schema != schema:
                        columns = data.columns if data.schema.names == self.names else data.select(self.names).columns
                        data = pa.table(list(map(_converted, columns, schema.types)), schema=schema)
                    yield data

    def _read(self, position: int) -> pa.ChunkedArray:
        name, kind = self.names[position], self.schema.types[position]
        require_memory(8 * self.rows, f"A column of {self.origin.name}, with {self.rows:,} rows,")
        occurrence = self.names[:position].count(name)
        chunks = []
        for number, part in enumerate(self._parts):
            with part.naming_damage():
                file = self._readers.get(number) or part.open(self._coded_columns(part))
                # Opening costs time for every column, so a wide file must not be opened once per column.
                if number < OPEN_FILES:
                    self._readers[number] = file
                for group in range(file.num_row_groups):
                    data = part.completed(file.read_row_group(group, [name], use_threads=False))
                    column = data.column(data.schema.get_all_field_indices(name)[occurrence])
                    chunks += _converted(column, CODED_TEXT if is_text(kind) else kind).chunks
        whole = pa.chunked_array(chunks)
        self._require_all_rows(len(whole))
        return whole

    def _coded_columns(self, part: Part, most_bytes: float = math.inf) -> list[str]:
        """The text that can stay dictionary-coded when read, at 4 bytes a row. That in a delta encoding cannot."""
        text = {column.name for column in self.schema if is_text(column.type) and self.names.count(column.name) == 1}
        with part.open() as file:
            groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
            stored = {c.path: [g.column(k) for g in groups] for k, c in enumerate(file.schema) if c.path in text}
            return [
                name
                for name, chunks in stored.items()
                if not any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings)
                and sum(chunk.total_uncompressed_size for chunk in chunks) <= most_bytes * file.metadata.num_rows
            ]

    def _require_all_rows(self, found: int) -> None:
        require(
            found == self.rows,
            f"{self.origin.name} is a damaged Parquet file: it promises {self.rows:,} rows, not {found:,}.",
        )


def parquet_file(source: Source, origin: Origin) -> Table:
    with source.unpacked() as file:
        if not isinstance(file, gzip.GzipFile):
            return ParquetTable([Part(origin.name, Path(source.path) if source.stamp() else source.open, {})], origin)
        unpacked = Pipe(file, origin.name)
        unpacked.length()
    return ParquetTable([Part(origin.name, unpacked.reader, {})], origin)


def parquet_folder(folder: Path, origin: Origin) -> Table:
    listing = list_folder(folder)
    if listing.skipped:
        origin.remarks.warn(f"Not read from {folder}: {listing.skipped_in_words()}.")
    origin.parts = listing.parts
    return ParquetTable([Part(str(path), path, partitions(path.relative_to(folder))) for path in listing.parts], origin)


def _gathered(slices: Iterator[pa.Table], least: int) -> Iterator[pa.Table]:
    """Small parts are joined, since each batch has a fixed cost and becomes a row group of the output."""
    for first in slices:
        held, rows = [first], first.num_rows
        while rows < least and (more := next(slices, None)) is not None:
            held.append(more)
            rows += more.num_rows
        yield pa.concat_tables(held).combine_chunks() if held[1:] else first


def _common_schema(schemas: list[pa.Schema], name: str) -> pa.Schema:
    if all(schema == schemas[0] for schema in schemas):
        return schemas[0]
    # One writer keeps a column as categories where another does not.
    plain = [
        pa.schema([f.with_type(f.type.value_type) if pa.types.is_dictionary(f.type) else f for f in schema])
        for schema in schemas
    ]
    try:
        return pa.unify_schemas(plain, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The files in {name} differ in their column types: {error}") from error


def _converted(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Where parts differ, a float32 0.7 must become 0.7, as it would if all the parts were float32."""
    if value_type(column) == pa.float32() and kind == pa.float64():
        values = as_printed(np.asarray(column.cast(pa.float32())))
        return pa.chunked_array([pa.array(values, mask=np.asarray(column.is_null()))])
    if kind == CODED_TEXT and not pa.types.is_dictionary(column.type):
        return column.cast(pa.string()).dictionary_encode()
    return column if column.type == kind else column.cast(kind)


def _int96_columns(file: pq.ParquetFile) -> list[str]:
    """Those that might hold nanoseconds. Spark, which writes most of them, never does."""
    stamps = {column.name for column in file.schema_arrow if pa.types.is_timestamp(column.type)}
    if not stamps or any(key.startswith(b"org.apache.spark") for key in file.metadata.metadata or {}):
        return []
    return [column.path for column in file.schema if column.path in stamps and column.physical_type == "INT96"]


def _need_nanoseconds(columns: list[tuple[Part, str]]) -> bool:
    """Whether some timestamp is finer than a microsecond, and none lies outside the years that nanoseconds span."""
    finer = False
    for part, name in columns:
        with part.naming_damage(), part.open(int96="us") as coarse, part.open(int96="ns") as fine:
            for pair in zip(*(file.iter_batches(columns=[name]) for file in (coarse, fine)), strict=True):
                micros, nanos = (np.asarray(batch[0].cast(pa.int64()).fill_null(0)) for batch in pair)
                if (np.abs(micros) > 2**63 // 1000).any():
                    return False
                finer |= bool((micros * 1000 != nanos).any())
    return finer
