"""The range of scores that a map or a set of thresholds accepts."""

import math

from fairctl.base.arrays import Floats
from fairctl.repairs.choices import Bounds
from fairctl.tables.table import Table

RANGES: dict[str, tuple[float, float]] = {
    "probability": (0.0, 1.0),
    "non-negative": (0.0, math.inf),
    "none": (-math.inf, math.inf),
}


def natural_bounds(scores: Floats) -> Bounds:
    return "none" if scores.min() < 0 else "probability" if scores.max() <= 1 else "non-negative"


def require_within(table: Table, column: str, scores: Floats, bounds: Bounds) -> None:
    low, high = RANGES[bounds]
    if scores.min() < low or scores.max() > high:
        row = int(((scores < low) | (scores > high)).argmax())
        kind = "probabilities" if bounds == "probability" else "non-negative amounts"
        problem = f"{scores[row]:g} is out of range for a map of {kind}."
        raise table.error(column, row, f"{problem} Check its units, or fit with --bounds none.")
