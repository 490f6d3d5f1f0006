"""Limits and verdicts. Nothing passes that could not be checked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from fairctl.auditing.findings import AuditFindings, Check, Verdict
from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import quoted, require, suggestion
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.stats.intervals import critical_value
from fairctl.tables.columns.groups import UNKNOWN
from fairctl.tables.table import name_key

RATIOS = ("impact_ratio", "scoring_ratio")
NEED_FAVOURABLE = (*RATIOS, "scoring_rate", "favourable_rate")
_SEVERITY = {"pass": 0, "inconclusive": 1, "fail": 2}


@dataclass(frozen=True)
class Limit:
    metric: str
    attribute: str | None
    bound: Literal["min", "max"]
    value: float
    regression: bool = False


class Gate:
    """Limits are parsed before any row is read, so that a mistake in one shows at once."""

    def __init__(self, settings: AuditSettings) -> None:
        self._settings = settings
        self._limits = [
            *(_parse_limit(key, "min", value) for key, value in (settings.min or {}).items()),
            *(_parse_limit(key, "max", value) for key, value in (settings.max or {}).items()),
        ]
        for limit in self._limits:
            require(
                settings.favourable or limit.metric not in NEED_FAVOURABLE,
                f"A limit on {limit.metric} needs --favourable high or --favourable low: which end of the "
                "score is good for the person? For default, fraud and claim scores it is low.",
            )
        against = settings.against
        if against is None:
            settings.refuse("needs --against", "tolerance")
        self._earlier = None if against is None else AuditFindings.or_loaded(against)

    def judge(self, audit: AuditFindings) -> None:
        limits = [*self._limits, *self._regressions(audit)]
        audit.checks = [check for limit in limits for check in self._checks(limit, audit)]
        audit.allow_inconclusive = bool(self._settings.allow_inconclusive)
        audit.passed = not any(map(audit.blocked_by, audit.checks))

    def _attributes(self, audit: AuditFindings) -> list[str]:
        return list(audit.groups) if self._settings.intersections else audit.attributes

    def _regressions(self, audit: AuditFindings) -> Iterator[Limit]:
        """A headline metric may not be worse than the earlier value by more than its interval, or --tolerance."""
        earlier, tolerance = self._earlier, self._settings.tolerance
        if earlier is None:
            return
        settings = [(a.thresholds[a.scores[-1]], a.favourable or "high") for a in (earlier, audit)]
        require(
            settings[0] == settings[1],
            "The --against audit used threshold {} and favourable {}, and this one uses {} and {}. ".format(
                *settings[0], *settings[1]
            )
            + "Give the same, or make a new baseline.",
        )
        watched = [
            old
            for old in earlier.metrics
            if old.score == earlier.scores[-1] and old.group is None and CATALOGUE[old.metric].headline
            if old.value is not None and (old.attribute is None or old.attribute in self._attributes(earlier))
        ]
        require(watched, "The --against audit has no metric to compare with.")
        for old in watched:
            value, higher = old.value or 0.0, CATALOGUE[old.metric].better == "high"
            edge = old.low if higher else old.high
            if tolerance is not None or edge is None:
                margin = (tolerance or 0.0) + 1e-9 * abs(value)
                edge = value - margin if higher else value + margin
            yield Limit(old.metric, old.attribute, "min" if higher else "max", edge, regression=True)

    def _checks(self, limit: Limit, audit: AuditFindings) -> Iterator[Check]:
        definition = CATALOGUE[limit.metric]
        if limit.attribute is None and definition.limit_scope == "overall":
            yield _check(limit, audit.get(limit.metric), None, audit)
            return
        attributes = self._attributes(audit) if limit.attribute is None else [_find_attribute(limit, audit)]
        if limit.metric == "proxy_auc" and limit.attribute is None:
            attributes = audit.attributes
        if not attributes:
            yield replace(_check(limit, None, None, audit), note="it needs --sensitive")
        for attribute in attributes:
            summary = audit.get(limit.metric, attribute)
            # The attribute's ratio is the lowest, so a ceiling has to look at each group.
            if definition.limit_scope == "attribute" and not (limit.metric in RATIOS and limit.bound == "max"):
                yield _check(limit, summary, attribute, audit)
            else:
                yield _check_groups(limit, attribute, audit)


def _parse_limit(key: str, bound: Literal["min", "max"], value: float) -> Limit:
    name, colon, attribute = (part.strip() for part in key.partition(":"))
    name = name.lower().replace("-", "_")
    require(name in CATALOGUE, f"--{bound} names an unknown metric {quoted(name)}. {suggestion(name, list(CATALOGUE))}")
    definition = CATALOGUE[name]
    least, most = (0.0, 1.0) if name in RATIOS and bound == "min" else definition.range
    require(
        math.isfinite(value) and least <= value <= most,
        f"--{bound} {key}={value:g} is outside what {name} can be, {least:g} to {most:g}. Write 80% as 0.8.",
    )
    natural = {"high": "min", "low": "max", None: bound}[definition.better]
    require(
        bound == natural or name in RATIOS,
        f"--{bound} {key} would ask for a worse model, since {definition.better} is better. Use --{natural}.",
    )
    per_attribute = definition.limit_scope != "overall" or definition.section == "performance"
    require(per_attribute or not colon, f"{name} belongs to the whole table, so its limit takes no attribute.")
    return Limit(name, attribute if colon else None, bound, float(value))


def _find_attribute(limit: Limit, audit: AuditFindings) -> str:
    def parts(name: str) -> list[str]:
        return sorted(map(name_key, name.split("*")))

    wanted = limit.attribute or ""
    found = next((name for name in audit.groups if parts(name) == parts(wanted)), None)
    require(
        found or limit.regression,
        f"--{limit.bound} {limit.metric}:{wanted} names an attribute that is not in --sensitive. "
        + (suggestion(wanted, list(audit.groups)) if audit.groups else ""),
    )
    return found or wanted


def _check_groups(limit: Limit, attribute: str, audit: AuditFindings) -> Check:
    """Every group must meet the limit. The check reports the worst."""
    skipped = {UNKNOWN, *audit.left_out.get(attribute, [])}
    groups = [g for g in audit.groups.get(attribute, []) if g not in skipped and audit.get("share", attribute, g)]
    if len(groups) < 2:
        return replace(_check(limit, None, attribute, audit), note="fewer than two groups to compare")
    # Ratios have simultaneous intervals already. The others are stretched to hold for all groups at once.
    stretch = 1.0 if limit.metric in RATIOS else critical_value(len(groups)) / critical_value()
    checks = [_check(limit, audit.get(limit.metric, attribute, group), attribute, audit, stretch) for group in groups]
    sign = -1 if limit.bound == "min" else 1
    return max(checks, key=lambda check: (_SEVERITY[check.verdict], sign * (check.value or 0.0)))


def _check(
    limit: Limit, metric: Metric | None, attribute: str | None, audit: AuditFindings, stretch: float = 1.0
) -> Check:
    check = Check(
        score=audit.scores[-1],
        metric=limit.metric,
        attribute=attribute,
        bound=limit.bound,
        limit=limit.value,
        verdict="fail",
        regression=limit.regression,
    )
    if metric is None:
        return replace(check, note=f"it was not computed, and needs {CATALOGUE[limit.metric].needs}")
    check = replace(
        check,
        group=metric.group or metric.worst,
        versus=metric.versus,
        rows=metric.rows or audit.rows,
        note=metric.note,
    )
    if (value := metric.value) is None:
        return check
    least, most = CATALOGUE[limit.metric].range
    low = None if metric.low is None else max(least, value - stretch * (value - metric.low))
    high = None if metric.high is None else min(most, value + stretch * (metric.high - value))
    check = replace(check, value=value, low=low, high=high)
    if limit.metric == "lipschitz" and metric.sampled and value <= limit.value:
        return check
    # Sums of weights carry rounding. Counts do not, and are compared exactly.
    slack = 1e-12 * abs(limit.value) if audit.weight else 0.0
    shortfall = limit.value - value if limit.bound == "min" else value - limit.value
    hopeful = high if limit.bound == "min" else low
    reach = 0.0 if hopeful is None else abs(hopeful - value)
    verdict: Verdict = "pass" if shortfall <= slack else "inconclusive" if reach >= shortfall else "fail"
    # An interval narrows with the square root of the rows.
    needed = int(float(f"{audit.rows * 1.1 * (reach / shortfall) ** 2:.2g}")) if verdict == "inconclusive" else None
    return replace(check, verdict=verdict, rows_needed=needed and max(needed, audit.rows + 1))
