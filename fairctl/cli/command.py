"""A command from a function of a session and settings, and the one map from errors to exit codes."""

import inspect
import sys
from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from fairctl.base import memory
from fairctl.base.errors import InputError
from fairctl.base.options import Declared, in_help_order
from fairctl.base.settings import Settings
from fairctl.cli.console import Console, in_colour
from fairctl.cli.paths import check_paths
from fairctl.cli.session import UNEXPECTED, WRONG_INPUT, Debugging, Reading, Session

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class Command(click.Command):
    def __init__(self, function: Callable[..., None], help: str, *, may_replace: str | None) -> None:
        """`function` takes a Session, and then one settings object for each class that its annotations name.

        `may_replace` names the input that -o may overwrite, because the output holds all that it held.
        """
        _, *parameters = inspect.signature(function).parameters.values()
        self._function, self._may_replace = function, may_replace
        self._kinds: list[type[Settings]] = [parameter.annotation for parameter in parameters]
        own = {name: declared for kind in self._kinds for name, declared in kind.options().items()}
        shared = Debugging if any(declared.option.positional for declared in own.values()) else Reading
        assert not own.keys() & shared.options().keys(), "an option would take the value of the shared one of its name"
        everything = own | shared.options()
        self.options = in_help_order({name: one for name, one in everything.items() if not one.option.python_only})
        super().__init__(function.__name__, params=list(map(_parameter, self.options.values())), help=help)

    def invoke(self, ctx: click.Context) -> None:
        console = Console(quiet=bool(ctx.params.get("quiet")))
        try:
            typed = {name: words for name, words in ctx.params.items() if words or words == ""}
            values = {name: _value(self.options[name], words) for name, words in typed.items()}
            paths = {name: value for name, value in values.items() if self.options[name].option.path}
            check_paths(paths, self.options, self._may_replace)
            session = Session(console, values)
            self._function(session, *map(session.settings, self._kinds))
        except (KeyboardInterrupt, SystemExit):
            console.clear()
            raise
        except BaseException as error:  # A panic in a compiled library is not an Exception.
            raise SystemExit(_reported(error, console, debug=ctx.params["debug"])) from None

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for paragraph in (self.help or "").split("\n\n"):
            formatter.write_paragraph()
            with formatter.indentation():
                # An example stays on one line, so that it can be pasted.
                formatter.write_text(f"\b\n{paragraph}" if paragraph.startswith("fairctl ") else paragraph)

    def format_arguments(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """They are listed with the options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(declared.usage) for declared in self.options.values())
        for panel, members in groupby(self.options.values(), lambda declared: declared.option.panel or "Input"):
            with formatter.section(click.style(panel, bold=True) if in_colour(sys.stdout) else panel):
                formatter.write_dl([(declared.usage.ljust(width), declared.help) for declared in members])


def _value(declared: Declared, words: Any) -> Any:
    return words if declared.is_switch or declared.option.positional else declared.from_words(list(words))


def _parameter(declared: Declared) -> click.Parameter:
    """click only collects the words, each option's in a list, so that one given twice can be refused."""

    def complete(context: click.Context, parameter: click.Parameter, start: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        if declared.option.path:
            return [CompletionItem(start, type="file")]
        return [CompletionItem(choice) for choice in declared.choices if choice.startswith(start)]

    shared: dict[str, Any] = {"required": declared.required, "shell_complete": complete}
    if declared.option.positional:
        if declared.required:
            return click.Argument([declared.name], metavar=declared.usage, **shared)
        return click.Argument([declared.name], metavar=f"[{declared.usage}]", default=declared.default, **shared)
    switch = declared.is_switch
    return click.Option([*declared.flags, declared.name], is_flag=switch, multiple=not switch, **shared)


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
