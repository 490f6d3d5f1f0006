"""The record of a fit."""

from dataclasses import dataclass

from fairctl.base.version import VERSION

Measurements = dict[str, float | None]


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
