"""What may be shown of small groups in a page that is passed on.

Views are given a copy of the audit without those figures, so no sentence, table or chart can hold one.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from fairctl.auditing.findings import AuditFindings, Check
from fairctl.auditing.views.terms import FOUR_FIFTHS
from fairctl.auditing.views.totals import Cover, Who, cover
from fairctl.base.errors import quoted
from fairctl.base.notes import Note
from fairctl.metrics.disparity import GAPS
from fairctl.metrics.record import Metric

LEAST_ROWS = 5
HIDDEN = f"it would tell of under {LEAST_ROWS} rows"
ROUNDED = "rounded, so that a hidden figure cannot be worked out from it"
_SIZES = ("count", "share")
_IN_SCORE_UNITS = ("mean", "median", "mean_gap", "adjusted_gap", "w1", "quantile_gap", "unfairness", "mae")
_AGAINST_ALL = ("w1", "ks", "quantile_gap")
AnyAudit = TypeVar("AnyAudit", bound=AuditFindings)
Figure = TypeVar("Figure", Metric, Check)


def is_hidden(rows: float, *, show_small: bool = False) -> bool:
    """Whether so few people get a count, and no rate, mean, ratio or chart."""
    return not show_small and 0 < rows < LEAST_ROWS


def passed_on(audit: AnyAudit, *, show_small: bool = False) -> AnyAudit:
    """The audit as others may see it. Its verdicts are the same."""
    if show_small:
        return audit
    mask = _Mask(audit, cover(audit, LEAST_ROWS))
    metrics, checks = list(map(mask.metric, audit.metrics)), list(map(mask.check, audit.checks))
    if not any(metric.note in (HIDDEN, ROUNDED) for metric in metrics):
        return audit
    text = f"Figures that rest on under {LEAST_ROWS} rows are hidden, and still count toward the verdicts."
    if mask.cover.rounded or any(not is_hidden(mask.cover.sizes[who]) for who in mask.cover.hidden):
        text += " Some others are hidden or rounded (≈), so that no total gives them away."
    notes = [*audit.notes, Note("note", f"{text} --show-small shows all.")]
    return replace(audit, metrics=metrics, checks=checks, notes=notes)


class _Mask:
    def __init__(self, audit: AuditFindings, cover: Cover) -> None:
        self._audit, self.cover = audit, cover
        self._partly_hidden = {(segment, attribute) for segment, attribute, _ in cover.hidden}

    def metric(self, metric: Metric) -> Metric:
        if metric.metric in _SIZES:
            return metric
        if self._hides(metric, metric.group or metric.worst):
            blank = dict.fromkeys(("value", "low", "high", "chance", "p_value", "worst", "versus"))
            return replace(metric, **blank, note=HIDDEN)  # type: ignore[arg-type]
        if metric.value is None:
            return metric
        if metric.group is None and (metric.segment, metric.attribute) in self._partly_hidden:
            # Either end of an interval over all groups may be a hidden group's.
            metric = replace(metric, low=None, high=None, p_value=None, simultaneous=False)
        return self._rounded(
            metric, metric.group or metric.worst, FOUR_FIFTHS if metric.metric == "impact_ratio" else None
        )

    def check(self, check: Check) -> Check:
        if check.metric in _SIZES:
            return check
        if self._hides(check, check.group):
            blank = dict.fromkeys(("value", "low", "high", "group", "versus", "rows", "rows_needed", "earlier"))
            return replace(check, **blank, note=HIDDEN)  # type: ignore[arg-type]
        if (check.segment, check.attribute) in self._partly_hidden:
            check = replace(check, low=None, high=None, rows_needed=None)
        return replace(self._rounded(check, check.group, check.limit), note=check.note)

    def _about(self, figure: Metric | Check, group: str | None) -> Iterator[Who]:
        """The sets of people whose own figures went into this one."""
        if figure.attribute is None or figure.metric in _AGAINST_ALL:
            yield figure.segment, None, None
        for name in filter(None, [group, figure.versus]):
            yield figure.segment, figure.attribute, name

    def _hides(self, figure: Metric | Check, group: str | None) -> bool:
        if figure.value is None:
            return self._reason_tells(figure, group)
        if figure.metric == "unfairness":
            parts = (
                self._audit.get("w1", a, score=figure.score, segment=figure.segment) for a in self._audit.attributes
            )
            return any(part and self._hides(part, part.worst) for part in parts)
        about = list(self._about(figure, group))
        rates = (
            self._audit.get(rate, attribute, name, score=figure.score, segment=segment)
            for rate in GAPS.get(figure.metric, ())
            for segment, attribute, name in about
        )
        few = any(is_hidden(found.rows or 0) for found in [figure, *filter(None, rates)])
        return few or any(who in self.cover.hidden for who in about)

    def _reason_tells(self, figure: Metric | Check, group: str | None) -> bool:
        """Whether the reason that a figure is undefined, such as "no positive labels", may be about hidden people."""
        if any(who in self.cover.hidden for who in self._about(figure, group)):
            return True
        if figure.attribute is None or group or (figure.segment, figure.attribute) not in self._partly_hidden:
            return False
        return any(quoted(name) in (figure.note or "") for name in self._audit.groups[figure.attribute])

    def _rounded(self, figure: Figure, group: str | None, mark: float | None) -> Figure:
        """To a step that the hidden people could fill, and never across `mark`. Intervals only widen."""
        share = max((self.cover.rounded.get(who, 0.0) for who in self._about(figure, group)), default=0.0)
        if not share or figure.value is None:
            return figure
        step = _round_step(share * max(abs(figure.value), self._unit(figure)))
        value = round(figure.value / step) * step
        if mark is not None and figure.value != mark and (value - mark) * (figure.value - mark) < 1e-12 * step:
            value += math.copysign(step, figure.value - mark)
        low = None if figure.low is None else min(value, math.floor(figure.low / step) * step)
        high = None if figure.high is None else max(value, math.ceil(figure.high / step) * step)
        return replace(figure, value=value, low=low, high=high, note=ROUNDED)

    def _unit(self, figure: Metric | Check) -> float:
        """About how much one person can add to this metric's sum."""
        if figure.metric in _IN_SCORE_UNITS and self._audit.columns[figure.score].kind in ("amount", "rate", None):
            return abs(self._audit.value("mean", score=figure.score) or 1.0)
        if "impact_ratio" in figure.metric:
            return 1 / (self._audit.value("favourable_rate", score=figure.score) or 1.0)
        return 1.0


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
