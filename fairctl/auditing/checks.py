"""A limit held against an audit's metrics. Nothing passes that could not be checked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fairctl.auditing.findings import AuditFindings, Check, Verdict
from fairctl.auditing.limits import Limit
from fairctl.auditing.signed_gaps import against_the_top, favoured_sign
from fairctl.base.errors import require, suggestion
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.disparity import TOO_FEW
from fairctl.metrics.record import Metric
from fairctl.stats.intervals import critical_value, finite
from fairctl.tables.columns.groups import JOIN
from fairctl.tables.table import name_key

_SEVERITY = {"pass": 0, "inconclusive": 1, "fail": 2}


@dataclass(frozen=True)
class Checker:
    """Checks the last score, over all rows or within one segment."""

    audit: AuditFindings
    attributes: list[str]
    """Those that a limit holds for if it names none."""
    segment: str | None = None

    def checks(self, limit: Limit) -> Iterator[Check]:
        definition = CATALOGUE[limit.metric]
        if limit.attribute is None and definition.limit_scope == "overall":
            yield self.check(limit, self.get(limit.metric), None)
            return
        attributes = self.audit.attributes if definition.section == "proxies" else self.attributes
        if limit.attribute is not None:
            attributes = [self._attribute_named(limit)]
        if not attributes:
            yield replace(self.check(limit, None, None), note="it needs --sensitive")
        for attribute in attributes:
            if definition.limit_scope != "attribute" or (definition.ratio and limit.bound == "max"):
                yield self._for_every_group(limit, attribute)
            elif limit.metric == "proxy_feature_auc":
                found = [m for m in self.audit.metrics if (m.metric, m.attribute) == (limit.metric, attribute)]
                yield self._worst(limit, [*found] or [None], attribute)
            else:
                yield self.check(limit, self.get(limit.metric, attribute), attribute)

    def get(self, metric: str, attribute: str | None = None, group: str | None = None) -> Metric | None:
        return self.audit.get(metric, attribute, group, segment=self.segment)

    def check(self, limit: Limit, metric: Metric | None, attribute: str | None, stretch: float = 1.0) -> Check:
        """`stretch` widens the end of the interval that could excuse a miss, where it is one of several checked."""
        audit, definition = self.audit, CATALOGUE[limit.metric]
        score = audit.scores[-1]
        has_cut_off = audit.columns[score].kind != "decision"
        check = Check(
            score=score,
            metric=limit.metric,
            attribute=attribute,
            segment=self.segment,
            bound=limit.bound,
            limit=limit.value,
            # In a segment, a missing group or class is a want of rows.
            verdict="fail" if self.segment is None else "inconclusive",
            threshold=audit.thresholds[score] if has_cut_off and definition.uses_cut_off else None,
        )
        if metric is None:
            return replace(check, note=f"it was not computed, and needs {definition.needs}")
        group, rows = metric.group or metric.worst, metric.rows or self._people
        check = replace(check, group=group, feature=metric.feature, versus=metric.versus, rows=rows, note=metric.note)
        if metric.value is None:
            return check
        value, low, high = _value_and_bounds(metric)
        if definition.signed and limit.bound == "max" and metric.group is not None:
            value, low, high = abs(value), max(0.0, low, -high), max(high, -low)
        if limit.bound == "min":
            high = min(definition.range[1], value + stretch * (high - value))
        else:
            low = max(definition.range[0], value - stretch * (value - low))
        check = replace(check, value=value)
        if metric.low is not None or metric.high is not None:
            check = replace(check, low=finite(low), high=finite(high))
        if limit.metric == "lipschitz" and metric.sampled and value <= limit.value:
            return check
        return self._judged(check, limit, value, *((high, low) if limit.bound == "min" else (low, high)))

    def _judged(self, check: Check, limit: Limit, value: float, best: float, worst: float) -> Check:
        # Sums of weights carry rounding. Counts do not, and are compared exactly.
        slack = 1e-12 * abs(limit.value) if self.audit.weight or self.audit.exposure else 0.0
        shortfall = limit.shortfall(value)
        verdict: Verdict
        if shortfall <= slack:
            check = replace(check, proven=limit.shortfall(worst) <= slack)
            verdict, reach = "pass" if check.proven or not self.audit.confident else "inconclusive", worst - value
        else:
            verdict, reach = "inconclusive" if limit.shortfall(best) <= 0 else "fail", best - value
        if verdict == "inconclusive" and self._spans_two_estimates(check):
            return replace(check, verdict=verdict, note="in doubt between two estimates of the inferred groups")
        needed = None
        if verdict == "inconclusive" and abs(shortfall) > slack and math.isfinite(reach):
            # An interval narrows with the square root of the rows.
            needed = max(self._people + 1, int(float(f"{self._people * 1.1 * (reach / shortfall) ** 2:.2g}")))
        return replace(check, verdict=verdict, rows_needed=needed)

    def _spans_two_estimates(self, check: Check) -> bool:
        """Such an interval does not shrink to a point, however many rows there are."""
        inferred = set((check.attribute or "").split(JOIN)) & set(self.audit.inferred)
        return bool(inferred) and not check.metric.startswith("adjusted") and check.metric != "impact_ratio_weighted"

    @property
    def _people(self) -> int:
        counted = self.get("count")
        return (counted and counted.rows) or self.audit.people

    def _attribute_named(self, limit: Limit) -> str:
        wanted, known = limit.attribute or "", list(self.audit.groups)
        found = same_attribute(wanted, known)
        require(
            found,
            f"--{limit.bound} {limit.metric}:{wanted} names an attribute that is not in --sensitive. "
            + (suggestion(wanted, known) if known else ""),
        )
        return found or wanted

    def _for_every_group(self, limit: Limit, attribute: str) -> Check:
        groups = self.audit.compared_groups(attribute, self.segment)
        if len(groups) < 2:
            return replace(self.check(limit, None, attribute), note=TOO_FEW)
        found = [self.get(limit.metric, attribute, group) for group in groups]
        known = [metric for metric in found if metric and metric.value is not None]
        stated = self.audit.references.get(attribute)
        if CATALOGUE[limit.metric].signed and len(known) == len(found) and known[0].versus != stated:
            sign = favoured_sign(self.audit, limit.metric)
            require(
                sign > 0 or limit.bound == "max" or self.segment is not None,
                f"--min {limit.metric} would check nothing: low is favourable, so every gap is to the lowest group. "
                "Use --max, or give --reference.",
            )
            worst = self._worst(limit, against_the_top(known, sign), attribute)
            if worst.verdict != "inconclusive":
                return worst
            # A small group on top leaves every gap to it in doubt, while one to the reference may be plain.
            plain = self._worst(limit, [gap for gap in known if sign * (gap.value or 0.0) <= 0], attribute)
            return plain if plain.verdict == "fail" else worst
        return self._worst(limit, found, attribute)

    def _worst(self, limit: Limit, metrics: Sequence[Metric | None], attribute: str) -> Check:
        """Every one must meet the limit. The check reports the worst."""
        # A reference has no doubt about its own gap or ratio.
        uncertain = sum(not m or m.group is None or m.group != m.versus for m in metrics)
        stretch = critical_value(uncertain) / critical_value()
        checks = [self.check(limit, m, attribute, 1.0 if m and m.simultaneous else stretch) for m in metrics]
        return max(checks, key=lambda c: (_SEVERITY[c.verdict], not c.proven, limit.shortfall(c.value or 0.0)))


def same_attribute(wanted: str, known: list[str]) -> str | None:
    """The known attribute or intersection of this name, whatever its case and the order of its parts."""

    def parts(name: str) -> list[str]:
        return sorted(map(name_key, name.split("*")))

    return next((name for name in known if parts(name) == parts(wanted)), None)


def _value_and_bounds(metric: Metric) -> tuple[float, float, float]:
    """A size, a figure over all pairs and a reference's gap to itself are exact. Any other missing end is open."""
    value, low, high = metric.bounded()
    own_reference = metric.group is not None and metric.group == metric.versus
    exact = metric.metric in ("count", "share") or CATALOGUE[metric.metric].section == "individual" or own_reference
    return (value, value, value) if exact and metric.low is None and metric.high is None else (value, low, high)
