"""The figures before and after a repair, as sections."""

from collections.abc import Sequence

from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import change, number
from fairctl.repairs.effects.sample import AFTER, BEFORE

MOST_ROWS = 20
_FIRST = ["w1", "ks", "impact_ratio"]


def figure_sections(metrics: Sequence[Metric], title: str) -> list[Section]:
    overall = _section(title, [m for m in metrics if m.group is None and m.segment is None])
    if sampled := [metric for metric in metrics if metric.sampled]:
        names = ", ".join(dict.fromkeys(m.metric if m.group is None else "groups" for m in sampled))
        overall.lines = [f"From a sample, so with some noise: {names}."]
    strata = _section("Inside each stratum", [m for m in metrics if m.segment is not None], "strata")
    groups = _section("Each group", [m for m in metrics if m.group is not None], "groups")
    return [section for section in (overall, strata, groups) if section.rows]


def _section(title: str, metrics: Sequence[Metric], cut_short: str | None = None) -> Section:
    stages = sorted(dict.fromkeys(m.score for m in metrics), key=lambda stage: (stage != BEFORE, stage == AFTER))
    places: dict[tuple[str, str], dict[str, float | None]] = {}
    for metric in sorted(metrics, key=lambda m: ([*_FIRST, m.metric].index(m.metric), m.metric)):
        places.setdefault((metric.metric, _detail(metric)), {})[metric.score] = metric.value
    rows = [
        [
            f"{name} {detail}".strip(),
            *("" if (value := own.get(stage)) is None else number(value, 4, own.get(BEFORE) or 0) for stage in stages),
            change(name, own.get(BEFORE), own.get(AFTER)),
        ]
        for (name, detail), own in places.items()
    ]
    section = Section(title, ["", *stages, "change"], rows)
    if cut_short and len(rows) > MOST_ROWS:
        section.lines = [f"And {len(rows) - MOST_ROWS:,} more. `fairctl audit` shows all {cut_short}."]
        del rows[MOST_ROWS:]
    return section.without_empty_columns()


def _detail(metric: Metric) -> str:
    if metric.segment is not None:
        return f"{metric.attribute} in {metric.segment}"
    if metric.group is None:
        return metric.attribute or ""
    # A cell of the thresholds names its own attributes.
    return metric.group if "=" in metric.group and metric.metric != "mean" else f"{metric.attribute}={metric.group}"
