"""Sections as plain text that fits a terminal."""

import re
import textwrap
from collections.abc import Sequence

from fairctl.render.layout import Section
from fairctl.render.text import INTERVAL, cell_len, chopped, printable

WIDTH = 80
LEAST_NAME_WIDTH, NAME_WIDTH = 20, 32
"""Names wrap to let a table fit, down to the first. If it must be split anyway, they wrap at the second."""
_COLOURS = {"PASS": "32", "FAIL": "31", "INCONCLUSIVE": "33"}


def terminal(sections: Sequence[Section], width: int = WIDTH, *, colour: bool = False) -> str:
    blocks = []
    for section in sections:
        lines = [f"\x1b[1m{line}\x1b[0m" if colour else line for line in wrapped(section.title, width)]
        lines += _table(section, width) if section.rows else []
        indent = "  " if lines else ""
        for sentence in section.lines:
            lines += [
                _coloured(line) if colour else line for line in wrapped(sentence, width, indent, hanging=indent * 2)
            ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def wrapped(text: str, width: int, indent: str = "", *, hanging: str = "") -> list[str]:
    # An interval stays on one line. No text holds a NUL once it is printable.
    glued = INTERVAL.sub(lambda found: found[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(glued, width, initial_indent=indent, subsequent_indent=hanging, break_on_hyphens=False)
    return [part.replace("\0", " ") for line in lines for part in chopped(line, width)]


def _coloured(line: str) -> str:
    return re.sub(
        rf"^  ({'|'.join(_COLOURS)})\b", lambda found: f"  \x1b[1;{_COLOURS[found[1]]}m{found[1]}\x1b[0m", line
    )


def _table(section: Section, width: int) -> list[str]:
    """No cell is ever cut: long names wrap, and columns that do not fit go to a second table."""
    rows = [[printable(cell) for cell in row] for row in [section.header, *section.rows]]
    name_width, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    room = width - 2 - sum(size + 2 for size in widths)
    name_width = max(1, min(name_width, room if room >= LEAST_NAME_WIDTH else NAME_WIDTH))
    flush_left = section.text_columns()
    lines: list[str] = []
    for columns in _fitting(dict(enumerate(widths, 1)), width - 2 - name_width):
        lines += [""] if lines else []
        for row in rows:
            is_long = cell_len(row[0].rstrip()) > name_width
            name, *rest = wrapped(row[0], name_width, hanging="  ") if is_long else [row[0]]
            cells = "".join("  " + _padded(row[i], size, left=i in flush_left) for i, size in columns.items())
            lines += [f"  {_padded(name, name_width, left=True)}{cells}".rstrip(), *(f"  {more}" for more in rest)]
    return lines


def _fitting(widths: dict[int, int], room: int) -> list[dict[int, int]]:
    """The columns and their widths, in runs that each fit the room."""
    runs: list[dict[int, int]] = [{}]
    for column, width in widths.items():
        if runs[-1] and sum(size + 2 for size in [*runs[-1].values(), width]) > room:
            runs.append({})
        runs[-1][column] = width
    return runs


def _padded(text: str, width: int, *, left: bool) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if left else padding + text
