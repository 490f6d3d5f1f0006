"""A command's options as one frozen object. The command line, Python and policy files all build it with `of`."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, dataclass_transform, get_args

from fairctl.base.errors import InputError, quoted, suggestion
from fairctl.base.options import RUNNING, Declared, Option, in_help_order

if TYPE_CHECKING:
    from fairctl.base.runner import Progress, Runner


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Settings:
    """Each subclass is a frozen dataclass whose fields are options."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    given: ClassVar[Mapping[str, Any]] = {}
    """The options that the user set, as opposed to those left at their defaults."""

    def __init_subclass__(cls) -> None:
        # Every method that a dataclass generates is compiled at import, and these would slow each start.
        dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    @classmethod
    def options(cls) -> dict[str, Declared]:
        return _declared(cls)  # type: ignore[arg-type]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Checked settings. None leaves an option at its default, and so does False for a switch that is off."""
        options = cls.options()
        given = {}
        for name, value in values.items():
            if name not in options:
                raise TypeError(f"Unknown option {quoted(name)}. {suggestion(name, list(options))}")
            if value is not None and not (options[name].is_switch and value is options[name].default):
                given[name] = options[name].checked(value)
        for name, option in options.items():
            if option.required and name not in given:
                raise TypeError(f"The option {quoted(name)} is required.")
        settings = cls(**given)
        object.__setattr__(settings, "given", given)
        return settings

    def refuse(self, reason: str, *names: str) -> None:
        """Refuse those of these options that were given, and would otherwise be ignored in silence."""
        for name in names:
            value = self.given.get(name, ())
            if not isinstance(value, tuple | dict) or value:
                raise InputError(f"{self.options()[name].flag} {reason}.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.given.items())})"


@cache
def _declared(settings: type[Settings]) -> dict[str, Declared]:
    options = {}
    for field in fields(settings):
        kind, option = get_args(field.type)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        options[field.name] = Declared(field.name, kind, default, option)
    return in_help_order(options)


class Threaded(Settings):
    threads: Annotated[
        int | None, Option(RUNNING, "Default: one per core. Results do not depend on it.", "N", range=(1, 1024))
    ] = None
    progress: Annotated[
        "Progress | None",
        Option(RUNNING, "Called with a step's name, the work done, and the total or None.", python_only=True),
    ] = None

    def running(self) -> "AbstractContextManager[Runner]":
        from fairctl.base.runner import running

        return running(self.threads, self.progress)


class Seeded(Threaded):
    seed: Annotated[int, Option(RUNNING, "Seed for all that is sampled.", "N", range=(0, 2**32 - 1))] = 0
