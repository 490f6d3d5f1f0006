"""How differently a map treats people who had the same score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fairctl.base.arrays import Floats, Ints, rows_by_code, tally
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.grouping import KnownAttribute, cell_name
from fairctl.repairs.repair import Findings
from fairctl.stats.cells import Cells

Fair: TypeAlias = Callable[[Floats, Sequence[Ints], Ints | None], Floats]
"""The fair scores of people with these scores, levels and strata."""

RANKS = np.linspace(0.05, 0.95, 19)
MEDIAN = 9
MOST_CELLS = 50
MOST_STRATA = 20


@dataclass
class _Gap:
    """What the least and the most favoured cell make of one score."""

    place: str
    score: float
    lowest: tuple[float, str]
    highest: tuple[float, str]

    @property
    def size(self) -> float:
        return self.highest[0] - self.lowest[0]

    def in_words(self) -> str:
        low, high = (
            f"{number(value, beside=self.highest[0])} for {cell}" for value, cell in (self.lowest, self.highest)
        )
        return f"{number(self.score)}{f' with {self.place}' if self.place else ''} becomes {low}, and {high}"


def treatment_findings(
    sample: Sample,
    attributes: Sequence[KnownAttribute],
    levels: Sequence[Ints],
    strata: Ints | None,
    stratum_names: Sequence[str],
    fair: Fair,
) -> Findings:
    parts = [np.arange(len(sample.before))] if strata is None else rows_by_code(strata, len(stratum_names))
    largest = sorted(range(len(parts)), key=lambda stratum: -len(parts[stratum]))[:MOST_STRATA]
    by_stratum = []
    for stratum in largest:
        rows = parts[stratum]
        if len(cells := _common_cells(attributes, [codes[rows] for codes in levels], sample.least_rows)) >= 2:
            scores = np.quantile(sample.before[rows], RANKS, method="nearest")
            own = None if strata is None else np.full(len(cells) * len(scores), stratum)
            results = fair(np.tile(scores, len(cells)), list(np.repeat(cells, len(scores), axis=0).T), own)
            names = [cell_name(attributes, cell) for cell in cells]
            by_stratum.append(_gaps(stratum_names[stratum], scores, results.reshape(len(cells), -1), names))
    findings = Findings()
    if by_stratum:
        widest = max((gap for gaps in by_stratum for gap in gaps), key=lambda gap: gap.size)
        lines = [
            f"This repair reads each person's group. The median score of {by_stratum[0][MEDIAN].in_words()}.",
            f"Among the middle 90% of scores, the widest gap is {number(widest.size)}: {widest.in_words()}.",
        ]
        alike = ["This repair reads each person's group, and among the middle 90% of scores it sets no one apart."]
        findings.sections = [Section("Two people with the same score", lines=lines if widest.size else alike)]
        findings.same_score_gap = widest.size
    return findings


def _common_cells(
    attributes: Sequence[KnownAttribute], levels: Sequence[Ints], least_rows: int
) -> list[tuple[int, ...]]:
    """The largest cells of known groups."""
    if not len(levels[0]):
        return []
    cells = Cells.of(levels)
    sizes = tally(cells.codes, len(cells.keys))
    keys = [cells.keys[cell] for cell in np.argsort(-sizes, kind="stable") if sizes[cell] >= least_rows]
    return [key for key in keys if all(k < a.known for a, k in zip(attributes, key, strict=True))][:MOST_CELLS]


def _gaps(place: str, scores: Floats, results: Floats, names: Sequence[str]) -> list[_Gap]:
    gaps = []
    for score, own in zip(scores.tolist(), results.T, strict=True):
        first, *_, last = np.argsort(own, kind="stable")
        gaps.append(_Gap(place, score, (float(own[first]), names[first]), (float(own[last]), names[last])))
    return gaps
