"""Charts with one row per name."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from fairctl.render.text import number
from fairctl.reporting.charts import Bars, Dots, HeatMap, Spread, Waterfall
from fairctl.reporting.drawing.style import (
    COLOURS,
    DASHES,
    GREY,
    INK,
    MARKERS,
    legend,
    mark_numbers,
    middles,
    name_rows,
    wrapped,
)


def _value_axis(axes: Axes, name: str, *, percent: bool = False) -> None:
    mark_numbers(axes.xaxis, 4, percent=percent)
    axes.grid(axis="x")
    axes.set_xlabel(wrapped(name, 34))


def dots(figure: Figure, chart: Dots) -> None:
    axes = figure.add_subplot()
    pitch = max(0.12 * len(chart.series) + 0.08, 0.9 / len(chart.labels))
    rows = middles(name_rows(figure, axes, chart.labels, pitch))
    entries: dict[str, Any] = {}
    for position, (name, estimates) in enumerate(chart.series.items()):
        shift = (position - (len(chart.series) - 1) / 2) * 0.09
        found = [
            (row + shift, e.value, e.low, e.high)
            for row, e in zip(rows, estimates, strict=True)
            if e and e.value is not None
        ]
        y, value, low, high = np.array(found, dtype=float).reshape(-1, 4).T
        colour, breaks = COLOURS[position % 8], np.full(len(y), np.nan)
        axes.plot(np.column_stack([low, high, breaks]).ravel(), np.repeat(y, 3), color=colour, linewidth=1.2)
        (entries[name],) = axes.plot(value, y, MARKERS[position % 8], color=colour)
    entries = entries if len(entries) > 1 else {}
    for position, (name, guide) in enumerate(chart.guides.items()):
        colour = COLOURS[position % 8] if len(chart.guides) > 1 else GREY
        entries[name] = axes.axvline(guide, color=colour, linestyle=DASHES[1 + position % 7], linewidth=1)
    _value_axis(axes, chart.axis, percent=chart.percent)
    legend(figure, entries)


def heat_map(figure: Figure, chart: HeatMap) -> None:
    axes = figure.add_subplot()
    narrow = max(map(cell_len, chart.columns)) * len(chart.columns) <= 30
    heads = [wrapped(name, 16, 2) for name in chart.columns]
    down = name_rows(figure, axes, chart.rows, max(0.28, 1.2 / len(chart.rows)), 0.4 if narrow else 1.4)
    # A slight difference must not span all the shades.
    lightest = np.nanmax(chart.values)
    reach = max(lightest - np.nanmin(chart.values), 0.5 * abs(lightest)) or 1.0
    shades = 0.08 + 0.8 * (lightest - chart.values) / reach
    edges = (np.arange(len(chart.columns) + 1) - 0.5, down)
    axes.pcolormesh(*edges, np.ma.masked_invalid(shades), cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    size = min(9, 330 / len(chart.columns) / max(len(text) for line in chart.texts for text in line))
    for (row, column), shade in np.ndenumerate(shades):
        colour = "white" if shade > 0.6 else INK
        place = (column, float(middles(down)[row]))
        axes.text(*place, chart.texts[row][column], ha="center", va="center", fontsize=size, color=colour)
    axes.set_xticks(range(len(heads)), heads, rotation=0 if narrow else 90, fontsize=9, linespacing=1)
    axes.tick_params(length=0, labeltop=narrow, labelbottom=not narrow or down[-1] > 5)
    axes.spines[:].set_visible(False)


def waterfall(figure: Figure, chart: Waterfall) -> None:
    axes = figure.add_subplot()
    totals = np.array(chart.totals)
    rows = middles(name_rows(figure, axes, ["before", *chart.steps, "after"], 0.38))
    starts = np.concatenate([[0], totals[:-1], [0]])
    sizes = np.concatenate([totals[:1], np.diff(totals), totals[-1:]])
    colours = [GREY, *(COLOURS[int(step > 0)] for step in np.diff(totals)), GREY]
    axes.barh(rows, sizes, 0.24, starts, color=colours)
    for row, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True)):
        sign = "+" if 0 < row <= len(chart.steps) and size > 0 else ""
        axes.annotate(
            sign + number(size, beside=totals[0]),
            (max(start, start + size), rows[row]),
            (4, 0),
            textcoords="offset points",
            va="center",
        )
    axes.set_xlim(0, totals.max() * 1.3 or 1)
    _value_axis(axes, chart.axis)


def bars(figure: Figure, chart: Bars, level: float = 0.0, span: tuple[float, float] | None = None) -> None:
    axes = figure.add_subplot()
    rows = middles(name_rows(figure, axes, chart.labels, 0.24))
    sizes = np.array(chart.values) - level
    axes.barh(rows, sizes, 0.16, level, color=[COLOURS[int(chart.sign * size < 0)] for size in sizes])
    axes.axvline(level, color=GREY, linewidth=0.8)
    axes.use_sticky_edges = False
    axes.update_datalim([(end, 0) for end in span or ()])
    axes.autoscale(axis="x")
    _value_axis(axes, chart.axis, percent=chart.percent)


def spread(figure: Figure, chart: Spread) -> None:
    axes = figure.add_subplot()
    rows = middles(name_rows(figure, axes, chart.labels, max(0.28, 0.9 / len(chart.labels))))
    least, lower, median, upper, most = chart.quantiles.T
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, least, most, color=COLOURS[0], linewidth=1.2)
    axes.barh(rows, upper - lower, 0.16, lower, color="#b9d9ec", edgecolor=COLOURS[0], zorder=2)
    axes.vlines(median, rows - 0.08, rows + 0.08, color=INK, linewidth=1.8, zorder=3)
    axes.use_sticky_edges = False
    _value_axis(axes, chart.axis, percent=chart.percent)
