"""The options of `mitigate`, and which method takes which."""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from fairctl.base import limits
from fairctl.base.errors import require
from fairctl.base.files import PathLike
from fairctl.base.options import COLUMNS, METHOD, OUTPUT, Names, Option
from fairctl.base.settings import Seeded
from fairctl.metrics.settings import Approve, Favourable
from fairctl.repairs.choices import MIN_CELL, Bounds, Constraint, Epsilon, Scheme
from fairctl.results.settings import RowSettings
from fairctl.tables.settings import (
    Inferred,
    Label,
    Positive,
    Sensitive,
    SimilaritySettings,
    TableSettings,
    WeightSettings,
)

if TYPE_CHECKING:
    from fairctl.repairs.repair import SavedRepair
    from fairctl.tables.io.source import Data

LIMITS = "Who moves, and how far"
SAVED = "Fit once, apply later"
GOAL = "How fair"
TRANSPORT = "With --method transport"
THRESHOLDS = "With --method thresholds"
SMOOTH = "With --method smooth or adjust"

MethodName: TypeAlias = Literal["adjust", "transport", "thresholds", "smooth"]
PointsFile = Annotated[
    PathLike | None,
    Option(OUTPUT, "Also write an adjustment as a table of points or factors, such as a CSV.", "FILE", path="output"),
]


class ScoredSettings(TableSettings, WeightSettings, SimilaritySettings, Seeded):
    """What `mitigate` and `search` know of a model's rows."""

    score: Annotated[str, Option(COLUMNS, "The model's scores or amounts.", "COL")] = "score"
    sensitive: Sensitive = ()
    membership: Inferred = ()
    label: Label = None
    positive: Positive = None
    task: Annotated[
        Literal["classification", "regression"] | None,
        Option(COLUMNS, "regression says that scores and labels are rates or amounts, even from 0 to 1.", "NAME"),
    ] = None
    favourable: Favourable = None
    approve: Approve = None
    max_change: Annotated[
        float | None, Option(LIMITS, "Hold each row within this share of its score: 0.1 is 10%.", "SHARE", range=(0, 1))
    ] = None
    bounds: Annotated[
        Bounds | None,
        Option(
            LIMITS, "The scores' range: probability, non-negative or none. Default: the narrowest that fits.", "NAME"
        ),
    ] = None


