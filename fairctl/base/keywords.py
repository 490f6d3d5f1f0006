"""Turning a function of a settings object into a public function of keywords."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, ForwardRef, ParamSpec, Protocol, TypeVar

from fairctl.base.errors import InputError, as_keywords
from fairctl.base.options import Declared
from fairctl.base.settings import Settings

Keywords = ParamSpec("Keywords")
AnySettings = TypeVar("AnySettings", bound=Settings)
Input = TypeVar("Input", contravariant=True)
Result = TypeVar("Result", covariant=True)


class Command(Protocol[Input, Keywords, Result]):
    def __call__(self, data: Input, *args: Keywords.args, **kwargs: Keywords.kwargs) -> Result: ...


def keywords_from(
    settings: Callable[Keywords, AnySettings],
) -> Callable[[Callable[[Input, AnySettings], Result]], Command[Input, Keywords, Result]]:
    """Editors read the keywords from this function's type, and `help` from the signature that it sets."""
    kind: Any = settings
    options: dict[str, Declared] = kind.options()
    choices = {name: declared.choices for name, declared in options.items()}

    def decorate(function: Callable[[Input, AnySettings], Result]) -> Any:
        def command(data: Input, **keywords: Any) -> Result:
            try:
                return function(data, kind.of(keywords))
            except InputError as error:
                error.choices = choices
                raise

        own = inspect.signature(function)
        parameters = [own.parameters["data"], *map(_parameter, options.values())]
        command.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__name__ = command.__qualname__ = function.__name__
        command.__module__ = function.__module__
        command.__doc__ = f"{inspect.getdoc(function)}\n\nParameters\n----------\n{_described(options, choices)}"
        return command

    return decorate


def _parameter(declared: Declared) -> inspect.Parameter:
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if declared.required else declared.default,
        annotation=declared.type.__forward_arg__ if isinstance(declared.type, ForwardRef) else declared.type,
    )


def _described(options: Mapping[str, Declared], choices: Mapping[str, list[str]]) -> str:
    lines = ["data", "    A path, a polars, pandas or pyarrow table, or the rows that another call returned."]
    for name, declared in options.items():
        meaning = as_keywords(declared.help, choices)
        lines += [name, textwrap.indent(textwrap.fill(meaning, 96), "    ")]
    return "\n".join(lines)
