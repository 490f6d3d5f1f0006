"""One measured value, with what a reader needs in order to trust it."""

import math
from dataclasses import dataclass

UNIFORM = "every decision is the same; set --threshold"


@dataclass(kw_only=True)
class Estimate:
    value: float | None
    """None if undefined, and then `note` says why."""
    low: float | None = None
    high: float | None = None
    rows: int | None = None
    chance: float | None = None
    """For a distance, the level that equal groups of these sizes stay under 95% of the time."""
    p_value: float | None = None
    deviation: float | None = None
    """In a comparison, the standard deviation over folds."""
    worst: str | None = None
    """For an attribute, the group that sets the value."""
    versus: str | None = None
    sampled: bool = False
    note: str | None = None
    simultaneous: bool = False
    """Whether the interval holds together with those of all the attribute's other groups."""

    def bounded(self) -> tuple[float, float, float]:
        """A defined value with its bounds, of which a missing one is infinite."""
        assert self.value is not None
        return self.value, -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high


def undefined(reason: str, rows: int | None = None) -> Estimate:
    return Estimate(value=None, note=reason, rows=rows)
