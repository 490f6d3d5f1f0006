"""Charts with a number on each axis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairctl.reporting.charts import Arrows, Bars, Frontier, Lines, Shape
from fairctl.reporting.drawing.rows import bars
from fairctl.reporting.drawing.sheet import HEIGHT, Legend, Marks, Scale, Sheet
from fairctl.reporting.drawing.style import BLUE, GREY, MARKERS, colour, dash, guide_dash, marker, wrapped

LOW_PANEL = 0.8
SHAPE_HEIGHT = 1.35


def _plane(axes: Axes, x_axis: str, y_axis: str, legend: Legend) -> Sheet:
    across, down = Scale(wrapped(x_axis, 48), grid=True), Scale(wrapped(y_axis, 30), grid=True)
    return Sheet({"": axes}, across, down, legend=legend)


def lines(figure: Figure, chart: Lines) -> Sheet:
    column = figure.subplots(len(chart.panels), sharex=True, sharey=True, squeeze=False)[:, 0]
    panels, legend = dict(zip(chart.panels, column, strict=True)), {}
    for title, axes in panels.items():
        for position, (name, (x, y)) in enumerate(chart.panels[title].items()):
            points = marker(position) if chart.markers else None
            (legend[name],) = axes.plot(x, y, color=colour(position), ls=dash(position), marker=points, markersize=3.5)
            if name in chart.bands:
                axes.fill_between(x, *chart.bands[name], color=colour(position), alpha=0.14, linewidth=0)
        if chart.level is not None:
            axes.axhline(chart.level, color=GREY, linewidth=0.8)
        for name, place in chart.x_guides.items():
            legend[name] = axes.axvline(place, color=GREY, linestyle=":", linewidth=1)
        if chart.diagonal:
            ends = [axes.dataLim.x0, axes.dataLim.x1]
            axes.plot(ends, ends, color=GREY, linewidth=0.8, zorder=1)
        if chart.x_labels:
            # A period with no figure keeps its place.
            axes.set_xlim(-0.4, len(chart.x_labels) - 0.6)
    alone = len(panels) == 1
    across = Scale(wrapped(chart.x_axis, 48), _spaced(chart.x_labels) if chart.x_labels else None)
    down = Scale(wrapped(chart.y_axis, 30), None if alone else [], percent=chart.percent, grid=True)
    return Sheet(panels, across, down, HEIGHT if alone else LOW_PANEL, legend)


def _spaced(labels: Sequence[str]) -> Marks:
    """As many of the labels as fit."""
    room = max(2, 50 // (3 + max(map(len, labels))))
    return [(place, wrapped(labels[place])) for place in range(0, len(labels), math.ceil(len(labels) / room))]


def arrows(figure: Figure, chart: Arrows) -> Sheet:
    axes = figure.add_subplot()
    for start, end in chart.arrows:
        arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 6, "shrinkB": 6, "linewidth": 0.9}
        axes.annotate("", chart.points[end], chart.points[start], arrowprops=arrow)
    # Points can all but coincide, so they are named in a legend, where labels cannot collide.
    legend: Legend = {}
    for position, (name, point) in enumerate(chart.points.items()):
        laps = position // len(MARKERS)
        (legend[name],) = axes.plot(*point, marker(position), color=colour(position + laps), markersize=7)
    axes.margins(0.1)
    return _plane(axes, chart.x_axis, chart.y_axis, legend)


def frontier(figure: Figure, chart: Frontier) -> Sheet:
    axes = figure.add_subplot()
    legend: Legend = {}
    for position, (name, points) in enumerate(chart.series.items()):
        ends = [(x.value, x.low, x.high, y.value, y.low, y.high) for x, y in points]
        x, left, right, y, bottom, top = np.array(ends, dtype=float).reshape(-1, 6).T
        shade, line = colour(position), "-" if name in chart.joined else "none"
        axes.hlines(y, left, right, color=shade, linewidth=0.8, alpha=0.55)
        axes.vlines(x, bottom, top, color=shade, linewidth=0.8, alpha=0.55)
        size = 4.5 if len(points) > 1 else 7.5
        (legend[name],) = axes.plot(x, y, color=shade, linestyle=line, marker=marker(position), markersize=size)
    guides: list[tuple[Any, str, float]] = [(axes.axvline, *guide) for guide in chart.x_guides.items()]
    guides += [(axes.axhline, *guide) for guide in chart.y_guides.items()]
    for position, (rule, name, value) in enumerate(guides):
        legend[name] = rule(value, color=GREY, linestyle=guide_dash(position), linewidth=1)
    return _plane(axes, chart.x_axis, chart.y_axis, legend)


def shape(figure: Figure, chart: Shape) -> Sheet:
    if isinstance(chart.x, list):
        by_level = Bars(chart.x, chart.effects.tolist(), chart.axis, sign=chart.sign)
        return bars(figure, by_level, chart.level, chart.span)
    axes = figure.add_subplot()
    axes.axhline(chart.level, color=GREY, linewidth=0.8)
    axes.plot(chart.x, chart.effects, color=BLUE)
    axes.update_datalim([(chart.x[0], end) for end in chart.span or ()])
    across, down = Scale(wrapped(chart.feature, 48), grid=True), Scale(wrapped(chart.axis, 20), most=4, grid=True)
    return Sheet({"": axes}, across, down, SHAPE_HEIGHT)
