"""Sections as plain text that fits a terminal."""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells

from fairctl.render.layout import Section
from fairctl.render.text import INTERVAL, printable

WIDTH = 80
NAME_WIDTH = 32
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
    # textwrap counts characters, and some are two cells wide.
    lines = [part for line in lines for part in (chop_cells(line, width) if cell_len(line) > width else [line])]
    return [line.replace("\0", " ") for line in lines]


def _coloured(line: str) -> str:
    return re.sub(
        rf"^  ({'|'.join(_COLOURS)})\b", lambda found: f"  \x1b[1;{_COLOURS[found[1]]}m{found[1]}\x1b[0m", line
    )


def _table(section: Section, width: int) -> list[str]:
    """No cell is ever cut: long names wrap, and columns that do not fit go to a second table."""
    rows = [[printable(cell) for cell in row] for row in [section.header, *section.rows]]
    widths = [max(cell_len(row[i]) for row in rows) for i in range(len(section.header))]
    room = width - 2 - sum(size + 2 for size in widths[1:])
    widths[0] = max(1, min(widths[0], max(room, NAME_WIDTH if room < 20 else room)))
    parts: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if parts[-1] and 2 + widths[0] + sum(widths[i] + 2 for i in [*parts[-1], column]) > width:
            parts.append([])
        parts[-1].append(column)
    flush_left = section.text_columns()
    lines: list[str] = []
    for part in parts:
        lines += [""] if lines else []
        for row in rows:
            name, *rest = (
                wrapped(row[0], widths[0], hanging="  ") if cell_len(row[0].rstrip()) > widths[0] else [row[0]]
            )
            cells = "".join("  " + _padded(row[i], widths[i], left=i in flush_left) for i in part)
            lines += [f"  {_padded(name, widths[0], left=True)}{cells}".rstrip(), *(f"  {more}" for more in rest)]
    return lines


def _padded(text: str, width: int, *, left: bool) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if left else padding + text
