"""Limits as the user wrote them, parsed before any row is read, so that a mistake in one shows at once."""

import math
from dataclasses import dataclass
from typing import Literal

from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import quoted, require, suggestion
from fairctl.metrics.catalogue import CATALOGUE

Bound = Literal["min", "max"]


@dataclass(frozen=True)
class Limit:
    metric: str
    attribute: str | None
    bound: Bound
    value: float

    def shortfall(self, value: float) -> float:
        """By how much a value misses the limit. It is negative if the limit is met with room to spare."""
        return self.value - value if self.bound == "min" else value - self.value


def limits_of(settings: AuditSettings) -> list[Limit]:
    return [
        *(_parsed(key, "min", value) for key, value in (settings.min or {}).items()),
        *(_parsed(key, "max", value) for key, value in (settings.max or {}).items()),
    ]


def _parsed(key: str, bound: Bound, value: float) -> Limit:
    name, colon, attribute = (part.strip() for part in key.partition(":"))
    name = name.lower().replace("-", "_")
    require(name in CATALOGUE, f"--{bound} names an unknown metric {quoted(name)}. {suggestion(name, list(CATALOGUE))}")
    definition = CATALOGUE[name]
    least, most = (0.0, 1.0) if definition.ratio and bound == "min" else definition.range
    least = max(least, 0.0) if definition.signed and bound == "max" else least
    require(
        math.isfinite(value) and least <= value <= most,
        f"--{bound} {key}={value:g} is outside what {name} can be, {least:g} to {most:g}. Write 80% as 0.8.",
    )
    require(
        abs(value) < 1 or "percent" not in name,
        f"--{bound} {key}={value:g} is a gap of {value:.0%}. Write {value:g}% as {value / 100:g}.",
    )
    natural = {"high": "min", "low": "max", None: bound}[definition.better]
    require(
        bound == natural or definition.ratio,
        f"--{bound} {key} would ask for a worse model, since {definition.better} is better. Use --{natural}.",
    )
    per_attribute = definition.limit_scope != "overall" or definition.section == "performance"
    require(per_attribute or not colon, f"{name} belongs to the whole table, so its limit takes no attribute.")
    return Limit(name, attribute if colon else None, bound, float(value))
