"""What kind of thing a score is, settled once."""

from typing import Literal

from fairctl.base.arrays import Floats

Kind = Literal["probability", "rate", "amount", "decision"]
"""A rate is per unit of exposure. Points, prices and pay are amounts."""

EVEN_ODDS = 0.5


def kind_of(scores: Floats, *, exposure: bool = False, amounts: bool = False) -> Kind:
    """`amounts` says that the task, the family or the label is one of amounts, so that 0.05 is no probability."""
    within_unit = scores.min() >= 0 and scores.max() <= 1
    if within_unit and all(((part == 0) | (part == 1)).all() for part in (scores[:64], scores)):
        return "decision"
    if exposure:
        return "rate"
    return "probability" if within_unit and not amounts else "amount"


def usual_threshold(kind: Kind) -> float | None:
    """The cut-off when none is stated. Rates and amounts have none."""
    return EVEN_ODDS if kind in ("probability", "decision") else None
