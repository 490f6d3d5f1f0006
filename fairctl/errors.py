"""The one error that users can fix, and the wording that messages share."""

from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """A wrong call or a bad input. The message names the cause and the cure."""


def quoted(value: object) -> str:
    text = str(value)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def listed(values: Iterable[object], most: int = 8) -> str:
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def suggestion(word: str, known: Sequence[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_lower, n=1)
    return f"Did you mean {quoted(by_lower[nearest[0]])}?" if nearest else f"There are: {listed(known, 20)}."


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_choice(option: str, value: object, choices: Sequence[str]) -> None:
    require(value in choices, f"{option} must be one of {listed(choices)}, not {quoted(value)}.")


def require_range(option: str, value: float | None, least: float, most: float = 1e300) -> None:
    """Refuse a number outside [least, most]. NaN is outside every range."""
    if value is not None and not least <= value <= most:
        if most < 1e300:
            wanted = f"a number from {least:g} to {most:g}"
        else:
            wanted = f"a finite number, {least:g} or more" if least > -1e300 else "a finite number"
        raise InputError(f"{option} must be {wanted}, not {value:g}.")


def require_finite(option: str, value: float | None) -> None:
    require_range(option, value, -1e300)


def refuse_options(reason: str, **given: object) -> None:
    """Refuse options that would otherwise be ignored in silence."""
    for name, value in given.items():
        if value is not None and value is not False and value != () and value != [] and value != {}:
            raise InputError(f"--{name.replace('_', '-')} {reason}.")
