"""Charts with one row per name."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from fairctl.render.text import cell_len, number
from fairctl.reporting.charts import Bars, Dots, HeatMap, Spread, Waterfall
from fairctl.reporting.drawing.sheet import Legend, Scale, Sheet
from fairctl.reporting.drawing.style import BLUE, GREY, INK, ORANGE, colour, guide_dash, marker, wrapped


class _Rows:
    """A panel that gives each name the height that it needs. Its y is in inches from the top."""

    def __init__(self, figure: Figure, names: Sequence[str], least: float) -> None:
        self._labels = [wrapped(name, 26) for name in names]
        self.edges = np.cumsum([0.0, *(max(least, 0.2 + 0.15 * label.count("\n")) for label in self._labels)])
        self.middles = (self.edges[:-1] + self.edges[1:]) / 2
        self.axes = figure.add_subplot()
        self.axes.set_ylim(self.edges[-1], 0)

    def sheet(self, across: Scale, legend: Legend | None = None) -> Sheet:
        names = Scale(marks=list(zip(self.middles.tolist(), self._labels, strict=True)))
        return Sheet({"": self.axes}, across, names, self.edges[-1], legend or {})


def _values(name: str, *, percent: bool = False) -> Scale:
    return Scale(wrapped(name, 34), most=4, percent=percent, grid=True)


def dots(figure: Figure, chart: Dots) -> Sheet:
    rows = _Rows(figure, chart.labels, max(0.12 * len(chart.series) + 0.08, 0.9 / len(chart.labels)))
    legend: Legend = {}
    for position, (name, estimates) in enumerate(chart.series.items()):
        shift = (position - (len(chart.series) - 1) / 2) * 0.09
        found = [
            (row + shift, e.value, e.low, e.high)
            for row, e in zip(rows.middles, estimates, strict=True)
            if e and e.value is not None
        ]
        y, value, low, high = np.array(found, dtype=float).reshape(-1, 4).T
        # One line draws all the intervals, since a NaN lifts the pen.
        ends = np.column_stack([low, high, np.full(len(y), np.nan)])
        rows.axes.plot(ends.ravel(), np.repeat(y, 3), color=colour(position), linewidth=1.2)
        (legend[name],) = rows.axes.plot(value, y, marker(position), color=colour(position))
    legend = legend if len(legend) > 1 else {}
    for position, (name, guide) in enumerate(chart.guides.items()):
        shade = colour(position) if len(chart.guides) > 1 else GREY
        legend[name] = rows.axes.axvline(guide, color=shade, linestyle=guide_dash(position), linewidth=1)
    return rows.sheet(_values(chart.axis, percent=chart.percent), legend)


def heat_map(figure: Figure, chart: HeatMap) -> Sheet:
    rows = _Rows(figure, chart.rows, max(0.28, 1.2 / len(chart.rows)))
    # A slight difference must not span all the shades.
    lightest = np.nanmax(chart.values)
    reach = max(lightest - np.nanmin(chart.values), 0.5 * abs(lightest)) or 1.0
    shades = np.ma.masked_invalid(0.08 + 0.8 * (lightest - chart.values) / reach)
    sides = np.arange(len(chart.columns) + 1) - 0.5
    rows.axes.pcolormesh(sides, rows.edges, shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    size = min(9, 330 / len(chart.columns) / max(len(text) for line in chart.texts for text in line))
    for (row, column), shade in np.ndenumerate(shades.filled(0)):
        text, ink = chart.texts[row][column], "white" if shade > 0.6 else INK
        rows.axes.text(column, rows.middles[row], text, ha="center", va="center", fontsize=size, color=ink)
    rows.axes.spines[:].set_visible(False)
    crowded = max(map(cell_len, chart.columns)) * len(chart.columns) > 30
    heads = [(float(place), wrapped(name, 16, 2)) for place, name in enumerate(chart.columns)]
    return rows.sheet(Scale(marks=heads, turned=crowded))


def waterfall(figure: Figure, chart: Waterfall) -> Sheet:
    rows = _Rows(figure, ["before", *chart.steps, "after"], 0.38)
    first, steps, last = chart.totals[0], np.diff(chart.totals).tolist(), chart.totals[-1]
    starts, sizes = [0.0, *chart.totals[:-1], 0.0], [first, *steps, last]
    colours = [GREY, *(ORANGE if step > 0 else BLUE for step in steps), GREY]
    signs = ["", *("+" if step > 0 else "" for step in steps), ""]
    rows.axes.barh(rows.middles, sizes, 0.24, starts, color=colours)
    for row, start, size, sign in zip(rows.middles, starts, sizes, signs, strict=True):
        label, end = sign + number(size, beside=first), max(start, start + size)
        rows.axes.annotate(label, (end, row), (4, 0), textcoords="offset points", va="center")
    rows.axes.set_xlim(0, max(chart.totals) * 1.3 or 1)
    return rows.sheet(_values(chart.axis))


def bars(figure: Figure, chart: Bars, level: float = 0.0, span: tuple[float, float] | None = None) -> Sheet:
    rows, sizes = _Rows(figure, chart.labels, 0.24), np.array(chart.values) - level
    colours = [ORANGE if chart.sign * size < 0 else BLUE for size in sizes]
    rows.axes.use_sticky_edges = False
    rows.axes.barh(rows.middles, sizes, 0.16, level, color=colours)
    rows.axes.axvline(level, color=GREY, linewidth=0.8)
    rows.axes.update_datalim([(end, 0) for end in span or ()])
    rows.axes.autoscale(axis="x")
    return rows.sheet(_values(chart.axis, percent=chart.percent))


def spread(figure: Figure, chart: Spread) -> Sheet:
    rows = _Rows(figure, chart.labels, max(0.28, 0.9 / len(chart.labels)))
    least, lower, median, upper, most = chart.quantiles.T
    axes, y = rows.axes, rows.middles
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(y, least, most, color=BLUE, linewidth=1.2)
    axes.barh(y, upper - lower, 0.16, lower, color="#b9d9ec", edgecolor=BLUE, zorder=2)
    axes.vlines(median, y - 0.08, y + 0.08, color=INK, linewidth=1.8, zorder=3)
    axes.use_sticky_edges = False
    return rows.sheet(_values(chart.axis, percent=chart.percent))
