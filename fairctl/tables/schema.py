"""Sensitive attributes, and how columns were read, as saved in fitted files."""

from array import array
from collections.abc import Sequence
from typing import Literal

from fairctl.base.schema import Schema


class AttributeV1(Schema):
    column: str
    cuts: list[float]


class KnownAttributeV1(AttributeV1):
    levels: list[str]


class ConventionsV1(Schema):
    delimiter: str | None
    decimals: dict[str, Literal[".", ","]] | None
    unknown: dict[str, list[str]]
    float32_as_stored: bool

    @classmethod
    def unrecorded(cls, scores: Sequence[float] = ()) -> "ConventionsV1":
        """For a file from before these were kept: only a blank is unknown. `scores` are input values that it holds."""
        # No score that was read from text is a float32 with all those digits, unless by chance.
        long = [score for score in scores if abs(score) < 1e38 and float(f"{score:.9g}") != score]
        exact = sum(array("f", [score])[0] == score for score in long)
        return cls(delimiter=None, decimals=None, unknown={}, float32_as_stored=exact > len(long) / 2)
