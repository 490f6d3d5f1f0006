"""What a search found: every candidate, the rule of the choice, and how the chosen one did on untouched rows."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeAlias

from fairctl.auditing.findings import Check
from fairctl.base.errors import require
from fairctl.base.notes import Note
from fairctl.base.version import VERSION
from fairctl.metrics.outcome import End
from fairctl.metrics.record import Metric
from fairctl.repairs.adjust.layout import Leaning
from fairctl.repairs.choices import Constraint
from fairctl.results.findings import Findings
from fairctl.stats.estimate import Estimate

GIVEN = "given"
DISPARITY, MOVEMENT = "disparity", "movement"
Verdict: TypeAlias = Literal["found", "already-met", "none-qualifies", "not-better", "not-confirmed"]
Kind: TypeAlias = Literal["given", "adjustment", "eased", "removal"]
"""An eased adjustment goes only as far for each attribute as that one's limits need."""
Standing: TypeAlias = Literal["clear", "met", "missed"]
"""Whether the budget and the limits hold with a margin for chance, only for the values, or not at all."""


@dataclass(kw_only=True)
class Measure:
    """A figure of a candidate, and its paired difference from the given model's."""

    metric: str
    """An audit's metric; `disparity`, by which candidates are ranked; or `movement`, the mean change in a score."""
    attribute: str | None
    value: float
    low: float | None
    high: float | None
    difference: float
    difference_low: float
    difference_high: float

    @property
    def estimate(self) -> Estimate:
        return Estimate(value=self.value, low=self.low, high=self.high)


@dataclass(kw_only=True)
class Candidate:
    name: str
    kind: Kind
    epsilon: dict[str, float] = field(default_factory=dict)
    """For an adjustment, the share of each attribute's unfairness that it was asked to keep."""
    feature: str | None = None
    """For a removal, the feature whose effect is taken out."""
    threshold: float | None = None
    standing: Standing = "clear"
    figures: list[Measure] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    leaning: list[Leaning] = field(default_factory=list)

    def get(self, metric: str, attribute: str | None = None) -> Measure | None:
        return next((own for own in self.figures if (own.metric, own.attribute) == (metric, attribute)), None)

    def figure(self, metric: str) -> Measure:
        """One that every candidate has."""
        found = self.get(metric)
        assert found is not None
        return found


@dataclass(kw_only=True)
class Rule:
    fairness: str
    """The metric behind `disparity`."""
    cost: str
    """auc, gini or, with no label, movement."""
    budget: float | None
    """The most of it that may be lost."""
    min: dict[str, float]
    max: dict[str, float]

    @property
    def has_limits(self) -> bool:
        return bool(self.min or self.max)


@dataclass(kw_only=True, repr=False)
class SearchFindings(Findings):
    FORMAT: ClassVar[str] = "fairctl.search"
    SCHEMA: ClassVar[str] = "fairctl.searching.schema"
    FORMATS: ClassVar[tuple[str, ...]] = ("table", "json", "csv", "markdown")

    verdict: Verdict
    input: str
    sha256: str | None
    """Of the input, if it is a file."""
    holdout: str | None
    where: list[str]
    rows: int
    parts: dict[str, int]
    """The rows for fitting, choosing and confirming."""
    score: str
    label: str | None
    positive: str | None
    weights: list[str]
    """The columns of --weight, --count and --exposure."""
    attributes: list[str]
    inferred: list[str]
    features: list[str]
    constraint: Constraint
    favourable: End | None
    approve: float | None
    min_share: float
    max_change: float | None
    strength: float
    rule: Rule
    seed: int
    fairctl: str = VERSION
    candidates: list[Candidate]
    """On the rows for choosing. The given model comes first."""
    chosen: Candidate | None
    """On the rows for confirming."""
    rejected: Candidate | None
    """The same, for one that was picked and did not hold up."""
    metrics: list[Metric]
    """The audit of the rows for confirming: of the given model, and of the one that was picked."""
    notes: list[Note]

    def __post_init__(self) -> None:
        require(self.candidates and self.candidates[0].kind == GIVEN, "the given model must be the first candidate")
        require((self.chosen is not None) == (self.verdict in ("found", "already-met")), "the verdict does not fit")
        require(set(self.parts) == {"fitting", "choosing", "confirming"}, "a part of the rows is missing")
        judged = [*self.candidates, *filter(None, [self.chosen, self.rejected])]
        require(all(own.get(DISPARITY) and own.get(self.rule.cost) for own in judged), "a candidate lacks a figure")

    @property
    def picked(self) -> Candidate | None:
        return self.chosen or self.rejected
