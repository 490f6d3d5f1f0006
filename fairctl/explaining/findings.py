"""What `explain` found: each feature's part of each gap, and the subgroups that fare worst."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from fairctl.base.errors import require
from fairctl.base.notes import Note
from fairctl.base.version import VERSION
from fairctl.metrics.record import Metric
from fairctl.results.findings import Findings
from fairctl.stats.estimate import Estimate

UNEXPLAINED = "(unexplained)"


@dataclass(kw_only=True)
class Subgroup:
    """Rows that a rule picks out. Their figures come from rows that played no part in finding it."""

    score: str
    kind: Literal["disparity", "calibration"]
    rule: str
    attribute: str | None
    group: str | None
    """For a disparity, the group that fares worse."""
    versus: str | None
    rows: int
    """For a disparity, those of the two groups."""
    group_rows: int | None
    share: float
    """Of everyone, by weight."""
    value: float
    """For a disparity, the group less the other. For calibration, the mean outcome less the mean score."""
    low: float
    high: float
    overall: float
    """The same figure in the whole table."""
    p_value: float
    """After Holm's correction for all the rules that were tested."""

    @property
    def estimate(self) -> Estimate:
        return Estimate(value=self.value, low=self.low, high=self.high)


@dataclass(frozen=True)
class Gap:
    """One group's gap in mean score, and its parts."""

    score: str
    attribute: str
    group: str
    versus: str
    parts: list[Metric]
    """The largest first, and last what is unexplained."""

    @property
    def features(self) -> list[Metric]:
        return self.parts[:-1]

    @property
    def unexplained(self) -> Metric:
        return self.parts[-1]

    @property
    def value(self) -> float:
        return sum(part.value or 0.0 for part in self.parts)


@dataclass(kw_only=True, repr=False)
class ExplanationFindings(Findings):
    FORMAT: ClassVar[str] = "fairctl.explanation"
    SCHEMA: ClassVar[str] = "fairctl.explaining.schema"
    FORMATS: ClassVar[tuple[str, ...]] = ("table", "json", "csv", "markdown")

    rows: int
    input: str
    where: list[str]
    label: str | None
    """The outcome whose misses were searched."""
    favourable: Literal["high", "low"] | None
    thresholds: dict[str, float | None]
    """With a cut-off, a subgroup's disparity is in the favourable rate. Without one, it is in the score."""
    decisions: list[str]
    """The score columns that hold decisions."""
    selected: list[str]
    weights: list[str]
    """The columns of --weight and --exposure."""
    inferred: list[str]
    features: list[str]
    captured: dict[str, float]
    """For each score, the share of its variance that the features' shapes account for."""
    min_rows: int
    seed: int
    fairctl: str = VERSION
    metrics: list[Metric]
    subgroups: list[Subgroup]
    notes: list[Note]

    def __post_init__(self) -> None:
        named = {*self.scores, *(subgroup.score for subgroup in self.subgroups)}
        require(self.metrics and named == {*self.thresholds} == {*self.captured}, "the metrics do not match the scores")

    @cached_property
    def gaps(self) -> list[Gap]:
        """In the order of the scores and attributes, and within an attribute the widest first."""
        found: dict[tuple[str, str], dict[tuple[str, str], list[Metric]]] = {}
        for m in self.metrics:
            if m.metric == "gap_contribution" and m.attribute and m.group and m.versus:
                found.setdefault((m.score, m.attribute), {}).setdefault((m.group, m.versus), []).append(m)
        return [
            gap
            for place, pairs in found.items()
            for gap in sorted((Gap(*place, *pair, parts) for pair, parts in pairs.items()), key=lambda g: -abs(g.value))
        ]
