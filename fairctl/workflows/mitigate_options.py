"""The options of `mitigate`, and which method takes which."""

from collections.abc import Mapping
from typing import Any, Literal

from fairctl.errors import refuse_options, require_choice, require_range
from fairctl.files import PathLike
from fairctl.fitted.thresholds import Thresholds
from fairctl.fitted.transport import Epsilon, Transport
from fairctl.tables.source import Data
from fairctl.transport.schemes import Scheme
from fairctl.transport.stage import RANGES, Bounds
from fairctl.transport.thresholds import RATES, Constraint
from fairctl.workflows.options import FeatureOptions, Names, RunOptions
from fairctl.workflows.rows import RowOptions

Method = Literal["transport", "thresholds", "smooth"]


class MitigateOptions(RowOptions, FeatureOptions, RunOptions, total=False):
    method: Method | None
    score: str | None
    sensitive: Names
    label: str | None
    positive: str | None
    weight: str | None
    id: str | None
    calibration: Data | None
    transport: Transport | Thresholds | PathLike | None
    save: PathLike | None
    bounds: Bounds | None
    epsilon: Epsilon
    target_unfairness: float | None
    scheme: Scheme | None
    ties: Literal["keep", "split"] | None
    min_cell: int | None
    stages: bool | None
    constraint: Constraint | None
    tolerance: float | None
    strength: float | None
    summary: bool | None
    """False skips the figures before and after."""


_SAVED = ("calibration", "transport", "save", "bounds")
_OWN = {
    "transport": (*_SAVED, "threshold", "epsilon", "target_unfairness", "scheme", "ties", "min_cell", "stages"),
    "thresholds": (*_SAVED, "constraint", "tolerance"),
    "smooth": ("threshold", "strength", *FeatureOptions.__annotations__),
}
_FIXED_AT_FIT = (
    "calibration",
    "bounds",
    "target_unfairness",
    "scheme",
    "ties",
    "min_cell",
    "constraint",
    "tolerance",
    "seed",
)
_CHOICES = {
    "scheme": ("nested", "marginal"),
    "ties": ("keep", "split"),
    "bounds": tuple(RANGES),
    "constraint": tuple(RATES),
}


def check_options(method: str, options: Mapping[str, Any]) -> None:
    require_choice("--method", method, tuple(_OWN))
    foreign = [name for own in _OWN.values() for name in own if name not in _OWN[method]]
    refuse_options(f"does not apply to --method {method}", **{name: options.get(name) for name in foreign})
    if options.get("transport") is not None:
        refuse_options(
            "is fixed in the --transport file. Fit again to change it",
            **{name: options.get(name) for name in _FIXED_AT_FIT},
        )
    if options.get("target_unfairness") is not None:
        refuse_options("cannot be used with --target-unfairness, which chooses it", epsilon=options.get("epsilon"))
    for name, choices in _CHOICES.items():
        require_choice(f"--{name}", options.get(name) or choices[0], choices)
    require_range("--min-cell", options.get("min_cell"), 1)
    require_range("--target-unfairness", options.get("target_unfairness"), 0)
    require_range("--tolerance", options.get("tolerance"), 0, 1)
