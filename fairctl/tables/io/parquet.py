"""Parquet files and folders, read by column or by batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from fairctl.base.errors import InputError, require
from fairctl.tables.table import Origin, Table, is_text

BATCH_VALUES = 2_000_000
OPEN_FILES = 16


@dataclass
class Part:
    name: str
    content: Path | pa.Buffer
    partitions: dict[str, str | None]
    """Columns that the file's folder names hold, as in `region=north/part-0.parquet`."""

    def open(self, dictionary: list[str] | None = None) -> pq.ParquetFile:
        return pq.ParquetFile(
            self.content,
            read_dictionary=dictionary,
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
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
        schemas, rows = [], 0
        for part in parts:
            with part.naming_damage(), part.open() as file:
                stored = file.schema_arrow
                part.partitions = {k: v for k, v in part.partitions.items() if k not in stored.names}
                schemas.append(part.completed(pa.Table.from_batches([], stored)).schema)
                rows += file.metadata.num_rows
            require(
                sorted(schemas[-1].names) == sorted(schemas[0].names),
                f"{part.name} and {parts[0].name} have different columns. A folder must hold one table.",
            )
        try:
            schema = pa.unify_schemas(schemas, promote_options="permissive") if parts[1:] else schemas[0]
        except pa.ArrowException as error:
            raise InputError(f"The files in {origin.name} differ in their column types: {error}") from error
        super().__init__(pa.Table.from_batches([], schema), origin)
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

    def _pieces(self) -> Iterator[pa.Table]:
        done = 0
        for data in self._slices(min(1 << 18, max(1024, BATCH_VALUES // len(self.names)))):
            yield data
            done += data.num_rows
        self._require_all_rows(done)

    def _slices(self, rows: int) -> Iterator[pa.Table]:
        for part in self._parts:
            with part.naming_damage(), part.open() as file:
                for batch in file.iter_batches(rows):
                    data = part.completed(pa.Table.from_batches([batch]))
                    yield data if data.schema == self.schema else data.select(self.names).cast(self.schema)

    def _read(self, position: int) -> pa.ChunkedArray:
        name, kind = self.names[position], self.schema.types[position]
        occurrence = self.names[:position].count(name)
        chunks = []
        for number, part in enumerate(self._parts):
            with part.naming_damage():
                file = self._readers.get(number) or part.open(self._text_columns(part))
                # Opening costs time for every column, so a wide file must not be opened once per column.
                if number < OPEN_FILES:
                    self._readers[number] = file
                for group in range(file.num_row_groups):
                    data = part.completed(file.read_row_group(group, [name], use_threads=False))
                    column = data.column(data.schema.get_all_field_indices(name)[occurrence])
                    chunks += column.cast(pa.dictionary(pa.int32(), pa.string()) if is_text(kind) else kind).chunks
        whole = pa.chunked_array(chunks)
        self._require_all_rows(len(whole))
        return whole

    def _text_columns(self, part: Part) -> list[str]:
        """These stay dictionary-coded when read, at 4 bytes a row."""
        return [column.name for column in self.schema if is_text(column.type) and column.name not in part.partitions]

    def _require_all_rows(self, found: int) -> None:
        require(
            found == self.rows,
            f"{self.origin.name} is a damaged Parquet file: it promises {self.rows:,} rows, not {found:,}.",
        )


def folder_parts(folder: Path) -> list[Part]:
    parts = []
    for path in sorted(folder.rglob("*")):
        *folders, _ = steps = path.relative_to(folder).parts
        hidden = any(step.startswith((".", "_")) for step in steps)
        if path.is_file() and not hidden and path.suffix.lower() in ("", ".parquet", ".parq", ".pq"):
            pairs = (map(unquote, step.split("=", 1)) for step in folders if "=" in step)
            keys = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
            parts.append(Part(str(path), path, keys))
    require(parts, f"{folder} is a folder with no Parquet files in it.")
    return parts
