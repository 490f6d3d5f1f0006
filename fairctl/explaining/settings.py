"""The options of `explain`."""

from typing import TYPE_CHECKING, Annotated

from fairctl.auditing.settings import ScoreSettings
from fairctl.base.files import PathLike
from fairctl.base.options import COLUMNS, Option
from fairctl.base.settings import Seeded
from fairctl.tables.settings import FeatureSettings, Inferred, TableSettings, WeightSettings

if TYPE_CHECKING:
    from fairctl.models.model import Model

MIN_ROWS = 50


class ExplainSettings(FeatureSettings, TableSettings, WeightSettings, ScoreSettings, Seeded):
    membership: Inferred = ()
    model: Annotated[
        "Model | PathLike | None",
        Option(COLUMNS, "A fairctl model, for its features, label and sensitive columns.", "FILE", path="input"),
    ] = None
    min_rows: Annotated[
        int, Option("Subgroups", "The fewest rows that a subgroup needs in each half.", "N", range=(10, 1e9))
    ] = MIN_ROWS
