"""The one error that users can fix, and the wording that messages share."""

import re
from collections.abc import Iterable, Mapping, Sequence

# Users' own text is in quotes, and stays as it is.
_QUOTED_OR_FLAG = re.compile(r"(?<!\w)'.*?'(?!\w)|(?<![\w/.-])--(?P<flag>[a-z][a-z0-9-]*)(?: (?P<word>[a-z][a-z-]*))?")


class InputError(ValueError):
    """A wrong call or a bad input. The message names the cause and the cure.

    It is written with the command line's flags. In Python, it shows the keywords in their place.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        self.choices: Mapping[str, Sequence[str]] = {}

    def __str__(self) -> str:
        return as_keywords(self.message, self.choices)


def as_keywords(text: str, choices: Mapping[str, Sequence[str]]) -> str:
    """`--min-share` as `min_share`, and `--favourable low` as `favourable='low'` if `choices` lists that value."""

    def keyword(found: re.Match[str]) -> str:
        if found["flag"] is None:
            return found[0]
        name = "name" if found["flag"] == "as" else found["flag"].replace("-", "_")
        if found["word"] in choices.get(name, ()):
            return f"`{name}={found['word']!r}`"
        return f"`{name}`" + (f" {found['word']}" if found["word"] else "")

    return _QUOTED_OR_FLAG.sub(keyword, text)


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
