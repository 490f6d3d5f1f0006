"""The options of `audit`, which `report` takes too."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from fairctl.base.files import PathLike
from fairctl.base.options import COLUMNS, Level, Names, Numbers, Option
from fairctl.base.settings import Seeded
from fairctl.metrics.settings import DECISIONS, Favourable
from fairctl.tables.settings import Id, Label, Positive, Sensitive, SimilaritySettings, Weight

if TYPE_CHECKING:
    from fairctl.auditing.findings import AuditFindings
    from fairctl.models.model import Model
    from fairctl.repairs.transport.fitted import Transport

LIMITS = "Limits (exit 1 if one is not met)"
INDIVIDUAL = "Individual metrics and proxies"
NOT_NEGATIVE = (0, 1e300)


class AuditSettings(SimilaritySettings, Seeded):
    score: Annotated[
        Names,
        Option(
            COLUMNS,
            "Scores, amounts or yes/no decisions. Default: score and fair_score. Limits apply to the last.",
            "COLS",
        ),
    ] = ()
    sensitive: Sensitive = ()
    label: Label = None
    positive: Positive = None
    task: Annotated[
        Literal["classification", "regression"] | None,
        Option(COLUMNS, "classification or regression, where the label could be either.", "NAME"),
    ] = None
    weight: Weight = None
    exposure: Annotated[
        str | None, Option(COLUMNS, "Time at risk, where the score is a rate and the label a count or amount.", "COL")
    ] = None
    id: Id = None
    threshold: Annotated[
        float | None, Option(DECISIONS, "A row is selected at or above this. Default: 0.5 for scores from 0 to 1.", "X")
    ] = None
    favourable: Favourable = None
    reference: Annotated[
        Names | Mapping[str, Level],
        Option(DECISIONS, "Compare with this group, as in sex=male. Default: the most favoured.", "COL=GROUP"),
    ] = ()
    selected: Annotated[
        Level | None,
        Option(DECISIONS, "The value that counts as selected, if decisions are words such as approved.", "VALUE"),
    ] = None
    min: Annotated[Numbers | None, Option(LIMITS, "A floor, as in impact_ratio=0.8.", "METRIC=X")] = None
    max: Annotated[
        Numbers | None, Option(LIMITS, "A ceiling, as in parity_gap=0.1, or w1:sex=0.02 for one attribute.", "METRIC=X")
    ] = None
    policy: Annotated[
        PathLike | None, Option(LIMITS, "A TOML file of limits and column roles.", "FILE", path="input")
    ] = None
    intersections: Annotated[bool, Option(LIMITS, "Check intersections too.")] = False
    min_share: Annotated[
        float,
        Option(LIMITS, "Leave groups under this share of rows out of gaps, ratios and checks.", "X", range=(0, 0.5)),
    ] = 0.0
    allow_inconclusive: Annotated[bool, Option(LIMITS, "Exit 0 for a miss that chance could explain.")] = False
    expect_rows: Annotated[int | None, Option(LIMITS, "Refuse an input with fewer rows.", "N", range=NOT_NEGATIVE)] = (
        None
    )
    against: Annotated[
        "AuditFindings | PathLike | None",
        Option(LIMITS, "Fail on a regression from this earlier audit's JSON.", "FILE", path="input"),
    ] = None
    tolerance: Annotated[
        float | None,
        Option(
            LIMITS,
            "How much worse than --against a metric may be. Default: to the end of the earlier interval.",
            "X",
            range=NOT_NEGATIVE,
        ),
    ] = None
    model: Annotated[
        "Model | PathLike | None",
        Option(INDIVIDUAL, "A fairctl model, for its features, label and sensitive columns.", "FILE", path="input"),
    ] = None
    transport: Annotated[
        "Transport | PathLike | None", Option(INDIVIDUAL, "The saved map that made fair_score.", "FILE", path="input")
    ] = None
    baseline: Annotated[str | None, Option(INDIVIDUAL, "Scores from before the repair, for nfg.", "COL")] = None
    min_similarity: Annotated[
        float,
        Option(INDIVIDUAL, "The similarity, 0 to 1, from which a pair counts in fairness_gain.", "X", range=(0, 1)),
    ] = 0.0
    tau: Annotated[
        float, Option(INDIVIDUAL, "The score gap allowed per unit of distance.", "X", range=NOT_NEGATIVE)
    ] = 1.0
    worst_pairs: Annotated[
        PathLike | None,
        Option(INDIVIDUAL, "Write the 100 most similar pairs with the most different scores.", "FILE", path="output"),
    ] = None