class MitigateSettings(RowSettings, ScoredSettings):
    method: Annotated[
        MethodName,
        Option(
            METHOD,
            "adjust brings groups' scores together from features alone; transport gives groups the same score "
            "distribution; thresholds gives them the same rates; "
            "smooth gives similar rows similar scores.",
            "NAME",
        ),
    ] = "transport"
    within: Annotated[
        Names, Option(LIMITS, "Repair inside each job level or product, and keep the gaps between them.", "COLS")
    ] = ()
    level_up: Annotated[
        bool, Option(LIMITS, "Make nobody worse off: bring each group to the most favoured. Needs --favourable.")
    ] = False
    calibration: Annotated[
        "Data | None", Option(SAVED, "Fit on this table in place of the input.", "FILE", path="table")
    ] = None
    save: Annotated[PathLike | None, Option(SAVED, "Keep the fitted repair as JSON.", "FILE", path="output")] = None
    transport: Annotated[
        "SavedRepair | PathLike | None",
        Option(SAVED, "Apply a saved repair: an adjustment, a map or thresholds.", "FILE", path="input"),
    ] = None
    epsilon: Annotated[
        Epsilon,
        Option(
            GOAL,
            "The share of unfairness to keep, from 0 to 1: one number, or sex=0.5. "
            "Default: 0.5 for adjust, and 0 for transport.",
            "COL=X",
        ),
    ] = None
    target_unfairness: Annotated[
        float | None, Option(GOAL, "Correct just enough to bring each attribute's w1 to this.", "X", range=(0, 1e300))
    ] = None
    scheme: Annotated[
        Scheme,
        Option(TRANSPORT, "nested also equalises intersections; marginal takes one attribute at a time.", "NAME"),
    ] = "nested"
    ties: Annotated[
        Literal["keep", "split"],
        Option(TRANSPORT, "keep moves equal scores together; split spreads them by --id.", "NAME"),
    ] = "keep"
    min_cell: Annotated[int, Option(TRANSPORT, "Cells with fewer rows are not mapped.", "N", range=(1, 1e300))] = (
        MIN_CELL
    )
    stages: Annotated[bool, Option(TRANSPORT, "Also write the score after each attribute.")] = False
    constraint: Annotated[
        Constraint | None,
        Option(GOAL, "equal-opportunity, equalized-odds or parity. For adjust, the default is parity.", "NAME"),
    ] = None
    tolerance: Annotated[
        float, Option(THRESHOLDS, "The largest gap allowed between groups' rates.", "X", range=(0, 1))
    ] = 0.01
    strength: Annotated[
        float, Option(SMOOTH, "How hard to smooth. adjust does not unless asked.", "X", range=limits.STRENGTHS)
    ] = 0.5
    table: PointsFile = None
    summary: Annotated[bool, Option(OUTPUT, "Measure the figures before and after.", python_only=True)] = True

    @property
    def smoothing(self) -> float:
        """--strength, whose default depends on the method."""
        return self.strength if self.method == "smooth" or "strength" in self.given else 0.0

    @property
    def lottery_key(self) -> str | None:
        """--join needs an --id of its own accord, so there it takes --seed to ask for a lottery."""
        return self.id if self.join is None or "seed" in self.given else None

    def check_for(self, method: str, fitted_direction: str | None = None) -> None:
        foreign = [name for own in _TAKES.values() for name in own if name not in _TAKES[method]]
        self.refuse(f"does not apply to --method {method}", *foreign)
        if self.transport is not None:
            fixed = [name for name in ("seed", "unknown", *_TAKES[method]) if name not in _FREE_AFTER_FIT[method]]
            self.refuse("is fixed in the --transport file. Fit again to change it", *fixed)
            if self.label is None:
                self.refuse("needs --label here: what the scores are is fixed in the --transport file", "task")
            if method == "adjust" and self.join is None:
                self.refuse("is used by a saved adjustment only with --join", "id")
        elif method != "smooth":
            named = self.sensitive or self.membership or self.smoothing
            require(named, "Name the sensitive columns with --sensitive, or a saved repair with --transport.")
        if method == "transport" and self.transport is None and self.ties != "split":
            self.refuse("is used only with --ties split", "seed")
            self.refuse("is used only with --ties split or --join", *(["id"] if self.join is None else []))
        if method == "thresholds" and self.id is None:
            self.refuse("is used only for a lottery, which needs --id", "seed")
        if self.target_unfairness is not None:
            self.refuse("cannot be used with --target-unfairness, which chooses it", "epsilon")
        if (self.favourable or fitted_direction) is None:
            self.refuse("needs --favourable, to know whether high or low is better", "level_up")
            self.refuse("needs --favourable, to know whether high or low is approved", "approve")
        if self.threshold is not None:
            self.refuse("cannot be used with --threshold: it finds the cut-off itself", "approve")
        if self.label is None:
            self.refuse("needs --label", "positive")


_SAVED = ["calibration", "save", "transport", "bounds", "where"]
_SCORES = ["threshold", "approve", "max_change"]
_TAKES = {
    "adjust": [
        *_SAVED,
        *_SCORES,
        *("membership", "epsilon", "target_unfairness", "constraint", "within", "strength", "table"),
        *SimilaritySettings.options(),
    ],
    "transport": [
        *_SAVED,
        *_SCORES,
        *("epsilon", "target_unfairness", "within", "level_up", "scheme", "ties", "min_cell", "stages"),
    ],
    "thresholds": [*_SAVED, "approve", "constraint", "tolerance"],
    "smooth": [*_SCORES, "where", "strength", *SimilaritySettings.options()],
}
"""The options that only some methods take."""
_FREE_AFTER_FIT = {
    "adjust": ["transport", "save", "threshold", "approve", "table"],
    "transport": ["transport", "save", "threshold", "approve", "epsilon", "stages"],
    "thresholds": ["transport", "save"],
}
"""Those of them that can be given with a saved repair."""
