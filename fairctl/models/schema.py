"""The fairctl.model file."""

import struct
from typing import Any, Literal

from msgspec.structs import asdict

from fairctl.base.schema import Schema
from fairctl.models.engine.schema import CategoryV1, KnottedV1, NumberV1, ShapesV1
from fairctl.tables.schema import AttributeV1, ConventionsV1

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


class FamilyV2(Schema):
    name: Literal["logistic", "gaussian", "poisson", "gamma", "tweedie"]
    power: float | None


class CodedV2(Schema, tag_field="kind", tag="coded"):
    column: str


class CoordinatesV2(Schema):
    features: list[NumberV1 | KnottedV1 | CategoryV1 | CodedV2]


class TrainedV2(Schema):
    coefficients: list[float]
    optimum: list[float]
    curvature: bytes
    unit: float


class GroupChangeV2(Schema):
    attribute: str
    metric: str
    before: float | None
    after: float | None


class ParityV2(Schema):
    attribute: str
    constraint: str
    epsilon: float
    reached: float | None
    weight: float


class RunV2(RunV1):
    groups: list[GroupChangeV2]
    where: list[str]

    @classmethod
    def migrated(cls, old: RunV1) -> "RunV2":
        return cls(**asdict(old), groups=[], where=[])


class ModelV2(Schema):
    label: str
    positive: str | None
    family: FamilyV2
    exposure: str | None
    favourable: Literal["high", "low"] | None
    sensitive: list[AttributeV1]
    averaged: list[str]
    conventions: ConventionsV1
    method: Literal["ifrt", "ifda"]
    paper: bool
    delta: float
    shapes: ShapesV1
    coordinates: CoordinatesV2
    coefficients: list[float]
    baseline: list[float]
    parity: list[ParityV2]
    training: RunV2
    effective_rows: float | None
    trade_off: list[MeasurementsV1]
    tuning: RunV2 | None
    trained: TrainedV2

    @classmethod
    def migrated(cls, old: ModelV1) -> "ModelV2":
        features, state = old.encoding.features, old.trained
        ends = [end for one in features if isinstance(one, NumberV1) for end in (one.low, one.high)]
        curvature = struct.pack(f"<{len(state.curvature)}d", *state.curvature)
        kept = {name: value for name, value in asdict(old).items() if name not in ("encoding", "not_in_distance")}
        changed: dict[str, Any] = {
            "training": RunV2.migrated(old.training),
            "tuning": None if old.tuning is None else RunV2.migrated(old.tuning),
            "trained": TrainedV2(coefficients=state.coefficients, optimum=state.optimum, curvature=curvature, unit=1.0),
        }
        return cls(
            **kept | changed,
            family=FamilyV2(name="logistic", power=None),
            exposure=None,
            favourable=None,
            averaged=[],
            conventions=ConventionsV1.unrecorded(ends),
            shapes=ShapesV1(terms=[*features]),
            coordinates=CoordinatesV2(features=[one for one in features if one.column not in old.not_in_distance]),
            parity=[],
        )


VERSIONS = (ModelV1, ModelV2)
