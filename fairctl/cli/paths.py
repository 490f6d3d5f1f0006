"""Refusing, before any work, an output that cannot be written or that would destroy an input."""

import os
from collections.abc import Mapping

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
