"""The gate: every limit checked, in the whole table and in each segment."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from fairctl.auditing.checks import Checker
from fairctl.auditing.findings import AuditFindings, Check
from fairctl.auditing.limits import Limit, limits_of
from fairctl.auditing.settings import AuditSettings
from fairctl.auditing.signed_gaps import in_favourable_rate
from fairctl.base.errors import InputError, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.outcome import CutOff
from fairctl.metrics.record import Metric

AtQuartiles = Callable[[list[str], list[str]], Iterator[tuple[CutOff, list[Metric]]]]
"""The metrics of the given names and attributes, if the cut-off were at each quartile of the scores."""

_NEVER_OVER_ONE = ("impact_ratio", "odds_ratio")
_WHICH_END = (
    "needs --favourable high or --favourable low: which end of the score is good for the person? "
    "For default, fraud and claim scores it is low."
)


class Gate:
    def __init__(self, settings: AuditSettings) -> None:
        self._settings = settings
        self._limits = limits_of(settings)
        against = settings.against
        if against is None:
            settings.refuse("needs --against", "tolerance")
            if not self._limits:
                settings.refuse("needs a limit: --min, --max or --against", "allow_inconclusive", "intersections")
        if not self._limits:
            settings.refuse("needs a limit: --min or --max", "confident")
        if settings.model is None and settings.transport is None:
            self._require_direction(settings.favourable)
        self._earlier = None if against is None else AuditFindings.or_loaded(against)

    def judge(self, audit: AuditFindings, notes: Notes, at_quartiles: AtQuartiles) -> None:
        settings = self._settings
        audit.allow_inconclusive, audit.confident = settings.allow_inconclusive, settings.confident
        self._require_direction(audit.favourable)
        self._require_cut_off(audit)
        self._require_sound_rate_gaps(audit)
        if not audit.intersections:
            settings.refuse("needs two attributes in --sensitive", "intersections")
        checker = Checker(audit, list(audit.groups) if settings.intersections else audit.attributes)
        in_segments = {metric.metric for metric in audit.metrics if metric.segment is not None}
        for limit in self._limits:
            audit.checks += checker.checks(limit)
            if limit.metric in in_segments:
                for segment in audit.segments:
                    audit.checks += replace(checker, segment=segment).checks(limit)
        self._doubt_lone_ceilings(audit, notes)
        if audit.columns[audit.scores[-1]].cut_off == "assumed":
            self._doubt_the_cut_off(checker, at_quartiles)
        if self._earlier:
            from fairctl.auditing.against.regressions import regressions

            audit.checks += regressions(self._earlier, checker, settings, notes)
        audit.passed = not any(map(audit.blocked_by, audit.checks))

    def _require_direction(self, favourable: str | None) -> None:
        for limit in self._limits:
            require(favourable or not CATALOGUE[limit.metric].directed, f"A limit on {limit.metric} {_WHICH_END}")

    def _require_sound_rate_gaps(self, audit: AuditFindings) -> None:
        """What holds only if a signed gap is in the favourable rate, which the scores' kind settles."""
        for limit in self._limits:
            if in_favourable_rate(audit, limit.metric) and CATALOGUE[limit.metric].signed:
                require(
                    abs(limit.value) < 1,
                    f"--{limit.bound} {limit.metric}={limit.value:g} would check nothing: with a cut-off, it is a gap "
                    "in the share with the favourable decision. Write 5 points as 0.05.",
                )
                one_sided = limit.bound == "min" and audit.references
                require(audit.favourable or not one_sided, f"A floor on {limit.metric} {_WHICH_END}")

    def _require_cut_off(self, audit: AuditFindings) -> None:
        score = audit.scores[-1]
        kind = "a rate" if audit.columns[score].kind == "rate" else "an amount"
        for limit in self._limits:
            require(
                audit.thresholds[score] is not None or not CATALOGUE[limit.metric].needs_cut_off,
                f"A limit on {limit.metric} needs decisions, and {quoted(score)} is {kind}, for which no cut-off is "
                "assumed. Give --threshold or --approve, or limit a metric of amounts, such as percent_gap or w1.",
            )

    def _doubt_lone_ceilings(self, audit: AuditFindings, notes: Notes) -> None:
        floors = {limit.metric for limit in self._limits if limit.bound == "min"}
        for name in dict.fromkeys(limit.metric for limit in self._limits if limit.value >= 1):
            if name in _NEVER_OVER_ONE and name not in floors and not audit.references:
                notes.warn(f"--max {name} cannot fail: every ratio is to the highest group. Give --min or --reference.")

    def _doubt_the_cut_off(self, checker: Checker, at_quartiles: AtQuartiles) -> None:
        """A limit that is met only at a cut-off which nobody chose has not been met."""
        audit = checker.audit
        met = [
            Limit(check.metric, check.attribute, check.bound, check.limit)
            for check in audit.checks
            if CATALOGUE[check.metric].decided and check.segment is None and not audit.blocked_by(check)
        ]
        if not met:
            return
        for cut_off, metrics in at_quartiles([limit.metric for limit in met], [limit.attribute or "" for limit in met]):
            score = audit.scores[-1]
            elsewhere = replace(audit, metrics=metrics, thresholds={score: cut_off.threshold}, checks=[])
            for limit in met:
                for check in replace(checker, audit=elsewhere).checks(limit):
                    if check.verdict == "fail" and check.value is not None:
                        raise InputError(_depends_on_cut_off(check, cut_off, audit.thresholds[score]))


def _depends_on_cut_off(check: Check, cut_off: CutOff, assumed: float | None) -> str:
    return (
        f"The verdict depends on the cut-off, and none is stated. {check.metric} for {quoted(check.attribute)} does "
        f"not fail at {assumed:g}, but does at {cut_off.threshold:g}, where {cut_off.share:.0%} get the "
        "favourable decision. Give the cut-off in use with --threshold, or the share approved with --approve."
    )
