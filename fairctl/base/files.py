"""Output that appears whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

from fairctl.base.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def whole_output(path: PathLike) -> Iterator[IO[bytes]]:
    """A file to write to, which reaches `path` only if the block succeeds. `-` is stdout."""
    name = os.fspath(path)
    if os.path.isdir(name):
        raise InputError(f"Cannot write {name}: it is a folder. Name a file.")
    try:
        with _spooled(name) if is_stream(name) else _renamed(Path(name).resolve()) as file:
            yield file
    except OSError as error:
        place = "the output" if name == "-" else name
        raise InputError(f"Cannot write {place}: {error.strerror or error}.") from error


def write_whole(path: PathLike, content: str | bytes) -> None:
    with whole_output(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def read_whole(path: PathLike, most: int) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from error
    if len(content) > most:
        raise InputError(f"{os.fspath(path)} is over the limit of {most // 2**20} MB. Is it the right file?")
    return content


def same_file(first: PathLike, second: PathLike) -> bool:
    """Whether two paths lead to one place. `-` is whatever stdin reads."""
    one, other = (os.path.realpath("/dev/stdin" if path == "-" else path) for path in (first, second))
    return one == other


def is_stream(name: str) -> bool:
    """A descriptor, device or pipe: written in place, since renaming over it would replace it."""
    if name == "-" or os.path.abspath(name).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(name) and not os.path.isfile(name)


@contextmanager
def _spooled(name: str) -> Iterator[IO[bytes]]:
    # Held back until complete: the next command in a pipe cannot tell a short table from a whole one.
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        with open(sys.stdout.fileno(), "wb", closefd=False) if name == "-" else open(name, "ab") as stream:
            shutil.copyfileobj(spool, stream, 1 << 20)


@contextmanager
def _renamed(path: Path) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".{path.name[:60]}.{os.urandom(4).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
