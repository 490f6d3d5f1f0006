"""The fairctl.audit file."""

from typing import Literal

from fairctl.base.schema import NoteV1, Schema
from fairctl.results.schema import MetricV1, Number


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


VERSIONS = (AuditV1,)
