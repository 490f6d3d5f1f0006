"""--against: this audit and an earlier one, compared as two samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairctl.auditing.baseline import comparable, require_same_question
from fairctl.auditing.checks import Checker, same_attribute
from fairctl.auditing.findings import AuditFindings, Check
from fairctl.auditing.group_watch import group_checks
from fairctl.auditing.limits import Limit
from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import listed, require
from fairctl.base.notes import Notes
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.disparity import pairs
from fairctl.metrics.record import Metric
from fairctl.stats.intervals import critical_value, difference_bounds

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
    headlines = [
        old
        for old in earlier.metrics
        if old.score == earlier.scores[-1] and old.group is None and CATALOGUE[old.metric].headline
        if old.value is not None and old.attribute in (None, *attributes) and old.segment in (None, *audit.segments)
    ]
    headlines = comparable(headlines, earlier, audit, notes, tolerance=tolerance is not None)
    require(headlines, "The --against audit has no metric to compare with. Make a new baseline.")
    watched = [_paired(old, earlier, audit) for old in headlines]
    # An unchanged model should pass them all at once.
    count = len(watched) + len(attributes)
    checks = []
    for one in watched:
        check = _compared(one, checker, count, tolerance)
        # A segment may have too few rows this time, and the whole table is compared all the same.
        checks += [check] if check.value is not None or check.segment is None else []
        if check.metric == "impact_ratio" and check.segment is None and check.verdict == "pass":
            checks += _newly_harmed(one, earlier, checker, count, tolerance)
    if added := [name for name in checker.attributes if not same_attribute(name, attributes)]:
        notes.warn(f"Not compared with --against, which does not have them: {listed(added)}.")
    return checks + group_checks(earlier, checker, attributes, count, notes)


def _paired(old: Metric, earlier: AuditFindings, audit: AuditFindings) -> Watched:
    attribute = old.attribute and (same_attribute(old.attribute, list(audit.groups)) or old.attribute)
    new = audit.get(old.metric, attribute, segment=old.segment)
    opportunity = "fpr" if audit.outcome.low_is_favourable else "tpr"
    rates = {"equal_opportunity_gap": [opportunity], "equalized_odds_gap": ["tpr", "fpr"]}.get(old.metric)
    if not (rates and attribute and new and new.value is None and old.segment is None):
        return Watched(old, new, attribute)
    # In a small month, a small group may have nobody of one outcome. The other groups can still be compared.
    both = [
        group
        for group in audit.compared_groups(attribute)
        if all(
            (found := side.get(rate, name, group)) and found.value is not None
            for rate in rates
            for side, name in ((earlier, old.attribute), (audit, attribute))
        )
    ]
    if len(both) < 2 or "is undefined for" not in (new.note or ""):
        return Watched(old, new, attribute)
    old, new = (_gap_among(both, rates, side, metric) for side, metric in ((earlier, old), (audit, new)))
    return Watched(old, new, attribute, len(rates) * pairs(len(both)))


def _gap_among(groups: list[str], rates: list[str], audit: AuditFindings, gap: Metric) -> Metric:
    found = [[audit.get(rate, gap.attribute, group) for group in groups] for rate in rates]
    bounded = np.array([[(m.value, m.low, m.high) for m in row if m] for row in found]).T
    low, high = difference_bounds(tuple(bounded[:, :, None]), tuple(bounded[:, None]))
    others = ~np.eye(len(groups), dtype=bool)
    value, least, most = np.ptp(bounded[0], axis=0).max(), low[others].max(initial=0), high[others].max()
    note = f"taken over {listed(groups)}, since another group has too few rows"
    return replace(gap, value=float(value), low=float(least), high=float(most), worst=None, versus=None, note=note)


def _compared(watched: Watched, checker: Checker, count: int, tolerance: float | None) -> Check:
    """The limit is the earlier value, less what chance in both samples allows (Newcombe's method), or the tolerance."""
    old, new = watched.old, watched.new
    before, higher = old.value or 0.0, CATALOGUE[old.metric].better == "high"
    margin = tolerance or 0.0
    if tolerance is None and new and new.value is not None:
        reach = math.hypot(_reach(old, down=higher), _reach(new, down=not higher))
        margin = reach * critical_value(count * watched.comparisons) / critical_value()
    margin += 1e-9 * abs(before)
    least, most = CATALOGUE[old.metric].range
    edge = max(least, before - margin) if higher else min(most, before + margin, 1e300)
    limit = Limit(old.metric, watched.attribute, "min" if higher else "max", edge)
    check = replace(checker, segment=old.segment).check(limit, new, watched.attribute)
    check = replace(check, regression=True, earlier=before, proven=True)
    if check.value is not None and (tolerance is None or limit.shortfall(check.value) <= 0):
        # Chance is in the limit already.
        return replace(check, verdict="fail" if limit.shortfall(check.value) > 0 else "pass", rows_needed=None)
    return check


def _reach(metric: Metric, *, down: bool) -> float:
    end = metric.low if down else metric.high
    return math.inf if end is None else abs(end - (metric.value or 0.0))


def _newly_harmed(
    lowest: Watched, earlier: AuditFindings, checker: Checker, count: int, tolerance: float | None
) -> Iterator[Check]:
    """The lowest ratio hides a fall in any group that is not the lowest."""
    groups = checker.audit.compared_groups(lowest.attribute or "")
    for group in groups:
        old, new = (
            earlier.get("impact_ratio", lowest.old.attribute, group),
            checker.get("impact_ratio", lowest.attribute, group),
        )
        if old and old.value is not None and new and new.value is not None and new.value < HARMED_BELOW:
            check = _compared(Watched(old, new, lowest.attribute, len(groups) - 1), checker, count, tolerance)
            if check.verdict == "fail":
                yield check
