"""One option: its type, default and help, and how a typed or passed value becomes that type.

An option is a field of a settings class, as in `seed: Annotated[int, Option(RUNNING, "...")] = 0`.
"""

import csv
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, MISSING, dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, Union, get_args, get_origin

from fairctl.base.errors import InputError, quoted, require, require_choice, require_range

Names: TypeAlias = Sequence[str]
"""A list of names, or one comma-separated string. Settings hold it as a tuple."""
Numbers: TypeAlias = Mapping[str, float]
Level: TypeAlias = str | int | float | bool
"""A value that some rows of a column hold."""

METHOD = "Method"
COLUMNS = "Columns"
SIMILARITY = "Features, and who is similar"
OUTPUT = "Output"
READING = "Reading CSV"
RUNNING = "Running"
_PANEL_ORDER = {METHOD: -2, COLUMNS: -1, SIMILARITY: 1, OUTPUT: 2, READING: 3, RUNNING: 4}
"""Help shows the method and columns first, then the command's own panels, and the routine ones last."""
_MAIN_COLUMNS = ("score", "sensitive", "label", "positive")

FINITE = (-1e300, 1e300)
_UNSET = "Is a shell variable unset?"


@dataclass(frozen=True)
class Option:
    panel: str
    """The heading that it stands under in `--help`."""
    help: str
    metavar: str | None = None
    _: KW_ONLY
    flags: tuple[str, ...] = ()
    """Only if they are not the field's name."""
    range: tuple[float, float] = FINITE
    path: Literal["table", "input", "output"] | None = None
    """For a file: whether it is read as a table, read otherwise, or written. Python may pass an object instead."""
    whole: bool = False
    """For a list: whether each value is kept whole, and not split at its commas."""
    positional: bool = False
    python_only: bool = False


@dataclass(frozen=True)
class Declared:
    """An option, with the name, type and default of its field."""

    name: str
    type: Any
    default: Any
    option: Option

    @property
    def flags(self) -> tuple[str, ...]:
        return self.option.flags or (f"--{self.name.replace('_', '-')}",)

    @property
    def flag(self) -> str:
        return self.flags[-1]

    @property
    def usage(self) -> str:
        """As help shows it: `-o, --output FILE`."""
        flags = "" if self.option.positional else ", ".join(self.flags)
        return f"{flags} {self.option.metavar or ''}".strip()

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def is_switch(self) -> bool:
        return self._types == [bool]

    @cached_property
    def choices(self) -> list[str]:
        return [choice for kind in self._types if get_origin(kind) is Literal for choice in get_args(kind)]

    @property
    def help(self) -> str:
        if self.required and not self.option.positional:
            return f"{self.option.help} Required."
        if self.option.positional or self.is_switch or not isinstance(self.default, str | int | float):
            return self.option.help
        shown = f"{self.default:g}" if isinstance(self.default, float) else self.default
        return f"{self.option.help} Default: {'stdout' if shown == '-' else shown}."

    def from_words(self, words: list[str]) -> Any:
        """The value of an option that was typed once or more."""
        if Names in self._types:
            return words if self.option.whole else split(words)
        if Numbers in self._types and not (float in self._types and len(words) == 1 and "=" not in words[0]):
            return self._assignments(split(words))
        require(len(words) == 1, f"{self.flag} takes one value, and is given {len(words)} times.")
        if str in self._types or words[0] in self.choices or not {int, float} & {*self._types}:
            return words[0]
        return self._number(words[0])

    def checked(self, value: Any) -> Any:
        """A value as the settings hold it."""
        if self.option.path:
            require(not isinstance(value, str) or value, f"The {self.name.replace('_', ' ')} path is empty. {_UNSET}")
            return value
        if self.option.python_only and not self.is_switch:
            return value
        if getattr(value, "ndim", None) == 0:
            value = value.item()
        if isinstance(value, Mapping):
            return self._checked_mapping(value)
        if Names in self._types and isinstance(value, Iterable):
            return self._checked_names(value)
        return self._checked_single(value)

    def _checked_mapping(self, value: Mapping[str, Any]) -> dict[str, Any]:
        if Numbers in self._types:
            return {name: self._in_range(f"{self.flag} {name}", number, float) for name, number in value.items()}
        if any(get_origin(kind) is Mapping for kind in self._types):
            return dict(value)
        raise InputError(f"{self.flag} takes no mapping, and is given {quoted(value)}.")

    def _checked_names(self, value: Iterable[Any]) -> tuple[str, ...]:
        if isinstance(value, str):
            return (value,) if self.option.whole else tuple(comma_separated([value]))
        # A list of levels may hold numbers, where a list of columns may not.
        names = tuple(map(str, value) if int in self._types else value)
        require(all(isinstance(name, str) for name in names), f"{self.flag} must be a list of names.")
        return names

    def _checked_single(self, value: Any) -> Any:
        takes_text, takes_float = str in self._types, float in self._types
        if takes_text and isinstance(value, str | os.PathLike):
            return os.fspath(value)
        is_level = takes_text and takes_float
        if is_level or (isinstance(value, bool) and bool in self._types):
            return value
        if self.choices and (isinstance(value, str) or not takes_float):
            require_choice(self.flag, value, self.choices)
            return value
        if int in self._types or takes_float:
            return self._in_range(self.flag, value, int if int in self._types else float)
        wanted = "true or false" if self.is_switch else "numbers by name" if Numbers in self._types else "text"
        raise InputError(f"{self.flag} must be {wanted}, not {quoted(value)}.")

    @cached_property
    def _types(self) -> list[Any]:
        members = get_args(self.type) if get_origin(self.type) in (Union, UnionType) else [self.type]
        return [member for member in members if member is not NoneType]

    def _in_range(self, name: str, value: Any, kind: Any) -> Any:
        is_number = hasattr(value, "__float__") and not isinstance(value, bool)
        require(is_number, f"{name} must be a number, not {quoted(value)}.")
        if kind is int or self.option.range != FINITE or name == self.flag:
            require_range(name, float(value), *self.option.range)
        require(kind is float or value == int(value), f"{name} must be a whole number, not {value}.")
        return kind(value)

    def _number(self, word: str) -> float:
        try:
            return float(word)
        except ValueError:
            wanted = " or ".join([*self.choices, "a number"])
            raise InputError(f"{self.flag} needs {wanted}, not {quoted(word)}.") from None

    def _assignments(self, words: list[str]) -> dict[str, float]:
        values: dict[str, float] = {}
        for word in words:
            name, equals, number = word.rpartition("=")
            require(equals and name and name[-1] not in "<>", f"{self.flag} takes NAME=NUMBER, not {quoted(word)}.")
            require(name not in values, f"{self.flag} sets {quoted(name)} twice.")
            values[name] = self._number(number)
        return values


def in_help_order(options: Mapping[str, Declared]) -> dict[str, Declared]:
    panels = list(dict.fromkeys(declared.option.panel for declared in options.values()))
    panels.sort(key=lambda panel: _PANEL_ORDER.get(panel, 0))

    def place(declared: Declared) -> tuple[bool, int, bool]:
        return not declared.option.positional, panels.index(declared.option.panel), declared.name not in _MAIN_COLUMNS

    return {declared.name: declared for declared in sorted(options.values(), key=place)}


def split(words: list[str]) -> list[str]:
    names = comma_separated(words)
    require(names, f"An option that takes a list was given an empty one. {_UNSET}")
    return names


def comma_separated(words: list[str]) -> list[str]:
    """Double quotes protect a name that holds a comma."""
    rows = csv.reader((" ".join(word.splitlines()) for word in words), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
