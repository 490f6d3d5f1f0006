"""Which two groups a finding is about, and by which figures they are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.small import HIDDEN
from fairctl.auditing.views.terms import is_decided
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.stats.intervals import critical_value


@dataclass(frozen=True)
class Compared:
    """One attribute's groups, for one score, in all rows or in one segment."""

    audit: AuditFindings
    attribute: str
    score: str
    segment: str | None = None

    def get(self, metric: str, group: str | None = None) -> Metric | None:
        return self.audit.get(metric, self.attribute, group, score=self.score, segment=self.segment)

    def value(self, metric: str, group: str | None = None) -> float | None:
        found = self.get(metric, group)
        return None if found is None else found.value

    def has(self, metric: str) -> bool:
        return any(self.get(metric, group) for group in self.audit.groups[self.attribute])

    def hides(self, metric: str) -> list[str]:
        """The compared groups for which this figure is hidden."""
        groups = self.audit.compared_groups(self.attribute, self.segment)
        return [group for group in groups if (found := self.get(metric, group)) and found.note == HIDDEN]

    @cached_property
    def decided(self) -> bool:
        return is_decided(self.audit, self.score)

    @cached_property
    def level(self) -> str:
        """The metric that says how one group fares."""
        return "favourable_rate" if self.decided else "mean"

    @cached_property
    def measure(self) -> str:
        """The metric that sets one group against another."""
        return "impact_ratio" if self.decided else "percent_gap" if self.has("percent_gap") else "mean_gap"

    @cached_property
    def adjusted(self) -> str:
        """The measure with the controls held equal."""
        # An amount of 0 has no logarithm, and then only the gap in money can be adjusted.
        in_per_cent = self.measure == "percent_gap" and self.ranked("adjusted_percent_gap")
        return "adjusted_percent_gap" if in_per_cent else "adjusted_gap"

    def ranked(self, metric: str | None = None) -> list[str]:
        """The compared groups that have a figure, from the least favoured to the most."""
        groups = self.audit.compared_groups(self.attribute, self.segment)
        values = {group: self.value(metric or self.level, group) for group in groups}
        known = {group: self._sign * value for group, value in values.items() if value is not None}
        return sorted(known, key=known.__getitem__)

    def worst(self, metric: str) -> Metric | None:
        """The least favoured group's figure against another, with an interval that allows for its being picked."""
        found = [own for group in self.ranked(metric) if (own := self.get(metric, group))]
        others = [m for m in found if m.group != m.versus]
        return self.for_all_groups(others[0], len(found)) if others else None

    def other_reference(self, figure: Metric) -> str | None:
        """The group that a figure is against, if the main measure is against another.

        A ratio of rates is to the highest, while gaps pass over a most favoured group that is very small.
        """
        main = self.get(self.measure, figure.group)
        return None if main and main.versus == figure.versus else figure.versus

    def for_all_groups(self, own: Metric, groups: int) -> Metric:
        """One group's figure, with an interval that holds together with those of this many groups."""
        whole = self.get(own.metric)
        if whole and whole.simultaneous and whole.worst == own.group and whole.value == own.value:
            return replace(whole, group=own.group)
        pairs = groups - 1 if self.attribute in self.audit.references else groups * (groups - 1) // 2
        stretch = 1.0 if own.simultaneous else critical_value(pairs) / critical_value()
        value = own.value or 0.0
        low, high = (None if end is None else value + stretch * (end - value) for end in (own.low, own.high))
        return replace(own, low=None if low is None else max(low, CATALOGUE[own.metric].range[0]), high=high)

    def shortfall(self, metric: Metric) -> float:
        """How far a group is on the unfavourable side of parity."""
        return self._sign * (parity(metric) - (metric.value or 0.0))

    def confirms(self, metric: Metric) -> bool:
        """Whether the group fares worse by more than chance explains."""
        return self.shortfall(metric) > 0 and beyond_chance(metric)

    @cached_property
    def _sign(self) -> int:
        return 1 if self.decided else self.audit.outcome.sign


def parity(metric: Metric) -> float:
    """The value for groups that fare alike."""
    return 1.0 if metric.metric.endswith("ratio") else 0.0


def beyond_chance(metric: Metric) -> bool:
    # An interval of no width comes from a group whose scores are all alike, and says nothing of chance.
    if metric.low == metric.high:
        return False
    level = parity(metric)
    return (metric.low is not None and metric.low > level) or (metric.high is not None and metric.high < level)
