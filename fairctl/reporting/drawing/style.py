"""The colours and labels that all charts share."""

import textwrap
from typing import Any

from fairctl.render.text import chopped, printable

FONT, FONT_SIZE = "DejaVu Sans", 9.25
INK, GREY, GRID = "#1f2933", "#6b7580", "#e4e7eb"
# Okabe and Ito's palette for colour-blind readers. Each colour also has its own dash and marker.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9", "#777777")
BLUE, ORANGE = COLOURS[:2]
DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2)), (0, (6, 3)))
MARKERS = "osD^vPX*"


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def dash(position: int) -> Any:
    return DASHES[position % len(DASHES)]


def guide_dash(position: int) -> Any:
    """Never solid."""
    return DASHES[1 + position % (len(DASHES) - 1)]


def marker(position: int) -> str:
    return MARKERS[position % len(MARKERS)]


def wrapped(text: str, width: int = 24, most: int = 3) -> str:
    """A label on a few lines. A very long one loses its middle, since names often differ at the end."""
    lines = textwrap.wrap(printable(text), width, break_on_hyphens=False)
    lines = [part for line in lines for part in chopped(line, width)]
    return "\n".join(lines if len(lines) <= most else [*lines[: most - 1], "…" + lines[-1]])
