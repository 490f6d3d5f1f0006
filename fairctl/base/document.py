"""Versioned JSON files: saved whole, checked on load, and migrated from older versions."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, ClassVar, Self

from fairctl.base import limits
from fairctl.base.errors import InputError, quoted, require
from fairctl.base.files import PathLike, read_whole, write_whole


class Document:
    """A result that can be saved. Its file is defined by a schema, and not by this class's fields.

    Fields pass to and from the newest schema by name. Where the two differ, override `content` and `from_content`.
    """

    FORMAT: ClassVar[str]
    SCHEMA: ClassVar[str]
    """The module that holds the format's `VERSIONS`. It is imported only when a file is read or written."""
    INDENT: ClassVar[int | None] = None

    def content(self) -> dict[str, Any]:
        """What the newest schema holds."""
        return {name: getattr(self, name) for name in self._versions()[-1].__struct_fields__}

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Self:
        return built(cls, content)

    def to_json(self) -> str:
        import msgspec

        versions = self._versions()
        # Read back through the schema, so that nothing is written that could not be opened.
        saved = msgspec.json.decode(msgspec.json.encode(self.content(), enc_hook=_plain), type=versions[-1])
        content = {"format": self.FORMAT, "version": len(versions), **msgspec.structs.asdict(saved)}
        text = msgspec.json.format(msgspec.json.encode(content), indent=self.INDENT or -1).decode()
        # Escaped, users' text cannot drive a terminal.
        return (text if text.isascii() else re.sub(r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text)) + "\n"

    def file_content(self) -> bytes:
        content = self.to_json().encode()
        require(
            len(content) <= limits.FITTED_FILE_BYTES,
            f"The file would be over the limit of {limits.FITTED_FILE_BYTES >> 20} MB. Fit on fewer cells or columns.",
        )
        return content

    def save(self, path: PathLike) -> None:
        write_whole(path, self.file_content())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return load_one_of(path, [cls])

    @classmethod
    def or_loaded(cls, document: "Self | PathLike") -> Self:
        """The object itself, or the one saved at this path."""
        if isinstance(document, str | os.PathLike):
            return cls.load(document)
        require(isinstance(document, cls), f"Expected a {cls.FORMAT} or its path, not a {type(document).__name__}.")
        return document

    @classmethod
    def _versions(cls) -> Sequence[Any]:
        return import_module(cls.SCHEMA).VERSIONS


def built(kind: Any, content: Any) -> Any:
    """A dataclass, with those inside it, from plain values. Each checks itself as it is made."""
    import msgspec
    import numpy as np

    return msgspec.convert(content, kind, dec_hook=lambda _, values: np.array(values, dtype=float))


def load_one_of(path: PathLike, kinds: Iterable[type[Document]]) -> Any:
    return parse_one_of(read_whole(path, limits.FITTED_FILE_BYTES), os.fspath(path), kinds)


def parse_one_of(raw: bytes, name: str, kinds: Iterable[type[Document]]) -> Any:
    import msgspec

    try:
        # A shell on Windows saves redirected output as UTF-16, or with a byte-order mark.
        content = msgspec.json.decode(raw.decode(json.detect_encoding(raw)))
    except (ValueError, RecursionError) as error:
        wanted = " or ".join(kind.FORMAT for kind in kinds)
        raise InputError(f"{name} is not a {wanted} file, or is cut off or damaged: {error}.") from error
    kind = _kind_of(content.pop("format", None) if isinstance(content, dict) else None, kinds, name)
    version, versions = content.pop("version", None), kind._versions()
    require(type(version) is int and version >= 1, f"{name} is damaged: its version is {quoted(version)}.")
    require(
        version <= len(versions),
        f"{name} has format version {version}, newer than the {len(versions)} that this fairctl reads. "
        "Upgrade fairctl.",
    )
    try:
        saved = msgspec.convert(content, versions[version - 1])
        for newer in versions[version:]:
            saved = newer.migrated(saved)
        return kind.from_content(msgspec.to_builtins(saved))
    except ValueError as error:
        raise InputError(f"{name} is damaged: {str(error).replace('`', '').rstrip('.')}.") from error


def _kind_of(format: object, kinds: Iterable[type[Document]], name: str) -> type[Document]:
    wanted = []
    for kind in kinds:
        if format == kind.FORMAT:
            return kind
        wanted.append(kind.FORMAT)
    found = f"a {format} file" if re.fullmatch(r"fairctl\.\w{1,20}", str(format)) else "not a fairctl file"
    raise InputError(f"{name} is {found}, and a {' or '.join(wanted)} file is needed.")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)
