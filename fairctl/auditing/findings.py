"""What an audit found: its metrics, and a check for each limit."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from fairctl.base.errors import require
from fairctl.base.notes import Note
from fairctl.base.version import VERSION
from fairctl.metrics.record import Metric, Place
from fairctl.results.findings import Findings

Verdict = Literal["pass", "fail", "inconclusive"]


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
    note: str | None = None


@dataclass(kw_only=True, repr=False)
class AuditFindings(Findings):
    FORMAT: ClassVar[str] = "fairctl.audit"
    SCHEMA: ClassVar[str] = "fairctl.auditing.schema"
    FORMATS: ClassVar[tuple[str, ...]] = ("table", "json", "csv", "markdown", "junit")

    rows: int
    passed: bool = True
    input: str
    label: str | None
    weight: str | None
    thresholds: dict[str, float | None]
    favourable: Literal["high", "low"] | None
    """None if the user did not say, and high was assumed."""
    intersections: list[str]
    left_out: dict[str, list[str]]
    """Per attribute, the groups under --min-share."""
    delta: float | None = None
    seed: int
    fairctl: str = VERSION
    metrics: list[Metric]
    checks: list[Check] = field(default_factory=list)
    allow_inconclusive: bool = False
    notes: list[Note]

    def __post_init__(self) -> None:
        require(self.metrics and set(self.thresholds) == set(self.scores), "the metrics do not match the scores")

    @property
    def attributes(self) -> list[str]:
        """The sensitive attributes, without their intersections."""
        return [name for name in self.groups if name not in self.intersections]

    def blocked_by(self, check: Check) -> bool:
        return check.verdict == "fail" or (check.verdict == "inconclusive" and not self.allow_inconclusive)
