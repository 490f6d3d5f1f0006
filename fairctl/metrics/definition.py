"""What is declared about a metric."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal

Scope = Literal["overall", "attribute", "group"]
UNIT = (0.0, 1.0)
POSITIVE = (0.0, math.inf)
ANY = (-math.inf, math.inf)


@dataclass(frozen=True)
class Definition:
    name: str
    section: str
    limit_scope: Scope
    """What a limit applies to when it names no attribute."""
    better: Literal["high", "low"] | None
    range: tuple[float, float]
    needs: str
    meaning: str
    _: KW_ONLY
    headline: bool = False
    """Whether --against watches it."""
    signed: bool = False
    """Whether a group's value has a sign, so that a ceiling holds its size in either direction."""
    ratio: bool = False
    """Whether an attribute's value is the lowest of its groups' ratios, so that a ceiling must look at each group."""
    directed: bool = False
    """Whether a limit on it means nothing until --favourable is given."""
    decided: bool = False
    """Whether it compares groups at the cut-off."""

    @property
    def needs_cut_off(self) -> bool:
        return "--threshold" in self.needs

    @property
    def uses_cut_off(self) -> bool:
        return self.decided or self.needs_cut_off
