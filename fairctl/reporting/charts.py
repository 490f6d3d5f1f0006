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
    series: Mapping[str, Sequence[Estimate | None]]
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
    bands: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)
    """The low and high ends of a curve's interval, by its name."""
    x_labels: Sequence[str] = ()
    """Names for x = 0, 1, 2 and so on, such as periods."""
    x_guides: Mapping[str, float] = field(default_factory=dict)
    percent: bool = False


@dataclass
class HeatMap:
    rows: list[str]
    columns: list[str]
    values: Floats
    """The lowest is the darkest."""
    texts: list[list[str]]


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
class Bars:
    """One signed bar per label."""

    labels: list[str]
    values: Sequence[float]
    axis: str
    percent: bool = False
    sign: int = 1
    """-1 if a bar to the right is the unfavourable one."""


@dataclass
class Shape:
    """One feature's effect: a line through a number's knots, or a bar for each level of a category."""

    x: Floats | list[str]
    effects: Floats
    feature: str
    axis: str
    level: float = 0.0
    """No effect: 0 for points, and 1 for factors."""
    span: tuple[float, float] | None = None
    """The least and greatest effect of any feature, so that all are drawn to one scale."""


@dataclass
class Frontier:
    """Candidates on two axes, each with its intervals."""

    series: Mapping[str, Sequence[tuple[Estimate, Estimate]]]
    """Each kind of candidate's (x, y) points."""
    x_axis: str
    y_axis: str
    joined: Sequence[str] = ()
    """The series whose points a line connects, in their order."""
    x_guides: dict[str, float] = field(default_factory=dict)
    y_guides: dict[str, float] = field(default_factory=dict)


@dataclass
class Spread:
    """One box per label."""

    labels: list[str]
    quantiles: Floats
    """A row per label: the whisker's start, the box's start, the median, the box's end and the whisker's end."""
    axis: str
    percent: bool = False


@dataclass
class Chart:
    name: str
    title: str
    caption: str
    drawing: Dots | Lines | HeatMap | Waterfall | Arrows | Bars | Shape | Frontier | Spread


@dataclass
class Part:
    """A chapter of the report."""

    title: str
    intro: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[Section] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """One line for each thing that the input cannot support, on what would add it."""
    sentences: list[str] = field(default_factory=list)
    """What the chapter adds to the first screen."""
    sampled: list[str] = field(default_factory=list)
    """For the provenance: what was measured on a sample, as in "the repair study, on 200,000 rows"."""
    in_sample: list[str] = field(default_factory=list)
    """For the provenance: what was measured on the rows that it was fitted on."""
    appendix: list[Section] = field(default_factory=list)
    """Tables for look-up, which stand together near the end of the page."""
    paragraphs: list[list[str]] = field(default_factory=list)
    """The lines of each paragraph of the user's own text."""

    @property
    def is_shown(self) -> bool:
        return bool(self.charts or self.paragraphs or any(table.rows or table.lines for table in self.tables))
