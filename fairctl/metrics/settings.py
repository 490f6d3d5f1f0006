"""Options that say what a decision is, and mean the same in every command."""

from typing import Annotated, Literal

from fairctl.base.options import Option

DECISIONS = "Decisions"

Favourable = Annotated[
    Literal["high", "low"] | None,
    Option(
        DECISIONS, "high or low: the end that is good for the person. Low for default, fraud and claim scores.", "END"
    ),
]
Approve = Annotated[
    float | None,
    Option(DECISIONS, "Set the cut-off so that this share gets the favourable decision.", "SHARE", range=(0, 1)),
]
