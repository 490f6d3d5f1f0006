"""What a figure shows, apart from how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fairctl.base.arrays import Floats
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
    sign: int = 1
    """-1 if a greater effect is the unfavourable one."""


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
