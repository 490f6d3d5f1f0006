"""Charts with a number on each axis."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairctl.reporting.charts import Arrows, Bars, Frontier, Lines, Shape
from fairctl.reporting.drawing.rows import bars
from fairctl.reporting.drawing.style import COLOURS, DASHES, GREY, HEIGHT, MARKERS, legend, mark_numbers, wrapped


def _plane(axes: Axes, x_axis: str, y_axis: str) -> None:
    mark_numbers(axes.xaxis, 5)
    mark_numbers(axes.yaxis, 5)
    axes.grid()
    axes.set(xlabel=wrapped(x_axis, 48), ylabel=wrapped(y_axis, 32))


def lines(figure: Figure, chart: Lines) -> None:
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
            if name in chart.bands:
                axes.fill_between(x, *chart.bands[name], color=COLOURS[position % 8], alpha=0.14, linewidth=0)
        if chart.level is not None:
            axes.axhline(chart.level, color=GREY, linewidth=0.8)
        for name, place in chart.x_guides.items():
            entries[name] = axes.axvline(place, color=GREY, linestyle=":", linewidth=1)
        if chart.diagonal:
            ends = [axes.dataLim.x0, axes.dataLim.x1]
            axes.plot(ends, ends, color=GREY, linewidth=0.8, zorder=1)
        axes.set_title(wrapped(title, 50, 2))
        mark_numbers(axes.xaxis, 5)
        mark_numbers(axes.yaxis, 5, percent=chart.percent)
        axes.grid(axis="y")
        if count > 1:
            axes.set_yticks([])
    if chart.x_labels:
        room = max(2, 50 // (3 + max(map(len, chart.x_labels))))
        marked = range(0, len(chart.x_labels), math.ceil(len(chart.x_labels) / room))
        panels[-1].set_xticks(marked, [wrapped(chart.x_labels[position]) for position in marked])
    panels[-1].set_xlabel(wrapped(chart.x_axis, 48))
    panels[count // 2].set_ylabel(wrapped(chart.y_axis, 32))
    legend(figure, entries)


def arrows(figure: Figure, chart: Arrows) -> None:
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
    _plane(axes, chart.x_axis, chart.y_axis)
    legend(figure, entries)


def frontier(figure: Figure, chart: Frontier) -> None:
    axes = figure.add_subplot()
    entries: dict[str, Any] = {}
    for position, (name, points) in enumerate(chart.series.items()):
        ends = [(x.value, x.low, x.high, y.value, y.low, y.high) for x, y in points]
        x, left, right, y, bottom, top = np.array(ends, dtype=float).reshape(-1, 6).T
        colour, line = COLOURS[position % 8], "-" if name in chart.joined else "none"
        axes.hlines(y, left, right, color=colour, linewidth=0.8, alpha=0.55)
        axes.vlines(x, bottom, top, color=colour, linewidth=0.8, alpha=0.55)
        size = 4.5 if len(points) > 1 else 7.5
        (entries[name],) = axes.plot(x, y, color=colour, linestyle=line, marker=MARKERS[position % 8], markersize=size)
    guides: list[tuple[Any, str, float]] = [(axes.axvline, *guide) for guide in chart.x_guides.items()]
    guides += [(axes.axhline, *guide) for guide in chart.y_guides.items()]
    for position, (rule, name, value) in enumerate(guides):
        entries[name] = rule(value, color=GREY, linestyle=DASHES[1 + position % 7], linewidth=1)
    _plane(axes, chart.x_axis, chart.y_axis)
    legend(figure, entries)


def shape(figure: Figure, chart: Shape) -> None:
    if isinstance(chart.x, list):
        bars(figure, Bars(chart.x, chart.effects.tolist(), chart.axis), chart.level, chart.span)
        return
    axes = figure.add_subplot()
    figure.set_figheight(1.9)
    axes.axhline(chart.level, color=GREY, linewidth=0.8)
    axes.plot(chart.x, chart.effects, color=COLOURS[0])
    axes.update_datalim([(chart.x[0], end) for end in chart.span or ()])
    _plane(axes, chart.feature, "")
    axes.set_ylabel(wrapped(chart.axis, 20))
