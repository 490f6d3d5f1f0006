"""The fairctl.audit file."""

from typing import Any, Literal

from msgspec.structs import asdict

from fairctl.base.schema import NoteV1, Schema
from fairctl.results.schema import MetricV1, MetricV2, Number


class CheckV1(Schema):
    score: str
    metric: str
    attribute: str | None
    group: str | None
    bound: Literal["min", "max"]
    limit: float
    verdict: Literal["pass", "fail", "inconclusive"]
    value: Number
    low: Number
    high: Number
    rows: int | None
    versus: str | None
    rows_needed: int | None
    regression: bool
    note: str | None


class AuditV1(Schema):
    rows: int
    passed: bool
    input: str
    label: str | None
    weight: str | None
    thresholds: dict[str, float | None]
    favourable: Literal["high", "low"] | None
    intersections: list[str]
    left_out: dict[str, list[str]]
    delta: float | None
    seed: int
    fairctl: str
    metrics: list[MetricV1]
    checks: list[CheckV1]
    allow_inconclusive: bool
    notes: list[NoteV1]


class CheckV2(CheckV1):
    segment: str | None
    feature: str | None
    earlier: Number
    threshold: Number
    proven: bool

    @classmethod
    def migrated(cls, old: CheckV1) -> "CheckV2":
        worst_case = old.low if old.bound == "min" else old.high
        doubtful = worst_case is not None and (worst_case < old.limit if old.bound == "min" else worst_case > old.limit)
        proven = not (old.verdict == "pass" and doubtful and not old.regression)
        return cls(**asdict(old), segment=None, feature=None, earlier=None, threshold=None, proven=proven)


class ScoreColumnV2(Schema):
    kind: Literal["probability", "rate", "amount", "decision"] | None
    cut_off: Literal["stated", "approve", "written", "assumed"] | None
    decisions: str | None


class AuditV2(Schema):
    rows: int
    people: int
    passed: bool
    input: str
    where: list[str]
    label: str | None
    positive: str | None
    weight: str | None
    count: str | None
    exposure: str | None
    columns: dict[str, ScoreColumnV2]
    thresholds: dict[str, float | None]
    approve: float | None
    selected: list[str]
    favourable: Literal["high", "low"] | None
    references: dict[str, str]
    by: list[str]
    period: str | None
    controls: list[str]
    inferred: list[str]
    family: str | None
    intersections: list[str]
    left_out: dict[str, list[str]]
    min_share: float | None
    delta: float | None
    seed: int
    fairctl: str
    definitions: int
    metrics: list[MetricV2]
    checks: list[CheckV2]
    allow_inconclusive: bool
    confident: bool
    notes: list[NoteV1]

    @classmethod
    def migrated(cls, old: AuditV1) -> "AuditV2":
        unrecorded: dict[str, Any] = dict.fromkeys(
            ("positive", "count", "exposure", "approve", "period", "family", "min_share")
        )
        unrecorded |= {name: [] for name in ("where", "selected", "by", "controls", "inferred")}
        listed: dict[str, Any] = {
            "metrics": list(map(MetricV2.migrated, old.metrics)),
            "checks": list(map(CheckV2.migrated, old.checks)),
        }
        return cls(
            **asdict(old) | listed | unrecorded,
            people=old.rows,
            columns={name: ScoreColumnV2(kind=None, cut_off=None, decisions=None) for name in old.thresholds},
            references={},
            definitions=1,
            confident=False,
        )


VERSIONS = (AuditV1, AuditV2)
