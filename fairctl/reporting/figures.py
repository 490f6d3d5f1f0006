"""A chart as the bytes of an image."""

import io
import warnings
from functools import cache
from typing import Any

from matplotlib import font_manager, style
from matplotlib.figure import Figure

from fairctl.reporting import charts
from fairctl.reporting.charts import Chart
from fairctl.reporting.drawing import planes, rows
from fairctl.reporting.drawing.style import GREY, HEIGHT, INK, WIDTH, wrapped

_DRAWERS: dict[type, Any] = {
    charts.Dots: rows.dots,
    charts.HeatMap: rows.heat_map,
    charts.Waterfall: rows.waterfall,
    charts.Bars: rows.bars,
    charts.Spread: rows.spread,
    charts.Lines: planes.lines,
    charts.Arrows: planes.arrows,
    charts.Frontier: planes.frontier,
    charts.Shape: planes.shape,
}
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
            figure.suptitle(wrapped(chart.title, 52), fontweight="bold", fontsize=9.5)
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
