"""What surrounds a chart's panels: numbers and names along the axes, the legend and a title. Lengths are in inches.

matplotlib's own ticks and layout take two thirds of the time of a small chart, and a report has dozens.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from fairctl.render.text import cell_len
from fairctl.reporting.drawing.style import FONT, FONT_SIZE, GREY, GRID, wrapped

WIDTH = 4.6
HEIGHT = 2.1
TALL = 5
"""A panel higher than this has its marks at the top too."""
GAP = 0.07
RIGHT = 0.24
"""For the half of the last number that stands beyond the axis."""
LINE = 0.16
LEGEND_LINE = 0.19
LEGEND_KEY = 0.52
"""A legend entry's width, apart from its name."""

Marks = list[tuple[float, str]]
"""Places along an axis, each with its label."""
Legend = dict[str, Any]
"""What was drawn for each name. One with no name is not listed."""


@dataclass
class Scale:
    """One axis."""

    name: str = ""
    marks: Marks | None = None
    """None for round numbers."""
    most: int = 5
    percent: bool = False
    grid: bool = False
    turned: bool = False

    def marks_between(self, ends: tuple[float, float]) -> Marks:
        if self.marks is not None:
            return self.marks
        low, high = sorted(ends)
        places = MaxNLocator(self.most + 1, steps=[1, 2, 5, 10]).tick_values(low, high)
        slack, reach = 1e-9 * (high - low), max(-low, high)
        return [(place, self._label(place, reach)) for place in places if low - slack <= place <= high + slack]

    def _label(self, value: float, reach: float) -> str:
        if self.percent:
            return f"{round(100 * value, 12):z,.6g}%"
        # Under ten thousand, a number may be a year or a credit score.
        for least, size, suffix in ((1e9, 1e9, "bn"), (1e6, 1e6, "m"), (1e4, 1e3, "k")):
            if reach >= least and value:
                return f"{value / size:.9g}{suffix}"
        return f"{round(value, 15):z.9g}"


@dataclass
class Sheet:
    """Panels, one above another, that share their scales."""

    panels: dict[str, Axes]
    """By title."""
    across: Scale
    down: Scale
    height: float = HEIGHT
    """Of each panel."""
    legend: Legend = field(default_factory=dict)


def arrange(figure: Figure, sheet: Sheet, title: str) -> None:
    """Size the figure, and fill it from the bottom up."""
    panels = list(sheet.panels.values())
    x_ends, y_ends = panels[0].get_xlim(), panels[0].get_ylim()
    across, down = sheet.across.marks_between(x_ends), sheet.down.marks_between(y_ends)
    left = 3 * GAP + _height(sheet.down.name) + _widest(label for _, label in down)
    width = WIDTH - left - RIGHT

    def write(text: str, x: float, y: float, ha: str, va: str, **look: Any) -> None:
        if text:
            figure.text(x, y, text, ha=ha, va=va, transform=figure.dpi_scale_trans, **look)

    def mark_across(level: float, side: str) -> float:
        """`side` is that of the labels which faces the panel. Returns the level above them."""
        labels, turn = [label for _, label in across], 90 if sheet.across.turned else 0
        depth = _widest(labels) if turn else max(map(_height, labels), default=0.0)
        y = level + depth if side == "top" else level
        for place, label in across:
            write(label, left + width * _share(place, x_ends), y, "center", side, rotation=turn)
        return level + depth + GAP

    level = GAP + _add_legend(figure, sheet.legend)
    # A name that is wider than its axis moves left, to stay on the figure.
    middle = min(left + width / 2, WIDTH - GAP - _widest([sheet.across.name]) / 2)
    write(sheet.across.name, middle, level, "center", "bottom")
    level = lowest = mark_across(level + _height(sheet.across.name) + GAP / 2, "top")
    bottoms = {}
    for name, axes in reversed(sheet.panels.items()):
        bottoms[axes] = level
        for place, label in down:
            write(label, left - GAP, level + sheet.height * _share(place, y_ends), "right", "center_baseline")
        level += sheet.height + GAP
        write(wrapped(name, 50, 2), left, level - GAP / 2, "left", "bottom")
        level += _height(wrapped(name, 50, 2)) + GAP
    write(sheet.down.name, GAP, (lowest + level) / 2 - GAP, "left", "center", rotation=90, multialignment="center")
    level = mark_across(level - GAP, "bottom") if sheet.height > TALL else level
    write(title, WIDTH / 2, level, "center", "bottom", fontweight="bold")
    height = level + _height(title) + (GAP if title else 0)
    figure.set_size_inches(WIDTH, height)
    for axes, bottom in bottoms.items():
        axes.set_position((left / WIDTH, bottom / height, width / WIDTH, sheet.height / height))
        _rule(axes, sheet, [place for place, _ in across], [place for place, _ in down])


def _rule(axes: Axes, sheet: Sheet, across: Sequence[float], down: Sequence[float]) -> None:
    """Grid lines at the marks or, along the foot of a panel that has none, ticks."""
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)

    def grid(places: Sequence[float]) -> tuple[Any, Any]:
        return np.repeat(places, 3), np.tile([0, 1, np.nan], len(places))

    faint: dict[str, Any] = {"color": GRID, "linewidth": 0.8, "zorder": 0}
    if sheet.down.grid:
        axes.add_artist(Line2D(*grid(down)[::-1], transform=axes.get_yaxis_transform(), **faint))
    if sheet.across.grid:
        axes.add_artist(Line2D(*grid(across), transform=axes.get_xaxis_transform(), **faint))
    elif axes.spines["bottom"].get_visible():
        ticks = Line2D(across, np.zeros(len(across)), linestyle="none", marker="|", color=GREY, clip_on=False)
        ticks.set_transform(axes.get_xaxis_transform())
        axes.add_artist(ticks)


def _add_legend(figure: Figure, legend: Legend) -> float:
    """Returns its height."""
    named = {name: handle for name, handle in legend.items() if name}
    if not named:
        return 0.0
    labels = [wrapped(name, 44, 2) for name in named]
    room = int(WIDTH / (LEGEND_KEY + _widest(labels)))
    columns = max(1, min(len(labels), room))
    figure.legend(list(named.values()), labels, loc="lower center" if room else "lower left", ncols=columns)
    rows = math.ceil(len(labels) / columns)
    return rows * LEGEND_LINE + LINE * min(rows, sum("\n" in label for label in labels)) + GAP


def _share(place: float, ends: tuple[float, float]) -> float:
    return (place - ends[0]) / (ends[1] - ends[0])


def _height(text: str) -> float:
    return LINE * len(text.splitlines())


def _widest(texts: Iterable[str]) -> float:
    return max((_width(line) for text in texts for line in text.splitlines()), default=0.0)


@lru_cache(4096)
def _width(line: str) -> float:
    font = FontProperties(family=[FONT], size=FONT_SIZE)
    points, _, _ = text_to_path.get_text_width_height_descent(line, font, ismath=False)
    # That font lacks the characters of double width, and the reader's own draws them a full em wide.
    return float(points + 0.4 * FONT_SIZE * max(0, cell_len(line) - len(line))) / 72
