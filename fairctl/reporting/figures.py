"""Charts drawn with matplotlib. They are narrow, so that two fit a page and one fits a phone."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, chop_cells

from fairctl.base.arrays import Floats
from fairctl.render.text import number, printable
from fairctl.reporting.charts import Arrows, Chart, Dots, HeatMap, Lines, Waterfall

WIDTH = 4.6
HEIGHT = 3.0
INK, GREY = "#1f2933", "#6b7580"
# Okabe and Ito's palette for colour-blind readers. Each colour also has its own dash and marker.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9", "#777777")
DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2)), (0, (6, 3)))
MARKERS = "osD^vPX*"
_STYLE = {
    "font.size": 9.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fairctl",
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
    "lines.markersize": 4.5,
}


def draw(chart: Chart, format: str, *, titled: bool = False) -> bytes:
    settings: Any = {**_STYLE, "font.family": _fonts()}
    with style.context(["default", settings]), warnings.catch_warnings():
        # An SVG keeps text as text, so the reader's own fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(WIDTH, HEIGHT), layout="constrained")
        _DRAWERS[type(chart.drawing)](figure, chart.drawing)
        if titled:
            figure.suptitle(_wrapped(chart.title, 52), fontweight="bold", fontsize=9.5)
            figure.set_figheight(figure.get_figheight() + 0.3)
        content = io.BytesIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type") if format == "svg" else ("Software",))
        figure.savefig(content, format=format, dpi=200, metadata=blank)
    return content.getvalue()


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    wide_coverage = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Nirmala UI")
    return ["DejaVu Sans", *(name for name in wide_coverage if name in installed), "sans-serif"]


def _ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most + 1, steps=[1, 2, 5, 10])


def _wrapped(text: str, width: int = 24, most: int = 3) -> str:
    """A label on a few lines. A very long one loses its middle, since names often differ at the end."""
    lines = [part for line in textwrap.wrap(printable(text), width) for part in chop_cells(line, width)]
    return "\n".join(lines if len(lines) <= most else [*lines[: most - 1], "…" + lines[-1]])


def _legend(figure: Figure, entries: dict[str, Any]) -> None:
    labels = [_wrapped(name, 44, 2) for name in entries]
    columns = max(1, min(len(labels), 56 // (7 + max(cell_len(label) for label in labels))))
    figure.legend(
        list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1.2, fontsize=9
    )
    lines = sum(label.count("\n") + 1 for label in labels) / columns
    figure.set_figheight(figure.get_figheight() + 0.19 * np.ceil(lines) + 0.1)


def _name_rows(figure: Figure, axes: Axes, names: Sequence[str], least: float, margin: float = 0.7) -> Floats:
    """Give each name the height that it needs. Returns the edges between rows, in inches."""
    labels = [_wrapped(name, 26) for name in names]
    edges = np.cumsum([0.0, *(max(least, 0.2 + 0.14 * label.count("\n")) for label in labels)])
    figure.set_figheight(margin + edges[-1])
    axes.set_yticks(_middles(edges), labels, fontsize=9, linespacing=1.05)
    axes.set_ylim(edges[-1], 0)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labeltop=edges[-1] > 5)
    return edges


def _middles(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2


def _dots(figure: Figure, chart: Dots) -> None:
    axes = figure.add_subplot()
    pitch = max(0.12 * len(chart.series) + 0.08, 0.9 / len(chart.labels))
    rows = _middles(_name_rows(figure, axes, chart.labels, pitch))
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
        line = axes.axvline(guide, color=colour, linestyle=DASHES[1 + position % 7], linewidth=1)
        entries |= {name: line} if name else {}
    axes.xaxis.set_major_locator(_ticks(4))
    if chart.percent:
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    axes.grid(axis="x")
    axes.set_xlabel(_wrapped(chart.axis, 34))
    if entries:
        _legend(figure, entries)


def _lines(figure: Figure, chart: Lines) -> None:
    count = len(chart.panels)
    figure.set_figheight(HEIGHT - 0.3 if count == 1 else 0.5 + 1.1 * count)
    panels = figure.subplots(count, sharex=True, sharey=True, squeeze=False)[:, 0]
    entries: dict[str, Any] = {}
    for axes, (title, series) in zip(panels, chart.panels.items(), strict=True):
        for position, (name, (x, y)) in enumerate(series.items()):
            marker = MARKERS[position % 8] if chart.markers else None
            (entries[name],) = axes.plot(
                x, y, color=COLOURS[position % 8], linestyle=DASHES[position % 8], marker=marker, markersize=3.5
            )
        if chart.level is not None:
            axes.axhline(chart.level, color=GREY, linewidth=0.8)
        if chart.diagonal:
            ends = [axes.dataLim.x0, axes.dataLim.x1]
            axes.plot(ends, ends, color=GREY, linewidth=0.8, zorder=1)
        axes.set_title(_wrapped(title, 50, 2))
        axes.xaxis.set_major_locator(_ticks(5))
        axes.grid(axis="y")
        if count > 1:
            axes.set_yticks([])
    panels[-1].set_xlabel(_wrapped(chart.x_axis, 48))
    panels[count // 2].set_ylabel(_wrapped(chart.y_axis, 32))
    if any(entries):
        _legend(figure, entries)


def _heat_map(figure: Figure, chart: HeatMap) -> None:
    axes = figure.add_subplot()
    narrow = max(map(cell_len, chart.columns)) * len(chart.columns) <= 30
    heads = [_wrapped(name, 16, 2) for name in chart.columns]
    down = _name_rows(figure, axes, chart.rows, max(0.26, 1.2 / len(chart.rows)), 1.1 if narrow else 2.1)
    palette = matplotlib.colormaps["cividis"]
    edges = (np.arange(len(chart.columns) + 1) - 0.5, down)
    top = max(1.0, float(np.nanmax(chart.values)))
    mesh = axes.pcolormesh(
        *edges, np.ma.masked_invalid(chart.values), cmap=palette, vmin=0, vmax=top, edgecolors="white", linewidth=0.5
    )
    for (row, column), value in np.ndenumerate(chart.values):
        text, dark = ("–", False) if np.isnan(value) else (f"{value:.2f}", value < 0.55 * top)
        axes.text(
            column,
            float(_middles(down)[row]),
            text,
            ha="center",
            va="center",
            fontsize=8,
            color="white" if dark else "black",
        )
    axes.set_xticks(range(len(heads)), heads, rotation=0 if narrow else 90, fontsize=9, linespacing=1)
    axes.tick_params(length=0, labeltop=narrow and down[-1] > 5)
    axes.spines[:].set_visible(False)
    height = figure.get_figheight()
    bar = figure.colorbar(mesh, location="bottom", label=chart.axis, fraction=0.3 / height, aspect=28, pad=0.1 / height)
    if bar.solids:
        bar.solids.set_rasterized(True)


def _waterfall(figure: Figure, chart: Waterfall) -> None:
    axes = figure.add_subplot()
    totals = np.array(chart.totals)
    rows = _middles(_name_rows(figure, axes, ["before", *chart.steps, "after"], 0.38))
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
    axes.xaxis.set_major_locator(_ticks(4))
    axes.set_xlabel(chart.axis)


def _arrows(figure: Figure, chart: Arrows) -> None:
    axes = figure.add_subplot()
    figure.set_figheight(HEIGHT - 0.3)
    for start, end in chart.arrows:
        arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 6, "shrinkB": 6, "linewidth": 0.9}
        axes.annotate("", chart.points[end], chart.points[start], arrowprops=arrow)
    # Points can all but coincide, so they are named in a legend, where labels cannot collide.
    entries = {
        name: axes.plot(*point, MARKERS[position % 8], color=COLOURS[(position + position // 8) % 8], markersize=7)[0]
        for position, (name, point) in enumerate(chart.points.items())
    }
    axes.margins(0.1)
    axes.xaxis.set_major_locator(_ticks(5))
    axes.grid()
    axes.set(xlabel=chart.x_axis, ylabel=chart.y_axis)
    _legend(figure, entries)


_DRAWERS: dict[type, Any] = {Dots: _dots, Lines: _lines, HeatMap: _heat_map, Waterfall: _waterfall, Arrows: _arrows}
