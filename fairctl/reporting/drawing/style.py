"""The colours, labels and legends that all charts share."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, chop_cells

from fairctl.base.arrays import Floats
from fairctl.render.text import printable

WIDTH = 4.6
HEIGHT = 3.0
INK, GREY = "#1f2933", "#6b7580"
# Okabe and Ito's palette for colour-blind readers. Each colour also has its own dash and marker.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9", "#777777")
DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2)), (0, (6, 3)))
MARKERS = "osD^vPX*"


def mark_numbers(axis: Axis, most: int, *, percent: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(most + 1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{100 * value:z,.6g}%" if percent else _short(value, axis))


def _short(value: float, axis: Axis) -> str:
    # Under ten thousand, a number may be a year or a credit score.
    reach = np.abs(axis.get_view_interval()).max()
    for least, size, suffix in ((1e9, 1e9, "bn"), (1e6, 1e6, "m"), (1e4, 1e3, "k")):
        if reach >= least and value:
            return f"{value / size:.9g}{suffix}"
    return f"{round(value, 15):z.9g}"


def wrapped(text: str, width: int = 24, most: int = 3) -> str:
    """A label on a few lines. A very long one loses its middle, since names often differ at the end."""
    lines = [
        part
        for line in textwrap.wrap(printable(text), width, break_on_hyphens=False)
        for part in chop_cells(line, width)
    ]
    return "\n".join(lines if len(lines) <= most else [*lines[: most - 1], "…" + lines[-1]])


def legend(figure: Figure, entries: dict[str, Any]) -> None:
    entries = {name: handle for name, handle in entries.items() if name}
    if not entries:
        return
    labels = [wrapped(name, 44, 2) for name in entries]
    columns = max(1, min(len(labels), 56 // (7 + max(cell_len(label) for label in labels))))
    figure.legend(
        list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1.2, fontsize=9
    )
    lines = sum(label.count("\n") + 1 for label in labels) / columns
    figure.set_figheight(figure.get_figheight() + 0.19 * np.ceil(lines) + 0.1)


def name_rows(figure: Figure, axes: Axes, names: Sequence[str], least: float, margin: float = 0.7) -> Floats:
    """Give each name the height that it needs. Returns the edges between rows, in inches."""
    labels = [wrapped(name, 26) for name in names]
    edges = np.cumsum([0.0, *(max(least, 0.2 + 0.14 * label.count("\n")) for label in labels)])
    figure.set_figheight(margin + edges[-1])
    axes.set_yticks(middles(edges), labels, fontsize=9, linespacing=1.05)
    axes.set_ylim(edges[-1], 0)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labeltop=edges[-1] > 5)
    return edges


def middles(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2
