"""Options that name columns, and mean the same in every command."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from fairctl.base.errors import require
from fairctl.base.options import COLUMNS, SIMILARITY, Level, Names, Option
from fairctl.base.settings import Settings

if TYPE_CHECKING:
    from fairctl.tables.io.data import Data

ROWS = "Which rows"

Label = Annotated[str | None, Option(COLUMNS, "The true outcome.", "COL")]
Positive = Annotated[
    Level | None,
    Option(COLUMNS, "The label value that counts as 1. Not needed for 0/1, true/false or yes/no.", "VALUE"),
]
Sensitive = Annotated[
    Names, Option(COLUMNS, "Sensitive attributes, such as sex,race. age:25:60 cuts a number into bands.", "COLS")
]
Weight = Annotated[str | None, Option(COLUMNS, "Sampling weights. They do not make the sample larger.", "COL")]
Id = Annotated[str | None, Option(COLUMNS, "The row identifier. It is never a feature.", "COL")]
Inferred = Annotated[
    Names | Mapping[str, Names],
    Option(
        COLUMNS,
        "An inferred attribute and its columns of probabilities, as in race=white,black,asian. "
        "A last +other names the group that takes what is left of 1.",
        "NAME=COLS",
    ),
]
Exact = Annotated[bool, Option(SIMILARITY, "Use every pair of rows, even in a large table.")]


class JoinSettings(Settings):
    id: Id = None
    join: Annotated[
        "Data | None",
        Option(ROWS, "Read more columns from this table, matched on --id. They are not written.", "FILE", path="table"),
    ] = None


class TableSettings(JoinSettings):
    """Which rows are used, and which of them have no known group."""

    where: Annotated[
        Names,
        Option(
            ROWS, "Use only these rows: COL=A,B or COL!=A or COL>=X. Repeat it to narrow them.", "COL=A", whole=True
        ),
    ] = ()
    unknown: Annotated[
        Names | None,
        Option(COLUMNS, "Group values that, like a blank, mean not known. Default: unknown, N/A and such.", "VALUES"),
    ] = None


class WeightSettings(Settings):
    weight: Weight = None
    count: Annotated[str | None, Option(COLUMNS, "Each row stands for this many people.", "COL")] = None
    exposure: Annotated[
        str | None, Option(COLUMNS, "Time at risk. The score is a rate, and every figure is weighted by this.", "COL")
    ] = None

    @property
    def weight_columns(self) -> list[str]:
        return [name for name in (self.weight, self.count, self.exposure) if name]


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
