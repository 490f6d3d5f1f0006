"""The user's own words, such as purpose, justification and sign-off. They stay text."""

import os
import re

from fairctl.base.errors import InputError, require
from fairctl.base.files import PathLike, read_whole
from fairctl.reporting.contents import Part

MOST_BYTES = 1 << 20
UNTITLED = "Statement"


def statement_parts(path: PathLike) -> list[Part]:
    """A chapter for each line that starts with `# `. Blank lines part the paragraphs."""
    try:
        text = read_whole(path, MOST_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"--text {os.fspath(path)} is not UTF-8 text. Save it as plain text, in UTF-8.") from error
    require(text.strip(), f"--text {os.fspath(path)} is empty.")
    opening, *rest = re.split(r"^#+ +(.+)$", "\n".join(text.expandtabs(4).splitlines()), flags=re.MULTILINE)
    chapters = [(UNTITLED, opening)] * bool(opening.strip()) + list(zip(rest[::2], rest[1::2], strict=True))
    return [
        Part(title.strip(), paragraphs=[block.splitlines() for block in re.split(r"\n\s*\n", body.strip("\n"))])
        for title, body in chapters
    ]
