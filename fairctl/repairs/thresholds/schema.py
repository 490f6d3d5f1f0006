"""The fairctl.thresholds file."""

from typing import Literal

from fairctl.base.schema import Schema
from fairctl.tables.schema import KnownAttributeV1


class RuleV1(Schema):
    thresholds: list[float]
    shares: list[float]
    offset: float


class CellV1(Schema):
    levels: list[int]
    rows: int
    rule: RuleV1


class ThresholdsV1(Schema):
    score: str
    attributes: list[KnownAttributeV1]
    id: str | None
    seed: int
    rows: int
    constraint: Literal["equal-opportunity", "equalized-odds", "parity"]
    tolerance: float
    bounds: Literal["probability", "non-negative", "none"]
    fairctl: str
    cells: list[CellV1]


VERSIONS = (ThresholdsV1,)
