"""The rates and impact ratios that New York City's Local Law 144 asks for, of the last score.

The rule divides by the most selected category, whatever --reference says.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.cells import column, group_table, mark_small_shares
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.small import HIDDEN
from fairctl.base.errors import listed, require
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.spreadsheet import rows_csv
from fairctl.render.text import number
from fairctl.tables.columns.groups import UNKNOWN

_KINDS = {"selection": ("favourable_rate", "impact_ratio"), "scoring": ("scoring_rate", "scoring_ratio")}


@dataclass
class Rates:
    """One of the law's tables."""

    kind: str
    compared: Compared
    groups: list[str]
    rates: list[Metric | None]
    ratios: list[Metric | None]

    @property
    def people(self) -> list[int | None]:
        """How many are selected, or past the median. With weights there is no such number."""
        audit = self.compared.audit
        exact = not (audit.weight or audit.exposure or self.compared.attribute in audit.inferred)
        return [
            round(rate.value * (rate.rows or 0))
            if exact and rate and rate.value is not None and not rate.note
            else None
            for rate in self.rates
        ]

    @property
    def unknown(self) -> int:
        return round(self.compared.value("count", UNKNOWN) or 0)


def _tables(audit: AuditFindings) -> Iterator[Rates]:
    require(audit.intersections, "--ll144 needs both attributes, as in --sensitive sex,race.")
    score = audit.scores[-1]
    for kind, (rate, ratio) in _KINDS.items():
        if audit.get(rate, score=score) is None or (kind == "scoring" and audit.columns[score].kind == "decision"):
            continue
        for attribute, groups in audit.groups.items():
            compared, known = Compared(audit, attribute, score), [group for group in groups if group != UNKNOWN]
            rates = [compared.get(rate, group) for group in known]
            yield Rates(kind, compared, known, rates, _ratios(compared, rates, rate, ratio))


def _ratios(compared: Compared, rates: list[Metric | None], rate: str, ratio: str) -> list[Metric | None]:
    """Over the highest rate, and hidden if that may be a hidden one. Categories under --min-share have none."""
    left_out = compared.audit.left_out.get(compared.attribute, [])
    counted = [own if own and own.group not in left_out else None for own in rates]
    top = max((own.value or 0.0 for own in counted if own), default=0.0)
    hidden = compared.hides(rate)
    if hidden and (compared.attribute in compared.audit.references or compared.hides(ratio) != hidden):
        return [own and replace(own, value=None, note=HIDDEN) for own in counted]

    def divided(own: Metric) -> Metric:
        value = own.value / top if top and own.value is not None else None
        return replace(own, metric=ratio, value=value, low=None, high=None)

    return [own and divided(own) for own in counted]


def ll144_sections(audit: AuditFindings) -> list[Section]:
    sections = []
    for table in _tables(audit):
        attribute, score = table.compared.attribute, table.compared.score
        columns = {
            "selected" if table.kind == "selection" else "past median": [
                "" if people is None else f"{people:,}" for people in table.people
            ],
            f"{table.kind} rate": column(table.rates),
            "impact ratio": column(table.ratios),
        }
        title = f"{table.kind.capitalize()} rates and impact ratios of {score}, by {attribute}"
        section = mark_small_shares(audit, attribute, group_table(audit, title, attribute, table.groups, columns))
        if table.kind == "scoring" and (median := audit.value("median")) is not None:
            side = "below" if audit.outcome.low_is_favourable else "above"
            section.lines.append(f"The scoring rate is the share {side} the median of all scores, {number(median)}.")
        if left_out := audit.left_out.get(attribute):
            section.lines.append(f"Under --min-share, and so left out of the ratios: {listed(left_out)}.")
        if any(ratio and ratio.note == HIDDEN for ratio in table.ratios):
            section.lines.append("For the complete table, add --show-small.")
        section.lines.append(f"Rows in an unknown category, not counted above: {table.unknown:,}.")
        sections.append(section)
    return sections


def ll144_csv(audit: AuditFindings) -> str:
    header = ["score", "table", "attribute", "category", "count", "favoured", "rate", "impact_ratio", "median"]
    rows: list[list[object]] = []
    for table in _tables(audit):
        place = [table.compared.score, table.kind, table.compared.attribute]
        median = audit.value("median") if table.kind == "scoring" else None
        for group, people, rate, ratio in zip(table.groups, table.people, table.rates, table.ratios, strict=True):
            count = table.compared.value("count", group)
            rows.append([*place, group, count, people, rate and rate.value, ratio and ratio.value, median])
        rows.append([*place, UNKNOWN, table.unknown, None, None, None, median])
    return rows_csv(header, rows)
