"""How differently a map treats people who had the same score, and what it makes of scores that many share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick, rows_by_code, tally
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.choices import MIN_CELL
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.grouping import KnownAttribute, cell_name
from fairctl.repairs.repair import Findings
from fairctl.stats.cells import Cells
from fairctl.tables.columns.groups import group_label

Fair: TypeAlias = Callable[[Floats, Sequence[Ints], Ints | None], Floats]
"""The fair scores of people with these scores, levels and strata."""

RANKS = np.linspace(0.05, 0.95, 19)
MEDIAN = 9
MOST_CELLS = 50
MOST_STRATA = 20
LARGE_TIE = 0.2
MOST_TIES = 6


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
        if len(cells := _common_cells(attributes, [codes[rows] for codes in levels])) >= 2:
            scores = np.quantile(sample.before[rows], RANKS, method="nearest")
            own = None if strata is None else np.full(len(cells) * len(scores), stratum)
            results = fair(np.tile(scores, len(cells)), list(np.repeat(cells, len(scores), axis=0).T), own)
            names = [cell_name(attributes, cell) for cell in cells]
            by_stratum.append(_gaps(stratum_names[stratum], scores, results.reshape(len(cells), -1), names))
    findings = Findings(sections=_large_ties(sample))
    if by_stratum:
        widest = max((gap for gaps in by_stratum for gap in gaps), key=lambda gap: gap.size)
        lines = [
            f"This repair reads each person's group. The median score of {by_stratum[0][MEDIAN].in_words()}.",
            f"Among the middle 90% of scores, the widest gap is {number(widest.size)}: {widest.in_words()}.",
        ]
        findings.sections[:0] = [Section("Two people with the same score", lines=lines)] if widest.size else []
        findings.same_score_gap = widest.size
    return findings


def _common_cells(attributes: Sequence[KnownAttribute], levels: Sequence[Ints]) -> list[tuple[int, ...]]:
    """The largest cells of known groups."""
    if not len(levels[0]):
        return []
    cells = Cells.of(levels)
    sizes = tally(cells.codes, len(cells.keys))
    keys = [cells.keys[cell] for cell in np.argsort(-sizes, kind="stable") if sizes[cell] >= MIN_CELL]
    return [key for key in keys if all(k < a.known for a, k in zip(attributes, key, strict=True))][:MOST_CELLS]


def _gaps(place: str, scores: Floats, results: Floats, names: Sequence[str]) -> list[_Gap]:
    gaps = []
    for score, own in zip(scores.tolist(), results.T, strict=True):
        first, *_, last = np.argsort(own, kind="stable")
        gaps.append(_Gap(place, score, (float(own[first]), names[first]), (float(own[last]), names[last])))
    return gaps


def _large_ties(sample: Sample) -> list[Section]:
    """Each group's result at a score that a fifth of all rows share, such as no overtime pay."""
    # Such a score must be one of these quantiles.
    candidates = np.unique(np.quantile(sample.before, np.arange(LARGE_TIE / 2, 1, LARGE_TIE), method="nearest"))
    lines = []
    for score in candidates.tolist():
        tied = sample.before == score
        if tied.sum() < max(LARGE_TIE * len(tied), 2 * MIN_CELL):
            continue
        for attribute, groups in sample.groups.items():
            totals = tally(groups.codes, len(groups.names), sample.mass)
            members = rows_by_code(groups.codes[tied], len(groups.names))
            for name, total, rows in zip(groups.names, totals, members, strict=True):
                if len(rows) >= MIN_CELL:
                    results, weights = sample.after[tied][rows], pick(sample.mass[tied], rows)
                    became = dict.fromkeys(number(value) for value in (results.min(), results.max()))
                    share = f"{weights.sum() / total:.0%}"
                    lines.append([f"{attribute}={group_label(name)}", number(score), share, " to ".join(became)])
    advice = "Equal scores in a cell move together, so some unfairness stays. --ties split --id COLUMN spreads them."
    header = ["", "score", "share of the group", "became"]
    return [Section("Scores that many rows share", header, lines[:MOST_TIES], [advice])] if lines else []
