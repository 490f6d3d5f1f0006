"""The fairctl.adjustment file."""

from typing import Literal

from fairctl.base.schema import Schema
from fairctl.models.engine.schema import ShapesV1
from fairctl.repairs.schema import CapV1
from fairctl.results.schema import MetricV2
from fairctl.tables.schema import AttributeV1, ConventionsV1


class KeptV1(Schema):
    attribute: str
    epsilon: float | None
    fitted: float
    held_out: float | None


class LeaningV1(Schema):
    feature: str
    share: float


class AdjustmentV1(Schema):
    score: str
    bounds: Literal["probability", "non-negative", "none"]
    shapes: ShapesV1
    coefficients: list[float]
    slope: float
    cap: CapV1 | None
    favourable: Literal["high", "low"] | None
    conventions: ConventionsV1
    attributes: list[AttributeV1]
    constraint: Literal["parity", "equal-opportunity", "equalized-odds"]
    within: list[str]
    where: list[str]
    strength: float
    rows: int
    seed: int
    fairctl: str
    kept: list[KeptV1]
    leaning: list[LeaningV1]
    held_out: list[MetricV2]


VERSIONS = (AdjustmentV1,)
