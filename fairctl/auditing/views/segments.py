"""An attribute's gap in each segment of --by."""

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.cells import column
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.summary import HEADINGS
from fairctl.base.errors import quoted
from fairctl.render.layout import Section
from fairctl.render.text import UNDEFINED
from fairctl.tables.columns.groups import JOIN


def segment_name(audit: AuditFindings) -> str:
    return audit.period or JOIN.join(audit.by)


def telling_segments(audit: AuditFindings, attribute: str, most: int) -> list[str]:
    """All segments or, of too many, the latest periods or the widest gaps, in their usual order."""
    if audit.period or len(audit.segments) <= most:
        return audit.segments[-most:]
    shortfalls = {}
    for segment in audit.segments:
        compared = Compared(audit, attribute, audit.scores[-1], segment)
        worst = compared.worst(compared.measure)
        shortfalls[segment] = compared.shortfall(worst) if worst else -float("inf")
    kept = set(sorted(shortfalls, key=shortfalls.__getitem__, reverse=True)[:most])
    return [segment for segment in audit.segments if segment in kept]


def segment_table(audit: AuditFindings, attribute: str, most: int) -> Section:
    whole, segments = Compared(audit, attribute, audit.scores[-1]), telling_segments(audit, attribute, most)
    each = [Compared(audit, attribute, whole.score, segment) for segment in segments]
    gaps = [one.worst(whole.measure) for one in each]
    sizes = [audit.value("count", segment=segment) or 0 for segment in segments]
    blanks = ["hidden" if one.hides(whole.measure) else UNDEFINED for one in each]
    if pooled := whole.worst("within_impact_ratio"):
        segments, gaps, sizes = [*segments, "(pooled within)"], [*gaps, pooled], [*sizes, audit.people]
    columns = {
        "people" if audit.count else "rows": [f"{size:,.0f}" for size in sizes],
        HEADINGS[whole.measure]: [cell or blanks[row] for row, cell in enumerate(column(gaps, intervals=True))],
    }
    title = f"By {attribute}, in each {segment_name(audit)}" + (f": {whole.score}" if audit.scores[1:] else "")
    pairs = [f"{quoted(gap.group)} against {quoted(gap.versus)}" if gap and gap.group else "" for gap in gaps]
    if len(named := set(filter(None, pairs))) > 1:
        columns["least favoured"] = pairs
    else:
        title = ", ".join([title, *named])
    table = Section(title, ["", *columns], [list(row) for row in zip(segments, *columns.values(), strict=True)])
    if len(each) < len(audit.segments):
        which = "latest" if audit.period else "widest gaps"
        table.lines.append(f"These are the {len(each)} {which} of {len(audit.segments):,}. audit --detail shows all.")
    return table
