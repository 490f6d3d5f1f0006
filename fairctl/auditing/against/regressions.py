"""--against: this audit and an earlier one, compared as two samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairctl.auditing.against.baseline import comparable, require_same_question
from fairctl.auditing.against.shares import group_checks
from fairctl.auditing.checks import Checker, same_attribute
from fairctl.auditing.findings import AuditFindings, Check
from fairctl.auditing.limits import Limit
from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import listed, require
from fairctl.base.notes import Notes
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.disparity import ONE_SIDED_LABELS
from fairctl.metrics.record import Metric
from fairctl.stats.estimate import UNIFORM
from fairctl.stats.intervals import FEW_PEOPLE, critical_value, difference_bounds, pairs
from fairctl.tables.table import name_key

HARMED_BELOW = 0.8
"""A group's own ratio counts as a regression only under this, since it also falls when another group catches up."""


@dataclass(frozen=True)
class Watched:
    old: Metric
    new: Metric | None
    attribute: str | None
    comparisons: int = 1
    """How many comparisons stand behind it that its intervals do not yet allow for."""


def regressions(earlier: AuditFindings, checker: Checker, settings: AuditSettings, notes: Notes) -> list[Check]:
    audit, tolerance = checker.audit, settings.tolerance
    require_same_question(earlier, audit)
    attributes = list(earlier.groups) if settings.intersections else earlier.attributes
    same_segments = list(map(name_key, earlier.by)) == list(map(name_key, audit.by))
    segments = audit.segments if same_segments else []
    headlines = [
        old
        for old in earlier.metrics
        if old.score == earlier.scores[-1] and old.group is None and CATALOGUE[old.metric].headline
        if old.value is not None and old.attribute in (None, *attributes) and old.segment in (None, *segments)
    ]
    headlines = comparable(headlines, earlier, audit, notes, tolerance=tolerance is not None)
    require(headlines, "The --against audit has no metric to compare with. Make a new baseline.")
    if added := [name for name in checker.attributes if not same_attribute(name, attributes)]:
        notes.warn(f"Not compared with --against, which does not have them: {listed(added)}.")
    if earlier.by and not same_segments:
        notes.warn(f"Not compared with --against: its segments, by {listed(earlier.by)}. Give the same --by.")
    comparison = Comparison(earlier, checker, len(headlines) + len(attributes), tolerance)
    checks = [check for old in headlines for check in comparison.checks(old)]
    blind = [check.metric for check in checks if check.verdict == "pass" and not check.segment and _cannot_fail(check)]
    if blind:
        notes.warn(f"With so few rows, --against could not have seen any change in {', '.join(dict.fromkeys(blind))}.")
    checks = [replace(check, verdict="inconclusive") if _proves_nothing(check, audit) else check for check in checks]
    return checks + group_checks(earlier, checker, attributes, comparison.count, notes)


