"""What a repair cost and gained, as sections."""

from collections.abc import Sequence

from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import change, number

MOST_GROUPS = 30


def repair_sections(summary: Sequence[Metric], *, in_sample: bool) -> list[Section]:
    if not summary:
        return []
    stages = sorted(dict.fromkeys(metric.score for metric in summary), key=lambda stage: stage == "after")
    values = {(m.metric, m.attribute, m.group, m.score): m.value for m in summary}
    places = list(dict.fromkeys(key[:3] for key in values))
    scope = "in-sample: these rows were used in the fit" if in_sample else "with a map fitted earlier or on other rows"
    overall = Section(f"Repair ({scope})", ["", *stages, "change"])
    groups = Section("How far each group moved", ["", *(s for s in stages if s in ("before", "after")), "change"])
    for name, attribute, group in sorted(places, key=lambda place: (place[0] != "w1", place[0])):
        section = overall if group is None else groups
        own = {stage: values.get((name, attribute, group, stage)) for stage in section.header[1:-1]}
        detail = attribute if group is None else group if "=" in group and name != "mean" else f"{attribute}={group}"
        cells = ["" if value is None else number(value, 4, own.get("before") or 0) for value in own.values()]
        section.rows.append([f"{name} {detail or ''}".strip(), *cells, change(name, own.get("before"), own["after"])])
    if len(groups.rows) > MOST_GROUPS:
        groups.lines = [f"And {len(groups.rows) - MOST_GROUPS:,} more. `fairctl audit` shows every group."]
        del groups.rows[MOST_GROUPS:]
    if sampled := [metric for metric in summary if metric.sampled]:
        names = ", ".join(dict.fromkeys(m.metric if m.group is None else "groups" for m in sampled))
        overall.lines = [f"From a sample, so with some noise: {names}."]
    return [section.without_empty_columns() for section in (overall, groups) if section.rows]
