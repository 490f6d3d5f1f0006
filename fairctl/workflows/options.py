"""Keyword options that several workflows share. Each matches the command-line option of the same name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from typing_extensions import TypedDict

from fairctl.errors import quoted, require, require_finite, require_range, suggestion
from fairctl.runner import Progress, Runner, running

Names: TypeAlias = str | Sequence[str] | None
"""A list of columns, or one comma-separated string."""

MOST_STRENGTH = 1e6


class RunOptions(TypedDict, total=False):
    seed: int | None
    threads: int | None
    progress: Progress | None


class FeatureOptions(TypedDict, total=False):
    features: Names
    ignore: Names
    categorical: Names
    delta: float | None
    exact: bool | None


@contextmanager
def job(options: Mapping[str, Any], allowed: type) -> Iterator[Runner]:
    """Check the options that mean the same everywhere, and run with the threads asked for."""
    known = list(allowed.__annotations__)
    for name in options:
        if name not in known:
            raise TypeError(f"Unknown option {quoted(name)}. {suggestion(name, known)}")
    check_shared(options)
    with running(options.get("threads"), options.get("progress")) as runner:
        yield runner


def check_shared(options: Mapping[str, Any]) -> None:
    require_range("--seed", options.get("seed"), 0, 2**32 - 1)
    require_range("--strength", options.get("strength"), 0, MOST_STRENGTH)
    require_finite("--threshold", options.get("threshold"))
    delta = options.get("delta")
    require(delta is None or 0 < delta <= 1e9, "--delta must be auto or a number above 0.")


def given(value: Any, default: Any) -> Any:
    """`value or default`, for options of which 0 is a real setting."""
    return default if value is None else value
