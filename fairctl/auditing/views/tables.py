"""An audit as sections."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from fairctl.auditing.findings import AuditFindings
from fairctl.base.errors import counted
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import interval, number, p_value, with_interval
from fairctl.tables.columns.groups import UNKNOWN

SMALL_SHARE = 0.02
MOST_GROUPS = 50
_ONLY_IN_DETAIL = {
    *("f1", "log_loss", "mae", "precision", "fnr", "scoring_rate", "favourable_rate", "calibration_error"),
    *("predictive_parity_gap", "ks", "quantile_gap", "lipschitz_p95", "lipschitz_violations"),
    *("fairness_gain_all_pairs", "nfg_all_pairs"),
}
_HEADINGS = {
    "selection_rate": "selected",
    "favourable_rate": "favourable",
    "scoring_rate": "scoring rate",
    "impact_ratio": "ratio",
    "scoring_ratio": "scoring ratio",
    "actual_to_expected": "A/E",
    "calibration_error": "cal. error",
}


def heading(audit: AuditFindings) -> Section:
    thresholds = ", ".join(dict.fromkeys(f"{value:g}" for value in audit.thresholds.values() if value is not None))
    lines = [f"A decision is score >= {thresholds}." if thresholds else ""]
    lines += [
        f"{audit.favourable.capitalize()} scores are favourable."
        if audit.favourable
        else "High scores are assumed to be favourable (see --favourable)."
    ]
    lines += [f"Weighted by {audit.weight}." if audit.weight else "", "Brackets hold 95% intervals."]
    return Section(f"Audit of {audit.input}: {counted(audit.rows, 'row')}", lines=[" ".join(filter(None, lines))])


def audit_sections(audit: AuditFindings, *, detail: bool) -> list[Section]:
    def names(*sections: str) -> list[str]:
        return [n for n, d in CATALOGUE.items() if d.section in sections and (detail or n not in _ONLY_IN_DETAIL)]

    sections = [
        side_by_side(audit, "Overall", [(n, None) for n in names("performance", "groups", "errors", "disparity")])
    ]
    for attribute, groups in audit.groups.items():
        decided = audit.get("impact_ratio", attribute) is not None
        shown = [n for n in names("disparity") if detail or not decided or n not in ("scoring_ratio", "smd")]
        sections.append(side_by_side(audit, f"By {attribute}", [(n, attribute) for n in shown], name_attributes=False))
        for score in audit.scores if detail or attribute not in audit.intersections else audit.scores[-1:]:
            sections += group_tables(audit, score, attribute, groups, detail=detail)
    individual = [(n, attribute) for n in names("individual") for attribute in [None, *audit.groups]]
    sections += [side_by_side(audit, f"Similar people (delta {audit.delta or 0:g})", individual), proxy_section(audit)]
    return [section for section in sections if section.rows]


def side_by_side(
    audit: AuditFindings, title: str, places: Sequence[tuple[str, str | None]], *, name_attributes: bool = True
) -> Section:
    """One line per metric, and one column per score."""
    section = Section(title, ["", *audit.scores], of_metrics=True)
    remarks: dict[str, dict[str, None]] = defaultdict(dict)
    for name, attribute in places:
        found = [audit.get(name, attribute, score=score) for score in audit.scores]
        if not any(found):
            continue
        label = f"{name} ({attribute})" if attribute and name_attributes else name
        whole = name == "identical_conflicts"
        section.rows.append(
            [label, *(f"{m.value:,.0f}" if whole and m and m.value is not None else with_interval(m) for m in found)]
        )
        if any(metric and metric.chance is not None for metric in found):
            section.rows.append(["  by chance, up to", *(number(m.chance) if m else "" for m in found)])
        for metric in filter(None, found):
            for remark in filter(
                None, [metric.note, "from sampled pairs" if metric.sampled and not metric.note else None]
            ):
                remarks[remark][name] = None
    section.lines = [f"{', '.join(names)}: {remark}." for remark, names in remarks.items()]
    return section


def group_tables(
    audit: AuditFindings, score: str, attribute: str, groups: Sequence[str], *, detail: bool
) -> list[Section]:
    decided = audit.thresholds[score] is not None
    ratio = "impact_ratio" if decided else "scoring_ratio"
    if detail:
        first = ["mean", "selection_rate", "impact_ratio", "scoring_rate", "scoring_ratio", "w1", "ks"]
        columns = [
            first,
            ["tpr", "fpr", "precision", "accuracy", "auc", "mse", "actual_to_expected", "calibration_error"],
        ]
    elif decided and audit.get("tpr", score=score):
        columns = [["selection_rate", ratio, *([] if attribute in audit.intersections else ["tpr", "fpr"])]]
    elif decided:
        columns = [["mean", "selection_rate", ratio, "actual_to_expected"]]
    else:
        columns = [["mean", ratio, "w1", "actual_to_expected"]]
    shown = list(groups)
    if len(groups) > MOST_GROUPS and not detail:
        values = {group: audit.value(ratio, attribute, group, score=score) for group in groups}
        shown = sorted(groups, key=lambda group: (values[group] is None, values[group]))[:MOST_GROUPS]
    tables = [group_table(audit, score, attribute, shown, names, ratio, tested=detail) for names in columns]
    tables = [table for table in tables if len(table.header) > 2]
    if tables and len(shown) < len(groups):
        tables[-1].lines.append(
            f"These are the {MOST_GROUPS} lowest ratios of {len(groups):,} groups. audit --detail shows all."
        )
    return tables


def group_table(
    audit: AuditFindings,
    score: str,
    attribute: str,
    groups: Sequence[str],
    names: Sequence[str],
    ratio: str,
    *,
    tested: bool,
) -> Section:
    cells: list[tuple[str, str, Callable[[Metric], str]]] = [("rows", "count", lambda m: f"{m.value:,.0f}")]
    for name in names:
        cells.append((_HEADINGS.get(name, name), name, lambda m: number(m.value)))
        if name == ratio:
            cells.append(("interval", name, lambda m: interval(m.low, m.high)))
            cells += [("p", name, lambda m: p_value(m.p_value))] if tested else []
    section = Section(f"{score}, by {attribute}", ["", *(title for title, _, _ in cells)])
    small = False
    for group in groups:
        share = audit.value("share", attribute, group, score=score)
        marked = share is not None and share < SMALL_SHARE and group != UNKNOWN
        found = [(audit.get(name, attribute, group, score=score), show) for _, name, show in cells]
        section.rows.append([group + " †" * marked, *(show(metric) if metric else "" for metric, show in found)])
        small |= marked
    section.lines = ["† under 2% of the rows."] if small else []
    return section.without_empty_columns()


def proxy_section(audit: AuditFindings) -> Section:
    section = Section("Proxies: how well the features predict each attribute (AUC; 0.5 is not at all)", ["", "AUC"])
    for metric in audit.metrics:
        if metric.metric == "proxy_auc":
            section.rows.append([f"{metric.attribute}, from all features", with_interval(metric)])
        elif metric.metric == "proxy_feature_auc":
            section.rows.append([f"  from {metric.group}", with_interval(metric)])
    return section


def ll144_sections(audit: AuditFindings) -> list[Section]:
    """The rates and impact ratios that New York City's Local Law 144 asks for, of the last score."""
    score, sections = audit.scores[-1], []
    kinds = {"impact_ratio": ("Selection", "favourable_rate"), "scoring_ratio": ("Scoring", "scoring_rate")}
    for ratio, (kind, rate) in kinds.items():
        for attribute, groups in audit.groups.items():
            if not (summary := audit.get(ratio, attribute)):
                continue
            known = [group for group in groups if group != UNKNOWN]
            section = group_table(audit, score, attribute, known, [rate, ratio], ratio, tested=False)
            section.title = f"{kind} rates and impact ratios by {attribute}"
            section.header = [
                {"favourable": "selection rate", "ratio": "impact ratio", "scoring ratio": "impact ratio"}.get(h, h)
                for h in section.header
            ]
            if not audit.weight:
                section.header.insert(2, "selected" if kind == "Selection" else "past median")
                for row, group in zip(section.rows, known, strict=True):
                    found = audit.get(rate, attribute, group)
                    row.insert(2, f"{(found.value or 0) * (found.rows or 0):,.0f}" if found else "0")
            section.lines.append(
                f"Rows in an unknown category, not counted above: {audit.value('count', attribute, UNKNOWN) or 0:,.0f}."
            )
            section.lines += [f"Ratios are undefined: {summary.note}."] if summary.note else []
            sections.append(section)
    return sections