@dataclass(frozen=True)
class Comparison:
    earlier: AuditFindings
    checker: Checker
    count: int
    """How many things are watched. An unchanged model should pass them all at once."""
    tolerance: float | None

    def checks(self, old: Metric) -> Iterator[Check]:
        audit = self.checker.audit
        attribute = old.attribute and (same_attribute(old.attribute, list(audit.groups)) or old.attribute)
        watched = Watched(old, audit.get(old.metric, attribute, segment=old.segment), attribute)
        if old.segment is not None:
            # A segment may have too few rows this time. The whole table is compared all the same.
            yield from [self._check(watched)] if watched.new and watched.new.value is not None else []
            return
        groups = self._groups_with_rates(watched)
        new = watched.new
        if len(groups) > 1 and new and new.value is None and new.note not in (UNIFORM, ONE_SIDED_LABELS):
            # In a small month, a small group may have nobody of one outcome. The others can still be compared.
            note = f"taken over {listed(groups)}, since another group has too few rows"
            watched = self._among(watched, groups, pairs(len(groups)), note)
        yield (check := self._check(watched))
        if check.verdict == "pass":
            yield from (
                check for one in self._by_group(watched, groups) if (check := self._check(one)).verdict == "fail"
            )

    def _check(self, watched: Watched) -> Check:
        """The limit is the earlier value, less the tolerance or what chance in both samples allows (Newcombe, 1998)."""
        old, new = watched.old, watched.new
        before, higher = old.value or 0.0, CATALOGUE[old.metric].better == "high"
        margin = self.tolerance or 0.0
        if self.tolerance is None and new and new.value is not None:
            reach = math.hypot(_reach(old, down=higher), _reach(new, down=not higher))
            margin = reach * critical_value(self.count * watched.comparisons) / critical_value()
        margin += 1e-9 * abs(before)
        least, most = CATALOGUE[old.metric].range
        edge = max(least, before - margin) if higher else min(most, before + margin, 1e300)
        limit = Limit(old.metric, watched.attribute, "min" if higher else "max", edge)
        check = replace(self.checker, segment=old.segment).check(limit, new, watched.attribute)
        check = replace(check, regression=True, earlier=before, proven=True)
        if check.value is not None and (self.tolerance is None or limit.shortfall(check.value) <= 0):
            # Chance is in the limit already.
            return replace(check, verdict="fail" if limit.shortfall(check.value) > 0 else "pass", rows_needed=None)
        return check

    def _by_group(self, watched: Watched, groups: list[str]) -> Iterator[Watched]:
        """An attribute's figure is its worst group's, which hides a change in any other."""
        audit, attribute = self.checker.audit, watched.attribute or ""
        if watched.old.metric == "impact_ratio":
            groups = audit.compared_groups(attribute)
            for group in groups:
                old = self.earlier.get("impact_ratio", watched.old.attribute, group)
                new = audit.get("impact_ratio", attribute, group)
                if old and old.value is not None and new and new.value is not None and new.value < HARMED_BELOW:
                    yield Watched(old, new, attribute, len(groups) - 1)
        elif len(groups) > 2:
            largest = max(groups, key=lambda group: audit.value("count", attribute, group) or 0)
            yield from (self._among(watched, [group, largest], len(groups) - 1) for group in groups if group != largest)

    def _rates_behind(self, metric: str) -> list[str]:
        """Every version of the file has these, and the gap in a rate is that in its complement."""
        opportunity = "fpr" if self.earlier.outcome.low_is_favourable else "tpr"
        gaps = {"parity_gap": ["selection_rate"], "equal_opportunity_gap": [opportunity]}
        return (gaps | {"equalized_odds_gap": ["tpr", "fpr"]}).get(metric, [])

    def _groups_with_rates(self, watched: Watched) -> list[str]:
        rates = self._rates_behind(watched.old.metric)
        sides = ((self.earlier, watched.old.attribute), (self.checker.audit, watched.attribute))
        return [
            group
            for group in (self.checker.audit.compared_groups(watched.attribute or "") if rates else [])
            if all((m := side.get(rate, name, group)) and m.low is not None for rate in rates for side, name in sides)
        ]

    def _among(self, watched: Watched, groups: list[str], comparisons: int, note: str | None = None) -> Watched:
        """The same gap, taken over these groups alone."""
        assert watched.new
        rates = self._rates_behind(watched.old.metric)
        old = _gap_among(groups, rates, self.earlier, watched.old)
        new = replace(_gap_among(groups, rates, self.checker.audit, watched.new), note=note)
        return Watched(old, new, watched.attribute, len(rates) * comparisons)


def _gap_among(groups: list[str], rates: list[str], audit: AuditFindings, gap: Metric) -> Metric:
    found = [[audit.get(rate, gap.attribute, group) for group in groups] for rate in rates]
    bounded = np.array([[(m.value, m.low, m.high) for m in row if m] for row in found]).T
    low, high = difference_bounds(tuple(bounded[:, :, None]), tuple(bounded[:, None]))
    others = ~np.eye(len(groups), dtype=bool)
    value, least, most = np.ptp(bounded[0], axis=0).max(), low[others].max(initial=0), high[others].max()
    worst, versus = groups if len(groups) == 2 else (None, None)
    return replace(gap, value=float(value), low=float(least), high=float(most), rows=None, worst=worst, versus=versus)


def _cannot_fail(check: Check) -> bool:
    """Whether chance allows the metric to be as bad as it can be."""
    least, most = CATALOGUE[check.metric].range
    return check.limit <= least if check.bound == "min" else check.limit >= min(most, 1e300)


def _proves_nothing(check: Check, audit: AuditFindings) -> bool:
    """One small group can leave an attribute's figure free. The others are still watched, if two are large enough."""
    if check.verdict != "pass" or check.segment or check.attribute is None or not _cannot_fail(check):
        return False
    change = (check.value or 0.0) - (check.earlier or 0.0)
    worsened = (-change if check.bound == "min" else change) > 1e-9
    sizes = (audit.value("count", check.attribute, group) or 0 for group in audit.compared_groups(check.attribute))
    return worsened and sum(size >= FEW_PEOPLE for size in sizes) < 2


def _reach(metric: Metric, *, down: bool) -> float:
    value, low, high = metric.bounded()
    return value - low if down else high - value
