"""A metric: an estimate, and the place that it belongs to."""

import math
from dataclasses import dataclass

from fairctl.base.errors import InputError, quoted
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.stats.estimate import Estimate

_ORDER = {name: place for place, name in enumerate(CATALOGUE)}


@dataclass(kw_only=True)
class Place:
    score: str
    metric: str
    attribute: str | None = None
    group: str | None = None
    segment: str | None = None
    feature: str | None = None

    def __post_init__(self) -> None:
        if self.metric not in CATALOGUE:
            raise InputError(f"{quoted(self.metric)} is not a metric")


@dataclass(kw_only=True)
class Metric(Estimate, Place):
    """An estimate, and what it is an estimate of."""


def placed(
    estimates: dict[str, Estimate],
    score: str,
    attribute: str | None = None,
    group: str | None = None,
    *,
    segment: str | None = None,
    feature: str | None = None,
) -> list[Metric]:
    """Metrics in the catalogue's order. A number too large for a float is undefined."""
    place = {"score": score, "attribute": attribute, "group": group, "segment": segment, "feature": feature}
    metrics = []
    for name in sorted(estimates.keys() & _ORDER, key=_ORDER.__getitem__):
        # The fields are checked already, and a hundred segments make tens of thousands of these.
        metric = Metric.__new__(Metric)
        metric.__dict__ = {"metric": name, **place, **vars(estimates[name])}
        if metric.value is not None and not math.isfinite(metric.value):
            metric.value, metric.low, metric.high, metric.note = None, None, None, "too large to compute"
        metrics.append(metric)
    return metrics
