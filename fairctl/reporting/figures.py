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
from fairctl.reporting.drawing.sheet import arrange
from fairctl.reporting.drawing.style import FONT, FONT_SIZE, GREY, INK, wrapped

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
    "font.size": FONT_SIZE,
    "font.sans-serif": [FONT],
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fairctl",
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0,
    "lines.markersize": 4.5,
}


def draw(chart: Chart, format: str, *, titled: bool = False) -> bytes:
    settings: Any = _STYLE if format == "svg" else {**_STYLE, "font.family": _fonts()}
    with style.context(["default", settings]), warnings.catch_warnings():
        # An SVG keeps text as text, so the reader's own fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure()
        sheet = _DRAWERS[type(chart.drawing)](figure, chart.drawing)
        arrange(figure, sheet, wrapped(chart.title, 52) if titled else "")
        content = io.BytesIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type") if format == "svg" else ("Software",))
        figure.savefig(content, format=format, dpi=200, metadata=blank)
    return content.getvalue()


@cache
def _fonts() -> list[str]:
    """For an image that holds its own letters."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    wide_coverage = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Nirmala UI")
    return [FONT, *(name for name in wide_coverage if name in installed), "sans-serif"]
