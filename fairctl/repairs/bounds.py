"""The range of scores that a map or a set of thresholds accepts."""

import math

from fairctl.base.arrays import Floats
from fairctl.metrics.kinds import Kind
from fairctl.repairs.choices import Bounds
from fairctl.tables.table import Table

RANGES: dict[str, tuple[float, float]] = {
    "probability": (0.0, 1.0),
    "non-negative": (0.0, math.inf),
    "none": (-math.inf, math.inf),
}


def natural_bounds(scores: Floats, kind: Kind) -> Bounds:
    if scores.min() < 0:
        return "none"
    return "probability" if kind in ("probability", "decision") and scores.max() <= 1 else "non-negative"


def ceiling_of(bounds: Bounds) -> float | None:
    return 1.0 if bounds == "probability" else None


def require_within(table: Table, column: str, scores: Floats, bounds: Bounds) -> None:
    low, high = RANGES[bounds]
    if scores.min() < low or scores.max() > high:
        row = int(((scores < low) | (scores > high)).argmax())
        kind = "probabilities" if bounds == "probability" else "non-negative amounts"
        problem = f"{scores[row]:g} is out of range for a map of {kind}."
        cure = "--task regression if the scores are rates or amounts" if scores[row] > high else "--bounds none"
        raise table.error(column, row, f"{problem} Check its units, or fit with {cure}.")
