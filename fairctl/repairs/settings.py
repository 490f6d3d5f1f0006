"""The options of `mitigate`, and which method takes which."""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from fairctl.base.files import PathLike
from fairctl.base.options import COLUMNS, OUTPUT, Option
from fairctl.base.settings import Seeded
from fairctl.models.settings import STRENGTHS
from fairctl.repairs.choices import MIN_CELL, Bounds, Constraint, Epsilon, Scheme
from fairctl.results.settings import RowSettings
from fairctl.tables.settings import Id, Label, Positive, Sensitive, SimilaritySettings, Weight

if TYPE_CHECKING:
    from fairctl.repairs.thresholds.fitted import Thresholds
    from fairctl.repairs.transport.fitted import Transport
    from fairctl.tables.io.source import Data

SAVED = "Fit once, apply later"
TRANSPORT = "With --method transport"
THRESHOLDS = "With --method thresholds"
SMOOTH = "With --method smooth"

Method: TypeAlias = Literal["transport", "thresholds", "smooth"]


class MitigateSettings(RowSettings, SimilaritySettings, Seeded):
    method: Annotated[
        Method,
        Option(
            "Method",
            "transport gives groups the same score distribution; thresholds gives them the same rates; "
            "smooth gives similar rows similar scores.",
            "NAME",
        ),
    ] = "transport"
    score: Annotated[str, Option(COLUMNS, "The scores or amounts to repair.", "COL")] = "score"
    sensitive: Sensitive = ()
    label: Label = None
    positive: Positive = None
    weight: Weight = None
    id: Id = None
    calibration: Annotated[
        "Data | None", Option(SAVED, "Fit on this table in place of the input.", "FILE", path="table")
    ] = None
    save: Annotated[
        PathLike | None, Option(SAVED, "Keep the fitted map or thresholds as JSON.", "FILE", path="output")
    ] = None
    transport: Annotated[
        "Transport | Thresholds | PathLike | None",
        Option(SAVED, "Apply a map or thresholds kept by --save.", "FILE", path="input"),
    ] = None
    bounds: Annotated[
        Bounds | None,
        Option(SAVED, "probability, non-negative or none. Default: the narrowest that the scores fit.", "NAME"),
    ] = None
    epsilon: Annotated[
        Epsilon,
        Option(TRANSPORT, "The share of unfairness to keep, from 0 (default) to 1: one number, or sex=0.5.", "COL=X"),
    ] = None
    target_unfairness: Annotated[
        float | None,
        Option(TRANSPORT, "Correct just enough to bring each attribute's w1 to this.", "X", range=(0, 1e300)),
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
        Constraint | None, Option(THRESHOLDS, "equal-opportunity, equalized-odds or parity.", "NAME")
    ] = None
    tolerance: Annotated[
        float, Option(THRESHOLDS, "The largest gap allowed between groups' rates.", "X", range=(0, 1))
    ] = 0.01
    strength: Annotated[float, Option(SMOOTH, "How hard to smooth.", "X", range=STRENGTHS)] = 0.5
    summary: Annotated[bool, Option(OUTPUT, "Measure the figures before and after.", python_only=True)] = True

    def check_for(self, method: Method) -> None:
        foreign = [name for own in _OWN.values() for name in own if name not in _OWN[method]]
        self.refuse(f"does not apply to --method {method}", *foreign)
        if self.transport is not None:
            self.refuse("is fixed in the --transport file. Fit again to change it", *_FIXED_AT_FIT)
        if self.target_unfairness is not None:
            self.refuse("cannot be used with --target-unfairness, which chooses it", "epsilon")


def _under(*panels: str) -> list[str]:
    return [name for name, declared in MitigateSettings.options().items() if declared.option.panel in panels]


_OWN = {
    "transport": ["threshold", *_under(SAVED, TRANSPORT)],
    "thresholds": _under(SAVED, THRESHOLDS),
    "smooth": ["threshold", *_under(SMOOTH), *SimilaritySettings.options()],
}
_FIXED_AT_FIT = [
    "seed",
    *(name for name in _under(SAVED, TRANSPORT, THRESHOLDS) if name not in ("transport", "save", "epsilon", "stages")),
]
