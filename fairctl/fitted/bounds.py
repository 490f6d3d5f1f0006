"""The range of scores that a map or a set of thresholds accepts."""

from fairctl.arrays import Floats
from fairctl.tables.table import Table
from fairctl.transport.stage import RANGES, Bounds


def natural_bounds(scores: Floats) -> Bounds:
    return "none" if scores.min() < 0 else "probability" if scores.max() <= 1 else "non-negative"


def require_within(table: Table, column: str, scores: Floats, bounds: Bounds) -> None:
    low, high = RANGES[bounds]
    if scores.min() < low or scores.max() > high:
        row = int(((scores < low) | (scores > high)).argmax())
        kind = "probabilities" if bounds == "probability" else "non-negative amounts"
        problem = f"{scores[row]:g} is out of range for a map of {kind}."
        raise table.error(column, row, f"{problem} Check its units, or fit with --bounds none.")
