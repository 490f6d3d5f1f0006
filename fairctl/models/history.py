"""The record of a fit."""

from dataclasses import dataclass, field

from fairctl.base.version import VERSION

Measurements = dict[str, float | None]


@dataclass(frozen=True, kw_only=True)
class GroupChange:
    """One figure of group unfairness, without the penalties and with them."""

    attribute: str
    metric: str
    before: float | None
    after: float | None


@dataclass(frozen=True, kw_only=True)
class ParityRecord:
    """What the parity penalty was asked for one attribute, and what it reached on the training rows."""

    attribute: str
    constraint: str
    epsilon: float
    reached: float | None
    weight: float


@dataclass(frozen=True, kw_only=True)
class Run:
    """How one fit went: the training, or the fine-tuning."""

    rows: int
    strength: float
    sampled: bool
    converged: bool
    before: Measurements
    after: Measurements
    history: list[Measurements]
    seed: int
    fairctl: str = VERSION
    groups: list[GroupChange] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
