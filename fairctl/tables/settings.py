"""Options that name columns, and mean the same in every command."""

from typing import Annotated, Literal

from fairctl.base.errors import require
from fairctl.base.options import COLUMNS, SIMILARITY, Level, Names, Option
from fairctl.base.settings import Settings

Label = Annotated[str | None, Option(COLUMNS, "The true outcome.", "COL")]
Positive = Annotated[
    Level | None,
    Option(COLUMNS, "The label value that counts as 1. Not needed for 0/1, true/false or yes/no.", "VALUE"),
]
Sensitive = Annotated[
    Names, Option(COLUMNS, "Sensitive attributes, such as sex,race. age:25:60 cuts a number into bands.", "COLS")
]
Weight = Annotated[str | None, Option(COLUMNS, "Row weights.", "COL")]
Id = Annotated[str | None, Option(COLUMNS, "The row identifier. It is never a feature.", "COL")]
Exact = Annotated[bool, Option(SIMILARITY, "Use every pair of rows, even in a large table.")]


class FeatureSettings(Settings):
    """The columns that describe a person."""

    features: Annotated[
        Names, Option(SIMILARITY, "The feature columns, or `all` for every column with no other role.", "COLS")
    ] = ()
    ignore: Annotated[Names, Option(SIMILARITY, "Columns that are not features.", "COLS")] = ()
    categorical: Annotated[
        Names, Option(SIMILARITY, "Features whose numbers are codes, such as a postcode.", "COLS")
    ] = ()


class SimilaritySettings(FeatureSettings):
    delta: Annotated[
        float | Literal["auto"], Option(SIMILARITY, "How fast similarity falls with distance.", "X", range=(0, 1e9))
    ] = "auto"
    exact: Exact = False

    @property
    def fixed_delta(self) -> float | None:
        require(self.delta != 0, "--delta must be auto or a number above 0.")
        return None if isinstance(self.delta, str) else self.delta
