"""Every metric of an audit, as tables."""

from collections import defaultdict
from collections.abc import Sequence

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.cells import cell, column, group_table, mark_small_shares
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.small import HIDDEN
from fairctl.base.errors import listed
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.render.layout import Section
from fairctl.render.text import number, p_value

MOST_COLUMNS = 5
_IN_OWN_TABLES = ("individual", "proxies")


def in_sections(*sections: str) -> list[str]:
    return [name for name, definition in CATALOGUE.items() if definition.section in sections]


def detail_sections(audit: AuditFindings) -> list[Section]:
    names = [name for name, definition in CATALOGUE.items() if definition.section not in _IN_OWN_TABLES]
    sections = []
    for segment in [None, *audit.segments]:
        within = "" if segment is None else f", in {segment}"
        sections.append(side_by_side(audit, f"Overall{within}", names, segment=segment))
        for attribute in audit.groups:
            sections.append(side_by_side(audit, f"By {attribute}{within}", names, attribute, segment))
            for score in audit.scores:
                compared = Compared(audit, attribute, score, segment)
                sections += metric_tables(compared, f"{score}, by {attribute}{within}", names)
    sections += [individual_table(audit, f"Similar people (delta {audit.delta or 0:g})"), proxy_table(audit)]
    return [section for section in sections if section.rows]


def side_by_side(
    audit: AuditFindings, title: str, names: Sequence[str], attribute: str | None = None, segment: str | None = None
) -> Section:
    """One line per metric, and one column per score."""
    section = Section(title, ["", *audit.scores], of_metrics=True)
    remarks: dict[str, dict[str, None]] = defaultdict(dict)
    for name in names:
        found = [audit.get(name, attribute, score=score, segment=segment) for score in audit.scores]
        if not any(found):
            continue
        section.rows.append([name, *map(cell, found)])
        if any(metric and metric.chance is not None for metric in found):
            section.rows.append(["  by chance, up to", *(number(m.chance) if m else "" for m in found)])
        for metric in filter(None, found):
            remark = metric.note or ("from sampled pairs" if metric.sampled else None)
            if remark and remark != HIDDEN:
                remarks[remark][name] = None
    section.lines = [f"{', '.join(names)}: {remark}." for remark, names in remarks.items()]
    return section


def metric_tables(
    compared: Compared, title: str, names: Sequence[str], groups: Sequence[str] | None = None
) -> list[Section]:
    """A row per group and a column per metric, in as many tables as it takes."""
    audit, attribute = compared.audit, compared.attribute
    groups = [group for group in groups or audit.groups[attribute] if compared.get("count", group)]
    columns = {}
    for name in names:
        found = [compared.get(name, group) for group in groups]
        if name != "count" and any(found):
            columns[name] = column(found, intervals=True)
            if name == compared.measure and any(metric and metric.p_value is not None for metric in found):
                columns["p"] = [p_value(metric.p_value if metric else None) for metric in found]
    headings = list(columns)
    tables = []
    for start in range(0, len(headings), MOST_COLUMNS):
        some = {heading: columns[heading] for heading in headings[start : start + MOST_COLUMNS]}
        tables.append(
            group_table(audit, title + ", continued" * bool(start), attribute, groups, some, compared.segment)
        )
    if tables and compared.segment is None:
        mark_small_shares(audit, attribute, tables[0])
        if left_out := audit.left_out.get(attribute):
            tables[0].lines.append(f"Under --min-share, so left out of the findings and limits: {listed(left_out)}.")
    return tables


def individual_table(audit: AuditFindings, title: str, first: Sequence[str] = ()) -> Section:
    names = list(dict.fromkeys([*first, *in_sections("individual")]))
    table = side_by_side(audit, title, names)
    for attribute in audit.groups:
        own = side_by_side(audit, "", names, attribute)
        table.rows += [[f"{name} ({attribute})", *cells] for name, *cells in own.rows]
        table.lines += [line for line in own.lines if line not in table.lines]
    return table


def proxy_table(audit: AuditFindings) -> Section:
    section = Section("Proxies: how well the features predict each attribute (AUC; 0.5 is not at all)", ["", "AUC"])
    for metric in audit.metrics:
        if metric.metric == "proxy_auc":
            section.rows.append([f"{metric.attribute}, from all features", cell(metric)])
        elif metric.metric == "proxy_feature_auc":
            section.rows.append([f"  from {metric.feature}", cell(metric)])
    return section
