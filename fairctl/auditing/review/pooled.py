"""The impact ratio within the segments, pooled."""

from collections.abc import Sequence

import numpy as np

from fairctl.auditing.review.compared import Figures, decision_obstacle
from fairctl.base.arrays import Ints
from fairctl.metrics.disparity import Group
from fairctl.metrics.review.comparison import Comparison
from fairctl.metrics.review.pooling import pooled_ratios
from fairctl.metrics.scored import Scored
from fairctl.stats.counts import Counts
from fairctl.stats.intervals import Rate
from fairctl.tables.columns.segments import Segments


def rates_by_segment(
    codes: Ints, groups: Sequence[Group], scored: Scored, segments: Segments
) -> list[list[Rate | None]]:
    """Each known group's favourable rate in each segment."""
    assert scored.favoured is not None
    count = len(segments.labels)
    kinds = (codes.astype(np.uint32) * count + segments.codes) * 2 + scored.favoured
    counts = Counts(kinds, 2 * count * (int(codes.max()) + 1), scored.weights, scored.counts)
    cells = [range(2 * count * group.code, 2 * count * (group.code + 1), 2) for group in groups]
    rates = [[counts.rate((cell + 1,), (cell,)) for cell in own] for own in cells]
    return [[rate if rate.total else None for rate in own] for own in rates]


def add_pooled(
    figures: Figures, groups: Sequence[Group], comparison: Comparison | None, rates: Sequence[Sequence[Rate | None]]
) -> None:
    obstacle = decision_obstacle(groups, comparison)
    if comparison is None or obstacle:
        figures.add_undefined("within_impact_ratio", obstacle or "", ratio=True)
    else:
        figures.add_ratios("within_impact_ratio", comparison.ratios(lambda against: pooled_ratios(rates, against)))
