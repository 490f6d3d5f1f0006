"""The options of `audit`, which `report` takes too."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from fairctl.base.errors import require
from fairctl.base.files import PathLike
from fairctl.base.options import COLUMNS, Level, Names, Numbers, Option
from fairctl.base.settings import Seeded, Settings
from fairctl.metrics.settings import DECISIONS, Approve, Favourable
from fairctl.tables.settings import (
    FeatureSettings,
    Inferred,
    Label,
    Positive,
    Sensitive,
    SimilaritySettings,
    TableSettings,
    WeightSettings,
)

if TYPE_CHECKING:
    from fairctl.auditing.findings import AuditFindings
    from fairctl.models.model import Model
    from fairctl.repairs.repair import SavedRepair

LIMITS = "Limits (exit 1 if one is not met)"
INDIVIDUAL = "Individual metrics and proxies"
NOT_NEGATIVE = (0, 1e300)


class ScoreSettings(Settings):
    """The columns that are audited, and what a decision is."""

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
        Option(COLUMNS, "classification, or regression if scores and labels are amounts, however small.", "NAME"),
    ] = None
    threshold: Annotated[
        float | None,
        Option(
            DECISIONS,
            "A row is selected at or above this. Default: as in a column of decisions, else 0.5 for probabilities.",
            "X",
        ),
    ] = None
    approve: Approve = None
    favourable: Favourable = None
    reference: Annotated[
        Names | Mapping[str, Level],
        Option(DECISIONS, "Compare with this group, as in sex=male. Default: the most favoured.", "COL=GROUP"),
    ] = ()
    selected: Annotated[
        Level | Names | None,
        Option(DECISIONS, "The values that count as selected, if decisions are words, codes or bands.", "VALUES"),
    ] = None

    @property
    def selected_values(self) -> tuple[Level, ...]:
        selected = self.selected
        return () if selected is None else (selected,) if isinstance(selected, str | int | float) else tuple(selected)


class ReviewSettings(FeatureSettings):
    """What turns an audit into a fair-lending or pay review."""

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


class AuditSettings(SimilaritySettings, ReviewSettings, TableSettings, WeightSettings, ScoreSettings, Seeded):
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
    confident: Annotated[bool, Option(LIMITS, "Pass a limit only if its whole interval does.")] = False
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
            "How much worse than --against a metric may be. Default: what chance in the two samples allows.",
            "X",
            range=NOT_NEGATIVE,
        ),
    ] = None
    model: Annotated[
        "Model | PathLike | None",
        Option(INDIVIDUAL, "A fairctl model, for its features, label and sensitive columns.", "FILE", path="input"),
    ] = None
    transport: Annotated[
        "SavedRepair | PathLike | None",
        Option(
            COLUMNS,
            "A saved repair. Its result is audited beside the score, and is made if absent.",
            "FILE",
            path="input",
        ),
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

    @property
    def of_amounts(self) -> bool:
        return self.task == "regression" or self.family is not None

    def require_consistent(self, *, has_groups: bool) -> None:
        """Refuse each option that the others leave with nothing to do."""
        if self.approve is not None:
            self.refuse("cannot be used with --approve, which sets the cut-off too", "threshold")
            require(self.favourable, "--approve needs --favourable high or --favourable low: which end is approved?")
        if self.label is None:
            self.refuse("needs --label", "positive", *["task"] * (self.task == "classification"))
        if self.task == "classification":
            self.refuse("is for amounts, and --task is classification", "family")
        if self.of_amounts:
            self.refuse("is for a label of two classes, and this one is an amount", "positive")
        if not has_groups:
            self.refuse("needs --sensitive", "reference", "min_share", "unknown", "control")
        if self.model is None and not self.features:
            individual = ("baseline", "worst_pairs", "min_similarity", "tau", "delta", "exact", "ignore")
            self.refuse("needs --model or --features", *individual)
            self.refuse("needs --features or --control", *["categorical"] * (not self.control))
