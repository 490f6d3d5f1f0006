"""Output that appears whole or not at all."""

import io
import os
import shutil
import signal
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeAlias

from fairctl.base.errors import InputError, require

PathLike: TypeAlias = str | os.PathLike[str]


_HELD: "ContextVar[list[_Output] | None]" = ContextVar("held outputs", default=None)


@contextmanager
def together() -> Iterator[None]:
    """Every output that is written in this block appears when it ends, or none does."""
    if _HELD.get() is not None:
        yield
        return
    outputs: list[_Output] = []
    token = _HELD.set(outputs)
    with ExitStack() as last:
        try:
            yield
            last.enter_context(_sigpipe_put_off())
            _publish(outputs)
        finally:
            _HELD.reset(token)
            for output in outputs:
                output.discard()


@contextmanager
def whole_output(path: PathLike) -> Iterator[IO[bytes]]:
    """A file to write to, which reaches `path` only if the block succeeds. `-` is stdout."""
    name = os.fspath(path)
    require(not os.path.isdir(name), f"Cannot write {name}: it is a folder. Name a file.")
    with together():
        output = _Stream(name) if is_stream(name) else _File(name)
        held = _HELD.get()
        assert held is not None
        held.append(output)
        with _naming(name, output.CURE):
            yield output.open()
            output.finish()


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
def _naming(name: str, cure: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = "the output" if name == "-" else name
        raise InputError(f"Cannot write {place}: {error.strerror or error}.{cure}") from error


def _publish(outputs: "list[_Output]") -> None:
    # Streams go first, as they are the likeliest to fail. A file, unlike them, can be put back.
    ready = sorted((output for output in outputs if output.finished), key=lambda output: isinstance(output, _File))
    with ExitStack() as undo:
        for output in ready:
            with _naming(output.name):
                if isinstance(output, _File) and output is not ready[-1]:
                    output.keep_old()
                    undo.callback(output.restore)
                output.publish()
        undo.pop_all()


@contextmanager
def _sigpipe_put_off() -> Iterator[None]:
    """A reader that leaves early, as `head` does, ends the program only once the files are in place."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Output(ABC):
    CURE = ""

    def __init__(self, name: str) -> None:
        self.name = name
        self.finished = False
        self._file: IO[bytes] = io.BytesIO()

    @abstractmethod
    def open(self) -> IO[bytes]: ...

    @abstractmethod
    def publish(self) -> None: ...

    def finish(self) -> None:
        self._file.flush()
        self.finished = True

    def discard(self) -> None:
        with suppress(OSError):
            self._file.close()


class _Stream(_Output):
    """Held back until complete: the next command in a pipe cannot tell a short table from a whole one."""

    CURE = " It is held in a temporary file until it is complete. Set TMPDIR to a folder with room, or use -o."

    def open(self) -> IO[bytes]:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        return self._file

    def publish(self) -> None:
        self._file.seek(0)
        with (
            suppress(BrokenPipeError),
            open(sys.stdout.fileno(), "wb", closefd=False) if self.name == "-" else open(self.name, "ab") as stream,
        ):
            shutil.copyfileobj(self._file, stream, 1 << 20)


class _EagerWriter(io.BufferedWriter):
    """Has the disk start on each stretch as it is written, so that little is left to wait for at the end."""

    STRETCH = 16 * 2**20
    _started = _written = 0

    def write(self, content: Any) -> int:
        size = super().write(content)
        self._written += size
        if self._written - self._started > self.STRETCH and hasattr(os, "posix_fadvise"):
            with suppress(OSError):
                os.posix_fadvise(self.fileno(), self._started, self._written - self._started, os.POSIX_FADV_DONTNEED)
            self._started = self._written
        return size


class _File(_Output):
    """Written under a hidden name, and renamed."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._path = Path(name).resolve()
        hidden = f".{self._path.name[:60]}.{os.urandom(4).hex()}"
        self._partial, self._old = self._path.with_name(f"{hidden}.partial"), self._path.with_name(f"{hidden}.old")

    def open(self) -> IO[bytes]:
        self._file = _EagerWriter(io.FileIO(self._partial, "xb"))
        if self._path.exists():
            old = self._path.stat()
            # Anyone may keep a group of their own, and only root the owner.
            for owner, group in ((-1, old.st_gid), (old.st_uid, -1)) if hasattr(os, "chown") else ():
                with suppress(OSError):
                    os.chown(self._partial, owner, group)
            shutil.copymode(self._path, self._partial)
        return self._file

    def finish(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        super().finish()
        self._file.close()

    def keep_old(self) -> None:
        try:
            os.link(self._path, self._old)
        except OSError:
            # Some file systems have no links.
            if self._path.exists():
                shutil.copy2(self._path, self._old)

    def publish(self) -> None:
        self._partial.replace(self._path)

    def restore(self) -> None:
        with suppress(OSError):
            self._old.replace(self._path) if self._old.exists() else self._path.unlink()

    def discard(self) -> None:
        super().discard()
        for path in (self._partial, self._old):
            with suppress(OSError):
                path.unlink()
