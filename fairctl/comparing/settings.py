"""The options of `compare`."""

from typing import TYPE_CHECKING, Annotated

from fairctl.base.options import Option
from fairctl.models.settings import TrainingSettings

if TYPE_CHECKING:
    from fairctl.tables.io.source import Data

SPLIT = "Held-back rows"
MOST_FOLDS = 100


class CompareSettings(TrainingSettings):
    folds: Annotated[int, Option(SPLIT, "Stratified folds.", "N", range=(2, MOST_FOLDS))] = 5
    fold_column: Annotated[str | None, Option(SPLIT, "Take the folds from this column.", "COL")] = None
    target: Annotated[
        "Data | None", Option(SPLIT, "Train on the table, and score on these labelled rows.", "FILE", path="table")
    ] = None
