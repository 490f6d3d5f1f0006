"""The fairctl.compare file."""

from typing import Any, Literal

from msgspec.structs import asdict

from fairctl.base.schema import NoteV1, Schema
from fairctl.results.schema import MetricV1, MetricV2


class TestV1(Schema):
    test: Literal["anova", "tukey"]
    metric: str
    attribute: str | None
    methods: list[str]
    p_value: float | None


class ComparisonV1(Schema):
    rows: int
    input: str
    folds: int
    paper: bool
    strength: float
    seed: int
    fairctl: str
    metrics: list[MetricV1]
    tests: list[TestV1]
    notes: list[NoteV1]


class TestV2(Schema):
    test: Literal["paired", "anova", "tukey"]
    metric: str
    attribute: str | None
    methods: list[str]
    p_value: float | None
    difference: float | None
    low: float | None
    high: float | None


class ComparisonV2(Schema):
    rows: int
    input: str
    folds: int
    paper: bool
    family: str
    shape: str
    strength: float
    epsilon: dict[str, float]
    favourable: Literal["high", "low"] | None
    where: list[str]
    seed: int
    fairctl: str
    metrics: list[MetricV2]
    tests: list[TestV2]
    notes: list[NoteV1]

    @classmethod
    def migrated(cls, old: ComparisonV1) -> "ComparisonV2":
        changed: dict[str, Any] = {
            "metrics": [MetricV2.migrated(metric) for metric in old.metrics],
            "tests": [TestV2(**asdict(test), difference=None, low=None, high=None) for test in old.tests],
        }
        return cls(**asdict(old) | changed, family="logistic", shape="linear", epsilon={}, favourable=None, where=[])


VERSIONS = (ComparisonV1, ComparisonV2)
