"""Versioned JSON files: saved whole, and checked on load."""

import dataclasses
import json
import os
import re
from typing import Any, ClassVar, Self

from fairctl import limits
from fairctl.errors import InputError, quoted, require
from fairctl.files import PathLike, read_whole, write_whole

UNSAVED = {"saved": False}
"""Field metadata for what belongs to one run and not to the file."""


class Document:
    """A dataclass whose fields are the file's. Renaming a field changes the format: see docs/formats.md."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1
    INDENT: ClassVar[int | None] = None
    __pydantic_config__: ClassVar[Any] = {"strict": True, "extra": "forbid", "allow_inf_nan": False}

    def to_json(self) -> str:
        content = {"format": self.FORMAT, "version": self.VERSION, **_plain(self)}
        separators = None if self.INDENT else (",", ":")
        return json.dumps(content, default=_plain, allow_nan=False, indent=self.INDENT, separators=separators) + "\n"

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
        return load_one_of(path, cls)

    @classmethod
    def given(cls, document: "Self | PathLike") -> Self:
        return document if isinstance(document, cls) else cls.load(document)  # type: ignore[arg-type]


def load_one_of(path: PathLike, *kinds: type[Document]) -> Any:
    return parse_one_of(read_whole(path, limits.FITTED_FILE_BYTES), os.fspath(path), *kinds)


def parse_one_of(raw: bytes, name: str, *kinds: type[Document]) -> Any:
    from pydantic import TypeAdapter, ValidationError
    from pydantic_core import from_json, to_json

    wanted = " or ".join(kind.FORMAT for kind in kinds)
    try:
        # A shell on Windows saves redirected output as UTF-16, or with a byte-order mark.
        content = from_json(raw.decode(json.detect_encoding(raw)), allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"{name} is not a {wanted} file, or is cut off or damaged: {error}.") from error
    found = content.pop("format", None) if isinstance(content, dict) else None
    kind = next((kind for kind in kinds if found == kind.FORMAT), None)
    if kind is None:
        other = f"a {found} file" if re.fullmatch(r"fairctl\.\w{1,20}", str(found)) else "not a fairctl file"
        raise InputError(f"{name} is {other}, and a {wanted} file is needed.")
    version = content.pop("version", None)
    require(type(version) is int and version >= 1, f"{name} is damaged: its version is {quoted(version)}.")
    require(
        version <= kind.VERSION,
        f"{name} has format version {version}, newer than the {kind.VERSION} that this fairctl reads. Upgrade fairctl.",
    )
    try:
        return TypeAdapter(kind).validate_json(to_json(content))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{name} is damaged{place and ' at '}{place}: {problem}.") from error


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.metadata != UNSAVED}
    return value.tolist()
