"""The options of `search`."""

from typing import TYPE_CHECKING, Annotated

from fairctl.base.errors import require
from fairctl.base.files import PathLike
from fairctl.base.limits import STRENGTHS
from fairctl.base.options import OUTPUT, Numbers, Option
from fairctl.metrics.settings import DECISIONS
from fairctl.repairs.choices import Constraint, Epsilon
from fairctl.repairs.settings import MitigateSettings, PointsFile, ScoredSettings

if TYPE_CHECKING:
    from fairctl.tables.io.source import Data

CHOICE = "The choice (exit 1 if there is none)"
CANDIDATES = "The candidates"


class SearchSettings(ScoredSettings):
    threshold: Annotated[
        float | None,
        Option(DECISIONS, "The cut-off in use. Each candidate then favours the share that it favours today.", "X"),
    ] = None
    max_auc_loss: Annotated[
        float | None,
        Option(
            CHOICE, "Choose the fairest that costs at most this AUC. Default with no limit: 0.01.", "X", range=(0, 1)
        ),
    ] = None
    max_gini_loss: Annotated[
        float | None,
        Option(
            CHOICE, "The same in Gini, which amounts have too. Their default with no limit: 0.01.", "X", range=(0, 1)
        ),
    ] = None
    min: Annotated[
        Numbers | None, Option(CHOICE, "Choose the cheapest that meets a floor, as in impact_ratio=0.8.", "METRIC=X")
    ] = None
    max: Annotated[Numbers | None, Option(CHOICE, "Likewise a ceiling, as in w1:sex=0.02.", "METRIC=X")] = None
    min_share: Annotated[
        float, Option(CHOICE, "Leave groups under this share of rows out of gaps and ratios.", "X", range=(0, 0.5))
    ] = 0.0
    holdout: Annotated[
        "Data | None",
        Option(CHOICE, "Confirm on this table, in place of a quarter of the input.", "FILE", path="table"),
    ] = None
    constraint: Annotated[
        Constraint, Option(CANDIDATES, "What fair means: parity, equal-opportunity or equalized-odds.", "NAME")
    ] = "parity"
    epsilon: Annotated[
        Epsilon,
        Option(
            CANDIDATES, "The least share of unfairness to try keeping: one number, or sex=0.5. Default: 0.", "COL=X"
        ),
    ] = None
    strength: Annotated[
        float, Option(CANDIDATES, "Also give similar rows similar scores, this hard.", "X", range=STRENGTHS)
    ] = 0.0
    save: Annotated[
        PathLike | None, Option(OUTPUT, "Keep the chosen adjustment, for mitigate --transport.", "FILE", path="output")
    ] = None
    table: PointsFile = None

    def adjusting(self) -> MitigateSettings:
        """The options that fit each candidate."""
        require(self.sensitive or self.membership, "Name the protected attributes with --sensitive or --membership.")
        shared = {name: value for name, value in self.given.items() if name in MitigateSettings.options()}
        settings = MitigateSettings.of(shared | {"method": "adjust"})
        settings.check_for("adjust")
        return settings
