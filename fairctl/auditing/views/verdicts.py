"""Checks in words."""

from fairctl.auditing.findings import AuditFindings, Check
from fairctl.base.errors import counted, quoted
from fairctl.render.layout import Section
from fairctl.render.text import interval, number


def check_name(check: Check) -> str:
    subject = check.metric if check.attribute is None else f"{check.metric} for {check.attribute}"
    limit = f"{check.limit:.4g}" if check.regression else f"{check.limit:g}"
    origin = " (from the earlier audit)" if check.regression else ""
    return f"{subject} {'at least' if check.bound == 'min' else 'at most'} {limit}{origin}"


def check_finding(check: Check) -> str:
    who = "" if check.group is None else f"group {quoted(check.group)}"
    if check.versus not in (None, check.group):
        who += f" against {quoted(check.versus)}"
    where = ", ".join(part for part in (who, counted(check.rows, "row") if check.rows else "") if part)
    if check.value is None:
        return f"undefined: {check.note}" + (f" ({where})." if who else ".")
    # A value that misses its limit must not be printed as equal to it.
    digits = next((d for d in range(3, 13) if number(check.value, d, check.limit) != number(check.limit, d)), 3)
    finding = f"{number(check.value, digits, check.limit)} {interval(check.low, check.high)}".strip() + f", {where}."
    if check.rows_needed:
        finding += f" About {check.rows_needed:,} rows in all would settle it."
    return finding + (f" It is {check.note}." if check.note and check.verdict == "fail" else "")


def check_line(check: Check) -> str:
    return f"{check.verdict.upper()} {check_name(check)}: {check_finding(check)}"


def outcome(audit: AuditFindings) -> str:
    words = {"pass": "passed", "fail": "failed", "inconclusive": "inconclusive"}
    counts = {word: sum(check.verdict == verdict for check in audit.checks) for verdict, word in words.items()}
    tally = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    return f"Limits on {audit.scores[-1]}: {'met' if audit.passed else 'NOT MET'} ({tally})"


def checks_section(audit: AuditFindings) -> list[Section]:
    return [Section(outcome(audit), lines=[check_line(check) for check in audit.checks])] if audit.checks else []
