"""The fairctl.model file."""

from typing import Literal

from fairctl.base.schema import Schema
from fairctl.models.engine.schema import CategoryV1, NumberV1
from fairctl.tables.schema import AttributeV1

MeasurementsV1 = dict[str, float | None]


class EncodingV1(Schema):
    features: list[NumberV1 | CategoryV1]


class TrainedV1(Schema):
    coefficients: list[float]
    optimum: list[float]
    curvature: list[float]


class RunV1(Schema):
    rows: int
    strength: float
    sampled: bool
    converged: bool
    before: MeasurementsV1
    after: MeasurementsV1
    history: list[MeasurementsV1]
    seed: int
    fairctl: str


class ModelV1(Schema):
    label: str
    positive: str
    sensitive: list[AttributeV1]
    method: Literal["ifrt", "ifda"]
    paper: bool
    delta: float
    encoding: EncodingV1
    not_in_distance: list[str]
    coefficients: list[float]
    baseline: list[float]
    trained: TrainedV1
    training: RunV1
    effective_rows: float | None
    trade_off: list[MeasurementsV1]
    tuning: RunV1 | None


VERSIONS = (ModelV1,)
