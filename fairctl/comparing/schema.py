"""The fairctl.compare file."""

from typing import Literal

from fairctl.base.schema import NoteV1, Schema
from fairctl.results.schema import MetricV1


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


VERSIONS = (ComparisonV1,)
