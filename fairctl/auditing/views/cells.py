"""Metrics as the cells of a table."""

from collections.abc import Sequence

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.small import HIDDEN, ROUNDED
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import Digits
from fairctl.tables.columns.groups import UNKNOWN

ARROW = " → "
SMALL_SHARE = 0.02
_WHOLE = ("count", "identical_conflicts")


def _digits_for(metrics: Sequence[Metric | None]) -> Digits:
    first = next(filter(None, metrics), None)
    name = first.metric if first else ""
    between_groups = bool(first and first.versus and first.group)
    return Digits(metrics, percent="percent" in name, signed=between_groups and "gap" in name)


def column(metrics: Sequence[Metric | None], *, intervals: bool = False) -> list[str]:
    """Cells of one width, with the same decimals, so that they line up."""
    digits = _digits_for(metrics)
    values = [_value(metric, digits) for metric in metrics]
    width = max(map(len, values), default=0)
    ends = [digits.interval(m) if intervals and m and not _is_reference(m) else "" for m in metrics]
    return [f"{value:>{width}} {end}".rstrip() for value, end in zip(values, ends, strict=True)]


def cell(metric: Metric | None) -> str:
    return column([metric], intervals=True)[0]


def chained(scores: Sequence[Sequence[Metric | None]], *, intervals: bool = False) -> list[str]:
    """One column for several scores, as in 0.300 → 0.974. Only the last has its interval."""
    shown = [metrics for metrics in scores if any(metrics)] or scores[:1]
    parts = [column(metrics, intervals=intervals and metrics is shown[-1]) for metrics in shown]
    return [ARROW.join(row) if any(row) else "" for row in zip(*parts, strict=True)]


def _is_reference(metric: Metric) -> bool:
    return metric.group is not None and metric.group == metric.versus


def _value(metric: Metric | None, digits: Digits) -> str:
    if metric is None:
        return ""
    if metric.note == HIDDEN:
        return "hidden"
    if metric.note == ROUNDED:
        return f"≈{digits.number(metric.value)}"
    return (
        f"{metric.value:,.0f}" if metric.metric in _WHOLE and metric.value is not None else digits.number(metric.value)
    )


def group_table(
    audit: AuditFindings,
    title: str,
    attribute: str,
    groups: Sequence[str],
    columns: dict[str, list[str]],
    segment: str | None = None,
) -> Section:
    """A row for each group, with its size before the given columns. Columns that are empty are left out."""
    sizes = column([audit.get("count", attribute, group, segment=segment) for group in groups])
    filled = {"people" if audit.count else "rows": [size.strip() for size in sizes]}
    filled |= {name: cells for name, cells in columns.items() if any(cells)}
    return Section(title, ["", *filled], [list(row) for row in zip(groups, *filled.values(), strict=True)])


def mark_small_shares(audit: AuditFindings, attribute: str, table: Section) -> Section:
    shares = {row[0]: audit.value("share", attribute, row[0]) for row in table.rows if row[0] != UNKNOWN}
    small = {group for group, share in shares.items() if share is not None and share < SMALL_SHARE}
    for row in table.rows:
        row[0] += " †" * (row[0] in small)
    table.lines += [f"† under {SMALL_SHARE:.0%} of the rows."] if small else []
    return table
