"""What may be given as a table: a path, a path with its reading options, or a frame."""

import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias, cast

from fairctl.base.errors import InputError, require
from fairctl.base.files import PathLike
from fairctl.tables.io.folder import list_folder
from fairctl.tables.io.pipe import Pipe
from fairctl.tables.io.signatures import GZIP


@dataclass
class Source:
    """A file, a folder of Parquet files, or `-` for stdin, with the options that settle how to read it."""

    path: PathLike
    delimiter: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    _pipe: Pipe | None = field(default=None, init=False, repr=False)

    @property
    def name(self) -> str:
        """For messages and saved files, which cannot hold a path's invalid bytes."""
        return "stdin" if os.fspath(self.path) == "-" else os.fsencode(self.path).decode(errors="replace")

    def open(self, *, last: bool = False) -> IO[bytes]:
        """The bytes from their start. A pipe's are kept for the next pass, unless this is the `last`."""
        from_stdin = os.fspath(self.path) == "-"
        if not from_stdin and os.path.isfile(self.path):
            return open(self.path, "rb")
        if self._pipe is None:
            require(
                not from_stdin or (sys.stdin and not sys.stdin.isatty()),
                "No table given. Name a CSV or Parquet file, or pipe one in.",
            )
            self._pipe = Pipe.opened(0 if from_stdin else os.fspath(self.path), self.name)
        return self._pipe.reader(last=last)

    @contextmanager
    def unpacked(self, *, last: bool = False) -> Iterator[IO[bytes]]:
        """Likewise, after gzip if there is any. Failures to read become errors that name the file."""
        try:
            with self.open(last=last) as file:
                is_gzip = file.read(len(GZIP)) == GZIP
                file.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzip else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name} is a cut-off or damaged gzip file: {error}.") from error
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from error

    def stamp(self) -> tuple[int, int, int] | None:
        """A file's size, time of change and identity. None for a pipe."""
        if self._pipe is not None or not os.path.isfile(self.path):
            return None
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns, status.st_ino

    def is_json(self) -> bool:
        try:
            with self.open() as file:
                return file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
        except OSError:
            return False

    def sha256(self) -> str:
        if os.path.isdir(self.path):
            hashes = "".join(Source(path).sha256() for path in list_folder(Path(self.path)).parts)
            return hashlib.sha256(hashes.encode()).hexdigest()
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


class Frame(Protocol):
    """A polars, pandas or pyarrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Data: TypeAlias = PathLike | Source | Frame


def as_source(data: Data) -> Source | Frame:
    return Source(data) if isinstance(data, str | os.PathLike) else data
