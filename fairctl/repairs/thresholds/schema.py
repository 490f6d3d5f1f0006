"""The fairctl.thresholds file."""

from typing import Literal, Self

from msgspec.structs import asdict

from fairctl.base.schema import Schema
from fairctl.tables.schema import ConventionsV1, KnownAttributeV1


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


class ThresholdsV2(ThresholdsV1):
    favourable: Literal["high", "low"] | None
    approve: float | None
    common: float | None
    conventions: ConventionsV1

    @classmethod
    def migrated(cls, old: ThresholdsV1) -> Self:
        common = 0.5 if old.bounds == "probability" else None
        return cls(**asdict(old), favourable=None, approve=None, common=common, conventions=ConventionsV1.unrecorded())


VERSIONS = (ThresholdsV1, ThresholdsV2)
