"""What may be given as a table: a path, a path with its reading options, or a frame."""

import gzip
import hashlib
import io
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

from fairctl.base import limits
from fairctl.base.errors import require
from fairctl.base.files import PathLike


@dataclass
class Source:
    """A file, a folder of Parquet files, or `-` for stdin, with the options that settle how to read it."""

    path: PathLike
    delimiter: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    _piped: bytes | None = field(default=None, init=False, repr=False)

    @property
    def name(self) -> str:
        return "stdin" if os.fspath(self.path) == "-" else os.fspath(self.path)

    def open(self) -> IO[bytes]:
        """The bytes from their start. A pipe can be read only once, so its bytes are kept."""
        from_stdin = os.fspath(self.path) == "-"
        if not from_stdin and os.path.isfile(self.path):
            return open(self.path, "rb")
        if self._piped is None:
            require(
                not from_stdin or (sys.stdin and not sys.stdin.isatty()),
                "No table given. Name a CSV or Parquet file, or pipe one in.",
            )
            with open(0 if from_stdin else self.path, "rb", closefd=not from_stdin) as pipe:
                self._piped = _read_bounded(pipe, self.name)
        return io.BytesIO(self._piped)

    def is_json(self) -> bool:
        try:
            with self.open() as file:
                return file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
        except OSError:
            return False

    def sha256(self) -> str:
        from fairctl.tables.io.parquet import folder_parts

        if os.path.isdir(self.path):
            hashes = "".join(Source(part.name).sha256() for part in folder_parts(Path(self.path)))
            return hashlib.sha256(hashes.encode()).hexdigest()
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


class Frame(Protocol):
    """A polars, pandas or pyarrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Data: TypeAlias = PathLike | Source | Frame


def as_source(data: Data) -> Source | Frame:
    return Source(data) if isinstance(data, str | os.PathLike) else data


def _read_bounded(file: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    too_large = f"{name} is over {limits.CSV_BYTES >> 30} GB, the limit for CSV and pipes. Use a Parquet file."
    if isinstance(file, io.BufferedReader):
        require(os.fstat(file.fileno()).st_size <= limits.CSV_BYTES, too_large)
    content = io.BytesIO()
    while piece := file.read(1 << 24):
        content.write(piece)
        require(content.tell() <= limits.CSV_BYTES, too_large)
    return content.getvalue()
