"""The chapter on the segments of --by, or the trend if they are periods."""

import numpy as np

from fairctl.auditing.result import Audit
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.segments import segment_name, segment_table, telling_segments
from fairctl.auditing.views.terms import FOUR_FIFTHS
from fairctl.base.arrays import Floats
from fairctl.metrics.record import Metric
from fairctl.reporting.chapters.attribute import largest_groups
from fairctl.reporting.charts import Chart, Dots, Lines
from fairctl.reporting.contents import Part

MOST_SEGMENTS = 30
MOST_PERIODS = 120
MOST_TRENDS = 4


def segment_part(audit: Audit) -> Part:
    if not audit.segments:
        return Part("")
    part = Part(
        f"{'Over time, by' if audit.period else 'In each'} {segment_name(audit)}",
        "A gap in the whole can come from how groups are spread over the segments, and one within a segment can "
        "vanish in the whole. Each interval holds for its own segment, so among many, about one in twenty misses.",
    )
    for attribute in audit.attributes:
        segments = telling_segments(audit, attribute, MOST_PERIODS if audit.period else MOST_SEGMENTS)
        each = [Compared(audit, attribute, audit.scores[-1], segment) for segment in segments]
        whole = Compared(audit, attribute, audit.scores[-1])
        part.charts += [*_gaps(whole, each, segments), *_levels(whole, each, segments)]
        part.tables.append(segment_table(audit, attribute, MOST_SEGMENTS))
    return part


def _gaps(whole: Compared, each: list[Compared], segments: list[str]) -> list[Chart]:
    gaps = [one.worst(whole.measure) for one in each]
    if not any(gaps):
        return []
    guideline = whole.decided and whole.attribute not in whole.audit.references
    level = FOUR_FIFTHS if guideline else float(whole.decided)
    axis, percent = "lowest impact ratio" if whole.decided else f"gap in {whole.score}", whole.measure == "percent_gap"
    caption = (
        "The least favoured group against the comparison group, with 95% intervals. "
        f"The grey line is {'four-fifths' if guideline else 'no gap'}."
    )
    drawing = (
        _trend({"": gaps}, segments, axis, level, percent=percent)
        if whole.audit.period
        else Dots(segments, {"": gaps}, axis, {"": level}, percent)
    )
    return [Chart(f"segment-gaps-{whole.attribute}", f"The gap by {whole.attribute}", caption, drawing)]


def _levels(whole: Compared, each: list[Compared], segments: list[str]) -> list[Chart]:
    groups = largest_groups(whole.audit, whole.attribute, MOST_TRENDS)
    series = {group: [one.get(whole.level, group) for one in each] for group in groups}
    if not any(level and level.value is not None for levels in series.values() for level in levels):
        return []
    axis = "gets the favourable decision" if whole.decided else f"mean {whole.score}"
    caption = "With 95% intervals."
    if len(groups) < len(whole.audit.groups[whole.attribute]):
        caption += f" {len(groups)} of {len(whole.audit.groups[whole.attribute]):,} groups are shown."
    drawing = (
        _trend(series, segments, axis, None, percent=whole.decided)
        if whole.audit.period
        else Dots(segments, series, axis, percent=whole.decided)
    )
    return [Chart(f"segment-groups-{whole.attribute}", f"Each group of {whole.attribute}", caption, drawing)]


def _trend(
    series: dict[str, list[Metric | None]], periods: list[str], axis: str, level: float | None, *, percent: bool
) -> Lines:
    def numbers(metrics: list[Metric | None], field: str) -> Floats:
        return np.array([metric and getattr(metric, field) for metric in metrics], dtype=float)

    steps = np.arange(len(periods), dtype=float)
    curves = {name: (steps, numbers(metrics, "value")) for name, metrics in series.items()}
    bands = {name: (numbers(metrics, "low"), numbers(metrics, "high")) for name, metrics in series.items()}
    return Lines({"": curves}, "", axis, level, markers=True, bands=bands, x_labels=periods, percent=percent)
