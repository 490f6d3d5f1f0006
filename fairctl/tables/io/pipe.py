"""Bytes that can be read only once, made readable from their start again."""

import io
import os
import stat
import tempfile
import threading
import weakref
from typing import IO, Any

from fairctl.base.errors import InputError

IN_MEMORY = 32 * 2**20
PIECE = 1 << 20


class Pipe:
    """What has been read is kept: in memory at first, and then in a temporary file that has no name."""

    def __init__(self, stream: IO[bytes], name: str, *, seekable: bool = False) -> None:
        self._name, self._stream = name, stream
        self._kept: IO[bytes] = stream if seekable else tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._start = stream.tell() if seekable else 0
        self._ended = seekable
        self._length = self._taken = stream.seek(0, os.SEEK_END) - self._start if seekable else 0
        self._lock = threading.Lock()
        for file in (stream, self._kept):
            weakref.finalize(self, file.close)

    @classmethod
    def opened(cls, path: int | str, name: str) -> "Pipe":
        stream = open(path, "rb", closefd=isinstance(path, str))  # noqa: SIM115
        return cls(stream, name, seekable=stat.S_ISREG(os.fstat(stream.fileno()).st_mode))

    def reader(self, *, last: bool = False) -> IO[bytes]:
        """The `last` reader keeps nothing more, so a pipe of any length passes through."""
        return io.BufferedReader(_Reader(self, last))

    def length(self) -> int:
        with self._lock:
            while not self._ended:
                self._keep(self._take(PIECE))
            return self._length

    def read(self, position: int, size: int, *, last: bool) -> bytes:
        with self._lock:
            if position < self._length:
                self._kept.seek(self._start + position)
                return self._kept.read(min(size, self._length - position))
            assert position >= self._taken, "a pipe was read again after its last pass"
            piece = b"" if self._ended else self._take(size)
            if piece and (not last or self._taken <= IN_MEMORY):
                self._keep(piece)
            return piece

    def _take(self, size: int) -> bytes:
        piece = self._stream.read(size)
        self._taken += len(piece)
        self._ended = not piece
        return piece

    def _keep(self, piece: bytes) -> None:
        try:
            self._kept.seek(self._length)
            self._kept.write(piece)
            self._kept.flush()
        except OSError as error:
            cure = "Set TMPDIR to a folder with room, or name a file in place of the pipe."
            raise InputError(f"Cannot keep a copy of {self._name}: {error.strerror or error}. {cure}") from error
        self._length += len(piece)


class _Reader(io.RawIOBase):
    def __init__(self, pipe: Pipe, last: bool) -> None:
        self._pipe, self._last, self._position = pipe, last, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        start = self._pipe.length() if whence == os.SEEK_END else self._position if whence == os.SEEK_CUR else 0
        self._position = start + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._pipe.read(self._position, len(buffer), last=self._last)
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
