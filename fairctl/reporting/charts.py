"""What a figure shows, apart from how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fairctl.base.arrays import Floats
from fairctl.render.layout import Section
from fairctl.stats.estimate import Estimate

Series = dict[str, tuple[Floats, Floats]]
"""Each curve's x and y, by its name."""


@dataclass
class Dots:
    """One line per label, with a dot and its interval for each series."""

    labels: list[str]
    series: dict[str, Sequence[Estimate | None]]
    axis: str
    guides: dict[str, float] = field(default_factory=dict)
    percent: bool = False


@dataclass
class Lines:
    """Panels, one above another, that share their axes' meaning and their legend."""

    panels: Mapping[str, Series]
    x_axis: str
    y_axis: str
    level: float | None = None
    diagonal: bool = False
    markers: bool = False


@dataclass
class HeatMap:
    rows: list[str]
    columns: list[str]
    values: Floats
    axis: str


@dataclass
class Waterfall:
    steps: list[str]
    totals: list[float]
    """At the start, and after each step."""
    axis: str


@dataclass
class Arrows:
    points: dict[str, tuple[float, float]]
    arrows: list[tuple[str, str]]
    x_axis: str
    y_axis: str


@dataclass
class Chart:
    name: str
    title: str
    caption: str
    drawing: Dots | Lines | HeatMap | Waterfall | Arrows


@dataclass
class Part:
    """A chapter of the report."""

    title: str
    intro: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[Section] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """One line for each thing that the input cannot support, on what would add it."""
