"""Groups set against one reference, with intervals that hold for all of them at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import critical_value, finite

ByGroup: TypeAlias = list[Estimate]
Against: TypeAlias = Callable[[int], ByGroup]
"""Each group's ratio to the group in a given place."""


@dataclass(frozen=True)
class Comparison:
    names: list[str]
    compared: list[bool]
    """False for the groups that are shown, and left out of the attribute's figure."""
    reference: int
    stated: bool
    """Whether the user chose the reference. If the data chose it, any pair might have been the one shown."""

    @property
    def comparisons(self) -> int:
        count = sum(self.compared)
        return max(1, count - 1 if self.stated else count * (count - 1) // 2)

    @property
    def z(self) -> float:
        return critical_value(self.comparisons)

    def each(self, estimate: Callable[[int], Estimate], *, same: float, base: int | None = None) -> ByGroup:
        """Every other group's estimate, and `same` for the reference, which has no doubt about itself."""
        base = self.reference if base is None else base
        return [
            replace(Estimate(value=same) if group == base else estimate(group), versus=self.names[base])
            for group in range(len(self.names))
        ]

    def normal(self, value: float, variance: float, scale: Callable[[float], float] = float) -> Estimate:
        """An estimate that is about normal before `scale` is applied."""
        if math.isnan(variance):
            return Estimate(value=scale(value), note="too few rows for an interval")
        error = math.sqrt(max(variance, 0))
        low, high = (finite(scale(value + side * self.z * error)) for side in (-1, 1))
        p_value = math.erfc(abs(value) / error / math.sqrt(2)) if error else float(value == 0)
        return Estimate(value=scale(value), low=low, high=high, p_value=p_value)

    def ratios(self, against: Against) -> tuple[ByGroup, Estimate]:
        """Each group's ratio, and the attribute's: the lowest, against the group that is highest on this ratio."""
        each = shown = against(self.reference)
        places = [place for place, compared in enumerate(self.compared) if compared]
        if not self.stated:
            highest = max(places, key=lambda place: (each[place].value or 0.0, place == self.reference))
            each = each if highest == self.reference else against(highest)
        for place in places:
            if each[place].value is None:
                return shown, undefined(f"for {self.names[place]!r}: {each[place].note}")
        worst = min(places, key=lambda place: each[place].value or 0.0)
        others = [each[place] for place in places if self.names[place] != each[place].versus]
        p_values = [estimate.p_value for estimate in others if estimate.p_value is not None]
        return shown, replace(
            each[worst],
            low=min([1.0, *(estimate.low or 0.0 for estimate in others)]),
            high=min([1.0, *(estimate.high for estimate in others if estimate.high is not None)]),
            p_value=min(1.0, self.comparisons * min(p_values)) if p_values else None,
            worst=self.names[worst],
        )


def exp(value: float) -> float:
    return math.exp(value) if value < 700 else math.inf


def percent(log_ratio: float) -> float:
    return math.expm1(log_ratio) if log_ratio < 700 else math.inf
