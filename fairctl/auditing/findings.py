"""What an audit found: its metrics, and a check for each limit."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from fairctl.base.errors import require
from fairctl.base.notes import Note
from fairctl.base.version import VERSION
from fairctl.metrics.kinds import Kind
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.record import Metric, Place
from fairctl.results.findings import Findings
from fairctl.tables.columns.groups import UNKNOWN

Verdict = Literal["pass", "fail", "inconclusive"]
DEFINITIONS = 2
"""Raised whenever a metric's meaning changes, so that --against never compares two different things."""


@dataclass(kw_only=True)
class Check(Place):
    bound: Literal["min", "max"]
    limit: float
    verdict: Verdict
    value: float | None = None
    low: float | None = None
    high: float | None = None
    rows: int | None = None
    versus: str | None = None
    rows_needed: int | None = None
    """If inconclusive, about how many rows in all would settle it."""
    regression: bool = False
    """Whether the limit comes from an earlier audit."""
    earlier: float | None = None
    """For a regression, the earlier audit's value."""
    threshold: float | None = None
    """The cut-off, if the metric depends on it."""
    proven: bool = True
    """False if the value meets the limit and part of its interval does not."""
    note: str | None = None


@dataclass(kw_only=True)
class ScoreColumn:
    """How a score column was read."""

    kind: Kind | None
    """None in an audit from before kinds were recorded."""
    cut_off: Literal["stated", "approve", "written", "assumed"] | None
    """Where its threshold came from: --threshold, --approve, a column of decisions, or nowhere but the kind."""
    decisions: str | None = None
    """The column in which its decisions were written."""


@dataclass(kw_only=True, repr=False)
class AuditFindings(Findings):
    FORMAT: ClassVar[str] = "fairctl.audit"
    SCHEMA: ClassVar[str] = "fairctl.auditing.schema"
    FORMATS: ClassVar[tuple[str, ...]] = ("table", "json", "csv", "markdown", "junit")

    rows: int
    people: int
    """The rows, or with --count, the people that they stand for."""
    passed: bool = True
    input: str
    where: list[str] = field(default_factory=list)
    label: str | None
    positive: str | None = None
    """The label value that a high score predicts. None if the label is an amount."""
    weight: str | None
    count: str | None = None
    exposure: str | None = None
    columns: dict[str, ScoreColumn]
    thresholds: dict[str, float | None]
    approve: float | None = None
    selected: list[str] = field(default_factory=list)
    favourable: Literal["high", "low"] | None
    """None if the user did not say, and high was assumed."""
    references: dict[str, str] = field(default_factory=dict)
    """Per attribute, the group that the user chose to compare with."""
    by: list[str] = field(default_factory=list)
    period: str | None = None
    """If the segments are periods in time order: month, quarter or year."""
    controls: list[str] = field(default_factory=list)
    inferred: list[str] = field(default_factory=list)
    """The attributes that are known only as probabilities."""
    family: str | None = None
    intersections: list[str]
    left_out: dict[str, list[str]]
    """Per attribute, the groups under --min-share."""
    min_share: float | None = None
    delta: float | None = None
    seed: int
    fairctl: str = VERSION
    definitions: int = DEFINITIONS
    metrics: list[Metric]
    checks: list[Check] = field(default_factory=list)
    allow_inconclusive: bool = False
    confident: bool = False
    notes: list[Note]

    def __post_init__(self) -> None:
        require(self.metrics and set(self.thresholds) == set(self.scores), "the metrics do not match the scores")

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.favourable)

    @property
    def attributes(self) -> list[str]:
        """The sensitive attributes, without their intersections."""
        return [name for name in self.groups if name not in self.intersections]

    def compared_groups(self, attribute: str, segment: str | None = None) -> list[str]:
        """The groups that an attribute's gaps, ratios and checks are about."""
        skipped = {UNKNOWN, *self.left_out.get(attribute, [])}
        groups = self.groups.get(attribute, [])
        return [
            group for group in groups if group not in skipped and self.get("share", attribute, group, segment=segment)
        ]

    def blocked_by(self, check: Check) -> bool:
        return check.verdict == "fail" or (check.verdict == "inconclusive" and not self.allow_inconclusive)
