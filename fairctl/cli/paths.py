"""Refusing, before any work, an output that cannot be written or that would destroy an input."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fairctl.base.errors import require
from fairctl.base.files import is_stream, same_file
from fairctl.base.options import Declared


def check_paths(paths: Mapping[str, str], options: Mapping[str, Declared], may_replace: str | None) -> None:
    for name, path in paths.items():
        options[name].checked(path)
    outputs = [name for name in paths if options[name].option.path == "output"]
    for name in outputs:
        if is_stream(path := paths[name]):
            continue
        require(os.path.isdir(os.path.dirname(path) or "."), f"Cannot write {path}: its folder does not exist.")
        for other, other_path in paths.items():
            harmless = (
                other == name
                or (other in outputs and other_path == "-")
                or (name, other) in (("output", may_replace), ("save", "transport"))
            )
            require(
                harmless or not same_file(other_path, path),
                f"Writing {path} would destroy the {other.replace('_', ' ')} file of the same name. "
                "Choose another name.",
            )
            if os.path.isdir(other_path) and os.path.exists(path) and other not in outputs:
                _refuse_part(path, other_path)


def _refuse_part(path: str, folder: str) -> None:
    from fairctl.tables.io.folder import list_folder, refuse_part

    with suppress(OSError):
        refuse_part(path, list_folder(Path(folder)).parts, folder)
