"""The options of `audit` and `report`, and the policy file that can hold them."""

import os
import tomllib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from fairctl.errors import InputError, quoted, require, require_choice, require_range, suggestion
from fairctl.files import PathLike, read_whole
from fairctl.results import Audit
from fairctl.workflows.options import FeatureOptions, Names, RunOptions, check_shared

if TYPE_CHECKING:
    from fairctl.fitted.model import Model
    from fairctl.fitted.transport import Transport


class Policy(FeatureOptions, total=False):
    """What a policy file may set, beside the paths."""

    score: Names
    selected: str | int | bool | None
    sensitive: Names
    label: str | None
    positive: str | int | bool | None
    task: Literal["classification", "regression"] | None
    weight: str | None
    exposure: str | None
    id: str | None
    threshold: float | None
    favourable: Literal["high", "low"] | None
    reference: Names | Mapping[str, str]
    baseline: str | None
    min_similarity: float | None
    tau: float | None
    min: Mapping[str, float] | None
    max: Mapping[str, float] | None
    intersections: bool | None
    min_share: float | None
    allow_inconclusive: bool | None
    expect_rows: int | None
    tolerance: float | None


class AuditOptions(Policy, RunOptions, total=False):
    policy: PathLike | None
    model: "Model | PathLike | None"
    transport: "Transport | PathLike | None"
    against: Audit | PathLike | None
    worst_pairs: PathLike | None


_PATHS = ("model", "transport", "against")


def with_policy(options: AuditOptions) -> AuditOptions:
    """The policy's settings, overridden by those given directly. Limits from both apply."""
    merged: dict[str, Any] = _read_policy(path) if (path := options.get("policy")) is not None else {}
    for name, value in options.items():
        if name in ("min", "max") and isinstance(value, Mapping):
            merged[name] = {**merged.get(name, {}), **value}
        elif value is not None and value is not False:
            merged[name] = value
    check_shared(merged)
    require_choice("--favourable", merged.get("favourable", "high"), ("high", "low"))
    require_choice("--task", merged.get("task", "regression"), ("classification", "regression"))
    require_range("--min-share", merged.get("min_share"), 0, 0.5)
    require_range("--min-similarity", merged.get("min_similarity"), 0, 1)
    for name in ("tau", "tolerance", "expect_rows"):
        require_range(f"--{name.replace('_', '-')}", merged.get(name), 0)
    return merged  # type: ignore[return-value]


def _read_policy(path: PathLike) -> dict[str, Any]:
    from pydantic import TypeAdapter, ValidationError

    name = os.fspath(path)
    try:
        written = tomllib.loads(read_whole(path, 2**20).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}.") from error
    require(written, f"{name} is empty, so it would check nothing.")
    settings = {key.replace("-", "_"): value for key, value in written.items()}
    require(len(settings) == len(written), f"{name} sets a key twice, with - and with _.")
    known = [*Policy.__annotations__, *_PATHS]
    for key, value in settings.items():
        require(key in known, f"{name} has an unknown key {quoted(key)}. {suggestion(key, known)}")
        require(key not in _PATHS or isinstance(value, str), f"{name}: {key} must be a path in quotes.")
    try:
        TypeAdapter(Policy).validate_python(settings, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"][: 2 if first["loc"][0] in ("min", "max") else 1]
        raise InputError(f"{name}: {'.'.join(map(str, place))} is wrong. {first['msg']}.") from error
    return settings | {key: os.path.join(os.path.dirname(name), settings[key]) for key in _PATHS if key in settings}
