"""The options that turn an audit into a fair-lending or pay review."""

from typing import Annotated, Literal

from fairctl.base.options import COLUMNS, Names, Option
from fairctl.tables.settings import FeatureSettings, Inferred


class ReviewSettings(FeatureSettings):
    membership: Inferred = ()
    by: Annotated[
        Names,
        Option(
            COLUMNS,
            "Repeat the audit in each segment of these columns. opened:month, :quarter or :year cuts a date.",
            "COLS",
        ),
    ] = ()
    control: Annotated[
        Names, Option(COLUMNS, "Legitimate factors, such as grade. Gaps are also given with these held equal.", "COLS")
    ] = ()
    family: Annotated[
        Literal["gaussian", "poisson", "gamma", "tweedie"] | None,
        Option(COLUMNS, "gaussian, poisson, gamma or tweedie, for deviance. Default: as the label suggests.", "NAME"),
    ] = None
    power: Annotated[
        float | None, Option(COLUMNS, "For --family tweedie, between 1 and 2. Default: 1.5.", "X", range=(1, 2))
    ] = None
