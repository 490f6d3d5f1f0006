"""What a map made of scores that many rows share."""

import numpy as np

from fairctl.base.arrays import rows_by_code, tally
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.choices import MIN_CELL
from fairctl.repairs.effects.sample import Sample
from fairctl.tables.columns.groups import group_label

LARGE_TIE = 0.2
MOST_LINES = 6
FEW_SCORES = 100


def tie_sections(sample: Sample, *, split: bool) -> list[Section]:
    """Each group's result at a score that a fifth of all rows share, such as no overtime pay."""
    distinct, rows = np.unique(sample.before, return_counts=True)
    large = distinct[rows >= max(LARGE_TIE * len(sample.before), 2 * MIN_CELL)]
    lines = [line for score in large.tolist() for line in _by_group(sample, score)]
    coarse = len(distinct) <= min(FEW_SCORES, len(sample.before) / 2)
    advice = []
    if (lines or coarse) and not split and (sample.after != sample.before).any():
        advice.append(
            (f"There are only {len(distinct)} different scores. " if coarse else "")
            + "Equal scores in a cell move together, so some unfairness stays. --ties split --id COLUMN spreads them."
        )
    header = ["", "score", "share of the group", "became"] if lines else []
    return [Section("Scores that many rows share", header, lines[:MOST_LINES], advice)] if lines or advice else []


def _by_group(sample: Sample, score: float) -> list[list[str]]:
    tied, lines = np.flatnonzero(sample.before == score), []
    for attribute, groups in sample.groups.items():
        totals = tally(groups.codes, len(groups.names), sample.mass)
        members = rows_by_code(groups.codes[tied], len(groups.names))
        for name, total, own in zip(groups.names, totals, members, strict=True):
            if len(own) >= MIN_CELL and total:
                results, share = sample.after[tied[own]], sample.mass[tied[own]].sum() / total
                became = " to ".join(dict.fromkeys(number(value) for value in (results.min(), results.max())))
                lines.append([f"{attribute}={group_label(name)}", number(score), f"{share:.0%}", became])
    return lines
