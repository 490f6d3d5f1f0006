"""A typer command from a function of a session and settings, and the one map from errors to exit codes."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from fairctl.base import memory
from fairctl.base.errors import InputError
from fairctl.base.options import Declared, in_help_order
from fairctl.base.settings import Settings
from fairctl.cli.console import Console
from fairctl.cli.paths import check_paths
from fairctl.cli.session import UNEXPECTED, WRONG_INPUT, Debugging, Reading, Session


def command(function: Callable[..., None], *, may_replace: str | None = None) -> Callable[..., None]:
    """`function` takes a Session, and then one settings object for each class that its annotations name.

    `may_replace` names the input that -o may overwrite, because the output holds all that it held.
    """
    kinds: list[type[Settings]] = [p.annotation for p in list(inspect.signature(function).parameters.values())[1:]]
    own = {name: declared for kind in kinds for name, declared in kind.options().items()}
    shared = Debugging if any(declared.option.positional for declared in own.values()) else Reading
    assert not own.keys() & shared.options().keys(), "an option would take the value of the shared one of its name"
    options = {name: d for name, d in (own | shared.options()).items() if not d.option.python_only}

    def run(**typed: Any) -> None:
        console = Console(quiet=bool(typed.get("quiet")))
        try:
            values = {name: _value(options[name], words) for name, words in typed.items() if words or words == ""}
            check_paths(
                {name: value for name, value in values.items() if options[name].option.path}, options, may_replace
            )
            session = Session(console, values)
            function(session, *map(session.settings, kinds))
        except typer.Exit:
            raise
        except (KeyboardInterrupt, SystemExit):
            console.clear()
            raise
        except BaseException as error:  # A panic in a compiled library is not an Exception.
            raise typer.Exit(_reported(error, console, debug=typed["debug"])) from None

    parameters = [_parameter(declared) for declared in in_help_order(options).values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__, run.__name__ = function.__doc__, function.__name__
    return run


def _value(declared: Declared, words: Any) -> Any:
    return words if declared.is_switch or declared.option.positional else declared.from_words(list(words))


def _parameter(declared: Declared) -> inspect.Parameter:
    """Typer only collects the words, each option's in a list, so that one given twice can be refused."""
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
