"""Signed gaps as a limit sees them.

Unless it is stated, the reference is the group most favoured in the raw figures. Controls, or a median, can put another
group on top, and a limit must then not pass because the reference is behind.
"""

from dataclasses import replace

import numpy as np

from fairctl.auditing.findings import AuditFindings
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.stats.intervals import difference_bounds, finite


def in_favourable_rate(audit: AuditFindings, metric: str) -> bool:
    """Whether a gap is between shares of decisions, and not between scores."""
    return CATALOGUE[metric].decided and audit.thresholds[audit.scores[-1]] is not None


def favoured_sign(audit: AuditFindings, metric: str) -> int:
    """1 if a group is better off with a higher gap, and -1 if with a lower."""
    return 1 if in_favourable_rate(audit, metric) else audit.outcome.sign


def against_the_top(gaps: list[Metric], sign: int) -> list[Metric]:
    """Each group's gap to the one that is most favoured on this very metric. All must have a value."""
    top = max(gaps, key=lambda gap: (sign * (gap.value or 0.0), gap.group == gap.versus))
    relative = "percent" in top.metric
    if top.group == top.versus or (relative and (top.value or 0.0) <= -1):
        return gaps

    def rebased(gap: Metric) -> Metric:
        if gap is top:
            return replace(gap, value=0.0, low=None, high=None, p_value=None, versus=top.group)
        own, other = _bounded(gap, relative), _bounded(top, relative)
        # Both gaps carry the old reference's noise, so the interval between two other groups errs on the wide side.
        with np.errstate(invalid="ignore"):
            figures = np.array([own[0] - other[0], *difference_bounds(own, other)])
        value, low, high = np.expm1(figures) if relative else figures
        rows = min(filter(None, [gap.rows, top.rows]), default=None)
        return replace(
            gap, value=float(value), low=finite(low), high=finite(high), p_value=None, versus=top.group, rows=rows
        )

    return list(map(rebased, gaps))


def _bounded(gap: Metric, relative: bool) -> tuple[float, float, float]:
    """On the scale on which gaps subtract. The reference has no doubt about itself."""
    if gap.group == gap.versus:
        return 0.0, 0.0, 0.0
    ends = np.array(gap.bounded())
    with np.errstate(divide="ignore"):
        value, low, high = np.log1p(np.maximum(ends, -1)) if relative else ends
    return value, low, high
