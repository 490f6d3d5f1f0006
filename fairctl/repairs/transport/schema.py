"""The fairctl.transport file."""

from typing import Any, Literal, Self

from msgspec.structs import asdict

from fairctl.base.schema import Schema
from fairctl.repairs.schema import CapV1
from fairctl.tables.schema import ConventionsV1, KnownAttributeV1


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


class CellV2(CellV1):
    stratum: int
    span: tuple[float, float] | None


class StageV2(Schema):
    attributes: list[int]
    cells: list[CellV2]
    barycenters: list[StepsV1 | None]

    @classmethod
    def migrated(cls, old: StageV1) -> Self:
        cells = [
            CellV2(**asdict(cell), stratum=0, span=(cell.scores[0], cell.scores[-1]) if cell.scores else None)
            for cell in old.cells
        ]
        return cls(attributes=old.attributes, cells=cells, barycenters=[old.barycenter])


class ChainV2(Schema):
    scheme: Literal["nested", "marginal"]
    bounds: Literal["probability", "non-negative", "none"]
    order: list[int]
    epsilons: list[float]
    level_up: Literal["high", "low"] | None
    stages: list[StageV2]


class TransportV2(Schema):
    score: str
    attributes: list[KnownAttributeV1]
    within: list[KnownAttributeV1]
    strata: list[list[int]]
    id: str | None
    seed: int
    rows: int
    weight: str | None
    min_cell: int
    favourable: Literal["high", "low"] | None
    cap: CapV1 | None
    conventions: ConventionsV1
    fairctl: str
    chain: ChainV2

    @classmethod
    def migrated(cls, old: TransportV1) -> Self:
        stages = [StageV2.migrated(stage) for stage in old.chain.stages]
        chain: dict[str, Any] = {**asdict(old.chain), "stages": stages}
        kept: dict[str, Any] = {**asdict(old), "chain": ChainV2(**chain, level_up=None)}
        knots = [score for stage in stages[:1] for cell in stage.cells for score in cell.scores]
        conventions = ConventionsV1.unrecorded(knots)
        return cls(**kept, within=[], strata=[[]], favourable=None, cap=None, conventions=conventions)


VERSIONS = (TransportV1, TransportV2)
