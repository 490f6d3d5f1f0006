"""The fairctl.transport file."""

from typing import Literal

from fairctl.base.schema import Schema
from fairctl.tables.schema import KnownAttributeV1


class TiesV1(Schema):
    scores: list[float]
    lower: list[float]
    upper: list[float]


class CellV1(Schema):
    levels: list[int]
    rows: int
    scores: list[float]
    targets: list[float]
    ties: TiesV1 | None


class StepsV1(Schema):
    values: list[float]
    edges: list[float]


class StageV1(Schema):
    attributes: list[int]
    cells: list[CellV1]
    barycenter: StepsV1 | None


class ChainV1(Schema):
    scheme: Literal["nested", "marginal"]
    bounds: Literal["probability", "non-negative", "none"]
    order: list[int]
    epsilons: list[float]
    stages: list[StageV1]


class TransportV1(Schema):
    score: str
    attributes: list[KnownAttributeV1]
    id: str | None
    seed: int
    rows: int
    weight: str | None
    min_cell: int
    fairctl: str
    chain: ChainV1


VERSIONS = (TransportV1,)
