"""What `audit` and `compare` find: one flat list of metrics, from which every format is rendered."""

import math
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

from fairctl.errors import quoted, require, require_choice
from fairctl.files import PathLike, write_whole
from fairctl.fitted.document import Document
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.estimate import Estimate
from fairctl.notes import Note
from fairctl.version import VERSION

if TYPE_CHECKING:
    import polars as pl

Verdict = Literal["pass", "fail", "inconclusive"]
FORMAT_OF_EXTENSION = {".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown", ".xml": "junit"}


@dataclass(kw_only=True)
class Place:
    score: str
    metric: str
    attribute: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        require(self.metric in CATALOGUE, f"{quoted(self.metric)} is not a metric")


@dataclass(kw_only=True)
class Metric(Estimate, Place):
    """An estimate, and what it is an estimate of."""


def placed(
    estimates: dict[str, Estimate], score: str, attribute: str | None = None, group: str | None = None
) -> list[Metric]:
    """Metrics in the catalogue's order. A number too large for a float is undefined."""
    metrics = []
    for name in CATALOGUE:
        if (estimate := estimates.get(name)) is not None:
            metric = Metric(score=score, metric=name, attribute=attribute, group=group, **vars(estimate))
            if metric.value is not None and not math.isfinite(metric.value):
                metric.value, metric.low, metric.high, metric.note = None, None, None, "too large to compute"
            metrics.append(metric)
    return metrics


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


class Findings(Document):
    INDENT: ClassVar[int] = 1
    FORMATS: ClassVar[tuple[str, ...]]
    metrics: list[Metric]

    @cached_property
    def _by_place(self) -> dict[tuple[str, str, str | None, str | None], Metric]:
        return {(m.score, m.metric, m.attribute, m.group): m for m in self.metrics}

    @cached_property
    def scores(self) -> list[str]:
        return list(dict.fromkeys(metric.score for metric in self.metrics))

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Each attribute's groups."""
        found: dict[str, dict[str, None]] = {}
        for metric in self.metrics:
            if metric.attribute is not None:
                names = found.setdefault(metric.attribute, {})
                if metric.metric == "count" and metric.group is not None:
                    names[metric.group] = None
        return {attribute: list(names) for attribute, names in found.items()}

    def get(
        self, metric: str, attribute: str | None = None, group: str | None = None, *, score: str | None = None
    ) -> Metric | None:
        """One metric, by default of the last score."""
        return self._by_place.get((self.scores[-1] if score is None else score, metric, attribute, group))

    def value(
        self, metric: str, attribute: str | None = None, group: str | None = None, *, score: str | None = None
    ) -> float | None:
        found = self.get(metric, attribute, group, score=score)
        return None if found is None else found.value

    def table(self) -> "pl.DataFrame":
        import polars as pl

        kinds = {"rows": pl.Int64, "sampled": pl.Boolean}
        kinds |= dict.fromkeys(("value", "low", "high", "chance", "p_value", "deviation"), pl.Float64)
        schema = {column.name: kinds.get(column.name, pl.String) for column in fields(Metric)}
        return pl.DataFrame([vars(metric) for metric in self.metrics], schema=schema)

    def render(self, format: str = "table", *, detail: bool = False, ll144: bool = False) -> str:
        from fairctl.render.formats import render

        require_choice("--format", format, self.FORMATS)
        return render(self, format, detail=detail, ll144=ll144)

    def save(self, path: PathLike, format: str | None = None) -> None:
        write_whole(path, self.render(format or format_of(path)))

    def __str__(self) -> str:
        return self.render()


def format_of(path: PathLike) -> str:
    extension = os.path.splitext(path)[1].lower()
    require(
        extension in FORMAT_OF_EXTENSION or not extension,
        f"Metrics cannot be written as {extension}. Use {', '.join(FORMAT_OF_EXTENSION)}, or give --format.",
    )
    return FORMAT_OF_EXTENSION.get(extension, "table")


@dataclass(kw_only=True)
class Audit(Findings):
    FORMAT: ClassVar[str] = "fairctl.audit"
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


@dataclass(kw_only=True)
class Test:
    """Whether methods differ on a metric: ANOVA across all, or Tukey's HSD for a pair."""

    test: Literal["anova", "tukey"]
    metric: str
    attribute: str | None
    methods: list[str]
    p_value: float | None


@dataclass(kw_only=True)
class Comparison(Findings):
    FORMAT: ClassVar[str] = "fairctl.compare"
    FORMATS: ClassVar[tuple[str, ...]] = ("table", "json", "csv", "markdown")

    rows: int
    input: str
    folds: int
    """1 for the covariate-shift experiment."""
    paper: bool
    strength: float
    seed: int
    fairctl: str = VERSION
    metrics: list[Metric]
    tests: list[Test]
    notes: list[Note]

    def __post_init__(self) -> None:
        require(self.metrics, "there are no metrics")
