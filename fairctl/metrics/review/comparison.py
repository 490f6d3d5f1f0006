"""Groups set against one reference."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from fairctl.base.errors import quoted
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import critical_value, finite, pairs

ByGroup: TypeAlias = list[Estimate]


@dataclass(frozen=True)
class Comparison:
    names: list[str]
    compared: list[bool]
    """False for the groups that are shown, and left out of the attribute's figure."""
    reference: int
    stated: bool
    """Whether the user chose the reference. If the data chose it, any pair might have been the one shown."""
    z: float = critical_value()

    def each(self, estimate: Callable[[int], Estimate], *, same: float) -> ByGroup:
        """Every other group's estimate, and `same` for the reference, which has no doubt about itself."""
        estimates = [Estimate(value=same) if g == self.reference else estimate(g) for g in range(len(self.names))]
        for one in estimates:
            one.versus = self.names[self.reference]
        return estimates

    def normal(self, value: float, variance: float, scale: Callable[[float], float] = float) -> Estimate:
        """An estimate that is about normal before `scale` is applied."""
        if math.isnan(variance):
            return Estimate(value=scale(value), note="too few rows for an interval")
        error = math.sqrt(max(variance, 0))
        low, high = (finite(scale(value + side * self.z * error)) for side in (-1, 1))
        p_value = math.erfc(abs(value) / error / math.sqrt(2)) if error else float(value == 0)
        return Estimate(value=scale(value), low=low, high=high, p_value=p_value)

    def ratios(self, ratios_in: Callable[["Comparison"], ByGroup]) -> tuple[ByGroup, Estimate]:
        """Each group's ratio, and the attribute's: the lowest, with an interval that holds for all groups at once.

        Unless the reference is stated, the lowest is taken against the group that is highest on this very ratio.
        Controls can put another group on top, and a limit must then not pass because the reference is behind.
        """
        shown, places = ratios_in(self), [place for place, compared in enumerate(self.compared) if compared]
        count = len(places) - 1 if self.stated else pairs(len(places))
        highest = max(places, key=lambda place: (shown[place].value or 0.0, place == self.reference))
        base = self.reference if self.stated else highest

        def jointly_against(reference: int) -> dict[int, Estimate]:
            joint = replace(self, reference=reference, z=critical_value(count))
            each = shown if joint == self else ratios_in(joint)
            return {place: each[place] for place in places if place != reference}

        each = jointly_against(base)
        for place, estimate in each.items():
            if estimate.value is None:
                return shown, undefined(f"for {quoted(self.names[place])}, {estimate.note}")
        worst = min(each, key=lambda place: each[place].value or 0.0)
        # The lowest ratio is at most that of any pair, and the highest group may be too small to show much.
        known_pairs = [*each.values(), *(jointly_against(self.reference).values() if base != self.reference else ())]
        p_values = [pair.p_value for pair in known_pairs if pair.p_value is not None]
        return shown, replace(
            each[worst],
            value=min(1.0, each[worst].value or 0.0),
            low=min(1.0, *((shown if self.stated else each)[place].low or 0.0 for place in each)),
            high=min([1.0, *(pair.high for pair in known_pairs if pair.high is not None)]),
            p_value=min(1.0, count * min(p_values)) if p_values else None,
            worst=self.names[worst if (each[worst].value or 0.0) <= 1 else base],
            simultaneous=True,
        )


def exp(value: float) -> float:
    return math.exp(value) if value < 700 else math.inf


def percent(log_ratio: float) -> float:
    return math.expm1(log_ratio) if log_ratio < 700 else math.inf
