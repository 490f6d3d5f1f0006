"""A command from a function of a session and settings, and the one map from errors to exit codes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from fairctl.base import memory
from fairctl.base.errors import InputError
from fairctl.base.options import Declared, in_help_order
from fairctl.base.settings import Settings
from fairctl.cli.console import Console
from fairctl.cli.paths import check_paths
from fairctl.cli.session import INTERRUPTED, UNEXPECTED, WRONG_INPUT, Debugging, Reading, Session


class Command:
    """`function` takes a Session, and then one settings object for each class that its annotations name.

    `may_replace` names the input that -o may overwrite, because the output holds all that it held.
    """

    def __init__(self, function: Callable[..., None], may_replace: str | None = None) -> None:
        self._function, self._may_replace = function, may_replace
        parameters = list(inspect.signature(function).parameters.values())
        self._kinds: list[type[Settings]] = [parameter.annotation for parameter in parameters[1:]]
        own = {name: declared for kind in self._kinds for name, declared in kind.options().items()}
        shared = Debugging if any(declared.option.positional for declared in own.values()) else Reading
        assert not own.keys() & shared.options().keys(), "an option would take the value of the shared one of its name"
        self._options = {name: d for name, d in (own | shared.options()).items() if not d.option.python_only}

    def run(self, typed: Mapping[str, Any]) -> None:
        """`typed` has a switch's truth, an argument's word, and the list of words of any other option."""
        console, options = Console(quiet=bool(typed.get("quiet"))), self._options
        try:
            values = {name: _value(options[name], words) for name, words in typed.items() if words or words == ""}
            paths = {name: value for name, value in values.items() if options[name].option.path}
            check_paths(paths, options, self._may_replace)
            session = Session(console, values)
            self._function(session, *map(session.settings, self._kinds))
        except SystemExit:
            console.clear()
            raise
        except KeyboardInterrupt:
            console.clear()
            raise SystemExit(INTERRUPTED) from None
        except BaseException as error:  # A panic in a compiled library is not an Exception.
            if type(error).__name__ == "Exit":
                raise SystemExit(error.exit_code) from None  # type: ignore[attr-defined]
            raise SystemExit(_reported(error, console, debug=bool(typed.get("debug")))) from None

    def read_plain(self, words: Sequence[str]) -> dict[str, Any] | None:
        """What was typed, if it is only arguments and whole flags. Help, mistakes and other forms are left to typer,
        whose import would be a third of a small job."""
        arguments = [declared for declared in self._options.values() if declared.option.positional]
        named = [declared for declared in self._options.values() if not declared.option.positional]
        by_flag = {flag: declared for declared in named for flag in declared.option.flags or [declared.flag]}
        typed = {declared.name: declared.default for declared in arguments if not declared.required}
        rest = iter(words)
        for word in rest:
            declared = by_flag.get(word)
            if declared is None and arguments and (word == "-" or not word.startswith("-")):
                typed[arguments.pop(0).name] = word
            elif declared is not None and declared.is_switch:
                typed[declared.name] = True
            elif declared is not None and (value := next(rest, None)) is not None:
                typed.setdefault(declared.name, []).append(value)
            else:
                return None
        complete = all(name in typed for name, declared in self._options.items() if declared.required)
        return typed if complete else None

    def for_typer(self) -> Callable[..., None]:
        def run(**typed: Any) -> None:
            self.run(typed)

        parameters = [_parameter(declared) for declared in in_help_order(self._options).values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__doc__, run.__name__ = self._function.__doc__, self._function.__name__
        return run


def command(function: Callable[..., None], *, may_replace: str | None = None) -> Callable[..., None]:
    return Command(function, may_replace).for_typer()


def _value(declared: Declared, words: Any) -> Any:
    return words if declared.is_switch or declared.option.positional else declared.from_words(list(words))


def _parameter(declared: Declared) -> inspect.Parameter:
    """Typer only collects the words, each option's in a list, so that one given twice can be refused."""
    import typer

    option = declared.option
    shown: dict[str, Any] = {"help": declared.help, "metavar": option.metavar, "show_default": False}
    annotation: Any
    if option.positional:
        annotation, default = Annotated[str, typer.Argument(**shown)], declared.default
    else:
        kind, default = (bool, False) if declared.is_switch else (list[str] | None, None)
        annotation = Annotated[
            kind, typer.Option(*option.flags or [declared.flag], rich_help_panel=option.panel, **shown)
        ]
    default = inspect.Parameter.empty if declared.required else default
    return inspect.Parameter(declared.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _reported(error: BaseException, console: Console, *, debug: bool) -> int:
    console.clear()
    if debug:
        import traceback

        traceback.print_exception(error)
    if isinstance(error, InputError):
        console.say("error", error.message)
        return WRONG_INPUT
    if isinstance(error, MemoryError) or str(error) == "can't start new thread":
        console.say("error", f"Out of memory. {memory.CURE}")
        return WRONG_INPUT
    console.say(
        "error", f"Unexpected {type(error).__name__}: {str(error)[:300]}. Run again with --debug for the traceback."
    )
    return UNEXPECTED
