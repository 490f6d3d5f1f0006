"""What a comparison found: each method's metrics, and tests of their differences."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from fairctl.base.errors import require
from fairctl.base.notes import Note
from fairctl.base.version import VERSION
from fairctl.metrics.record import Metric
from fairctl.results.findings import Findings


@dataclass(kw_only=True)
class Test:
    """Whether methods differ on a metric. The paper has ANOVA across all, and Tukey's HSD for a pair."""

    test: Literal["paired", "anova", "tukey"]
    metric: str
    attribute: str | None
    methods: list[str]
    p_value: float | None
    difference: float | None = None
    """For a paired test: the second method less the first, with its 95% interval."""
    low: float | None = None
    high: float | None = None


@dataclass(kw_only=True, repr=False)
class ComparisonFindings(Findings):
    FORMAT: ClassVar[str] = "fairctl.compare"
    SCHEMA: ClassVar[str] = "fairctl.comparing.schema"
    FORMATS: ClassVar[tuple[str, ...]] = ("table", "json", "csv", "markdown")

    rows: int
    input: str
    folds: int
    """1 for the covariate-shift experiment."""
    paper: bool
    family: str
    shape: str
    strength: float
    epsilon: dict[str, float]
    favourable: Literal["high", "low"] | None
    where: list[str]
    seed: int
    fairctl: str = VERSION
    metrics: list[Metric]
    tests: list[Test]
    notes: list[Note]

    def __post_init__(self) -> None:
        require(self.metrics, "there are no metrics")
