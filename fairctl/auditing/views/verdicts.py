"""Checks in words."""

from fairctl.auditing.findings import AuditFindings, Check
from fairctl.auditing.views.sentences import too_few
from fairctl.auditing.views.small import HIDDEN, LEAST_ROWS
from fairctl.base.errors import counted, quoted
from fairctl.render.layout import Section
from fairctl.render.text import Digits, number
from fairctl.stats.estimate import Estimate

_WORST_FIRST = ("fail", "inconclusive", "pass")


def check_name(check: Check) -> str:
    subject = check.metric if check.attribute is None else f"{check.metric} for {check.attribute}"
    subject += "" if check.segment is None else f" in segment {quoted(check.segment)}"
    bound = "at least" if check.bound == "min" else "at most"
    if not check.regression:
        return f"{subject} {bound} {check.limit:.12g}"
    # The limit is the earlier figure, give or take a margin, and so tells of the same people.
    if check.note == HIDDEN:
        return f"{subject} no worse than in the earlier audit"
    return f"{subject} {bound} {check.limit:.4g} (from the earlier audit)"


def check_finding(check: Check, *, people: bool = False) -> str:
    """With --count, the sizes are of `people`, and not of rows."""
    cut_off = "" if check.threshold is None else f"cut-off {check.threshold:.12g}"
    if check.note == HIDDEN:
        where = f" ({cut_off})" if cut_off else ""
        return f"not shown, since it rests on under {LEAST_ROWS} rows{where}." + _doubt(check, people)
    who = "" if check.group is None else f"group {quoted(check.group)}"
    if check.versus not in (None, check.group):
        who += f" against {quoted(check.versus)}"
    feature = "" if check.feature is None else f"feature {quoted(check.feature)}"
    where = ", ".join(filter(None, [who, feature, _size(check.rows, people) if check.rows else "", cut_off]))
    if check.value is None:
        return f"undefined: {check.note}" + (f" ({where})." if who or cut_off else ".")
    # A value that misses its limit must not be printed as equal to it.
    estimate = Estimate(value=check.value, low=check.low, high=check.high)
    digits = Digits([estimate], apart=(check.value, check.limit))
    earlier = "" if check.earlier is None else f"earlier {number(check.earlier)}"
    finding = ", ".join(filter(None, [digits.with_interval(estimate), earlier, where])) + "."
    return finding + _doubt(check, people) + (f" It is {check.note}." if check.note and check.verdict == "fail" else "")


def _size(size: int, people: bool) -> str:
    return f"{size:,} {'person' if size == 1 else 'people'}" if people else counted(size, "row")


def _doubt(check: Check, people: bool) -> str:
    doubt = "" if check.proven or check.regression else f" The limit is met, but {too_few(check.rows)}."
    return doubt + (f" About {_size(check.rows_needed, people)} in all would settle it." if check.rows_needed else "")


def check_line(check: Check, *, people: bool = False) -> str:
    return f"{check.verdict.upper()} {check_name(check)}: {check_finding(check, people=people)}"


def outcome(audit: AuditFindings) -> str:
    words = {"pass": "passed", "fail": "failed", "inconclusive": "inconclusive"}
    counts = {word: sum(check.verdict == verdict for check in audit.checks) for verdict, word in words.items()}
    tally = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    return f"Limits on {audit.scores[-1]}: {'met' if audit.passed else 'NOT MET'} ({tally})"


def leading_checks(audit: AuditFindings, most: int | None, elsewhere: str) -> tuple[list[Check], str]:
    """The checks that most need reading, and a line on the rest."""
    ordered = sorted(audit.checks, key=lambda check: (_WORST_FIRST.index(check.verdict), check.proven))
    if most is None or len(ordered) <= most:
        return ordered, ""
    passed = sum(check.verdict == "pass" for check in ordered[most:])
    tally = "all passed" if passed == len(ordered) - most else f"{passed:,} of them passed"
    return ordered[:most], f"{len(ordered) - most:,} more, {tally}. {elsewhere} lists every one."


def checks_section(audit: AuditFindings, most: int | None) -> list[Section]:
    checks, rest = leading_checks(audit, most, "audit --detail")
    lines = [check_line(check, people=bool(audit.count)) for check in checks]
    return [Section(outcome(audit), lines=[*lines, *filter(None, [rest])])] if checks else []
