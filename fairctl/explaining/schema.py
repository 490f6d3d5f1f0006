"""The fairctl.explanation file."""

from typing import Literal

from fairctl.base.schema import NoteV1, Schema
from fairctl.results.schema import MetricV2


class SubgroupV1(Schema):
    score: str
    kind: Literal["disparity", "calibration"]
    rule: str
    attribute: str | None
    group: str | None
    versus: str | None
    rows: int
    group_rows: int | None
    share: float
    value: float
    low: float
    high: float
    overall: float
    p_value: float


class ExplanationV1(Schema):
    rows: int
    input: str
    where: list[str]
    label: str | None
    favourable: Literal["high", "low"] | None
    thresholds: dict[str, float | None]
    decisions: list[str]
    selected: list[str]
    weights: list[str]
    inferred: list[str]
    features: list[str]
    captured: dict[str, float]
    min_rows: int
    seed: int
    fairctl: str
    metrics: list[MetricV2]
    subgroups: list[SubgroupV1]
    notes: list[NoteV1]


VERSIONS = (ExplanationV1,)
