"""What surrounds every command: the common options, and the one map from errors to exit codes."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairctl.cli.console import Console
from fairctl.cli.options import COLUMNS, OUTPUT, READING, RUNNING, SIMILARITY, for_workflow, option
from fairctl.errors import InputError, require

if TYPE_CHECKING:
    from fairctl.tables.source import Source

LIMIT_FAILED, WRONG_INPUT, UNEXPECTED = 1, 2, 3
_TABLES = ("table", "calibration", "target")
_INPUTS = (*_TABLES, "model", "transport", "policy", "against")
_OUTPUTS = ("output", "save", "worst_pairs")


@dataclass
class Common:
    delimiter: Annotated[
        str | None, option(READING, "One character, or tab. Default: found from the header.", metavar="CHAR")
    ] = None
    encoding: Annotated[
        str | None, option(READING, "Needed for other than UTF-8, UTF-16 and cp1252.", metavar="NAME")
    ] = None
    decimal: Annotated[
        str | None,
        option(READING, "The decimal mark, . or , for values such as 1.234 that have two readings.", metavar="MARK"),
    ] = None
    threads: Annotated[
        int | None, option(RUNNING, "Default: one per core. Results do not depend on it.", metavar="N")
    ] = None
    quiet: Annotated[bool, option(RUNNING, "Print only errors and warnings on stderr.", "--quiet", "-q")] = False
    debug: Annotated[bool, option(RUNNING, "Show the traceback of an error.", "--debug")] = False


class Session:
    """One run of one command."""

    def __init__(self, common: Common, arguments: dict[str, Any]) -> None:
        self.console = Console(quiet=common.quiet)
        self._common, self._arguments = common, arguments

    def source(self, path: str) -> "Source":
        from fairctl.tables.source import Source

        return Source(path, self._common.delimiter, self._common.encoding, self._common.decimal)

    def options(self, *own: str) -> dict[str, Any]:
        """The workflow's keyword arguments: all but the table, and those that the command handles itself."""
        given = for_workflow({k: v for k, v in self._arguments.items() if k != "table" and k not in own})
        given |= {name: self.source(given[name]) for name in _TABLES if given.get(name) is not None}
        return given | {"threads": self._common.threads, "progress": self.console.progress}

    def remind_of_decimal(self) -> None:
        if self._common.decimal == ",":
            self.console.say(
                "warning", "Input values are written as they were, so give --decimal , to the next command too."
            )

    def check_paths(self, may_replace: str | None) -> None:
        """Refuse, before any work, an output that cannot be written or that would destroy an input."""
        from fairctl.files import is_stream, same_file

        paths = {k: v for k, v in self._arguments.items() if k in (*_INPUTS, *_OUTPUTS) and v is not None}
        for name, path in paths.items():
            require(path, f"The {name.replace('_', ' ')} path is empty. Is a shell variable unset?")
        for name in _OUTPUTS:
            if name not in paths or is_stream(path := paths[name]):
                continue
            require(os.path.isdir(os.path.dirname(path) or "."), f"Cannot write {path}: its folder does not exist.")
            for other, other_path in paths.items():
                harmless = (
                    other == name
                    or (other in _OUTPUTS and other_path == "-")
                    or (name, other) in (("output", may_replace), ("save", "transport"))
                )
                require(
                    harmless or not same_file(other_path, path),
                    f"Writing {path} would destroy the {other.replace('_', ' ')} file of the same name. "
                    "Choose another name.",
                )


def command(function: Callable[..., None], *, may_replace: str | None = None) -> Callable[..., None]:
    """Give a command the common options. Its first parameter receives the Session.

    `may_replace` names the input that -o may overwrite, because the output holds all that it held.
    """
    own: list[inspect.Parameter] = []
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        # `**flags: SomeDataclass` stands for that class's fields, so that commands can share a set of options.
        is_set = parameter.kind is inspect.Parameter.VAR_KEYWORD
        own += inspect.signature(parameter.annotation).parameters.values() if is_set else [parameter]
    reads_table = own[0].name == "table"
    shared = {name: p for name, p in inspect.signature(Common).parameters.items() if reads_table or name == "debug"}

    def run(**arguments: Any) -> None:
        common = Common(**{name: arguments.pop(name) for name in shared})
        session = Session(common, arguments)
        try:
            session.check_paths(may_replace)
            function(session, **arguments)
        except typer.Exit:
            raise
        except (KeyboardInterrupt, SystemExit):
            session.console.clear()
            raise
        except BaseException as error:  # A panic in a compiled library is not an Exception.
            raise typer.Exit(_reported(error, session.console, debug=common.debug)) from None

    parameters = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in [*own, *shared.values()]]
    parameters.sort(key=_help_position)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__, run.__name__ = function.__doc__, function.__name__
    return run


def _help_position(parameter: inspect.Parameter) -> int:
    """Help shows the columns first, then the command's own panels, and the routine ones last."""
    panel = parameter.annotation.__metadata__[0].rich_help_panel
    return {COLUMNS: -1, SIMILARITY: 1, OUTPUT: 2, READING: 3, RUNNING: 4}.get(panel, 0)


def _reported(error: BaseException, console: Console, *, debug: bool) -> int:
    console.clear()
    if debug:
        import traceback

        traceback.print_exception(error)
    if isinstance(error, InputError):
        console.say("error", str(error))
        return WRONG_INPUT
    if isinstance(error, MemoryError):
        console.say("error", "Out of memory. Use Parquet in place of CSV, fewer columns, or a sample of the rows.")
    else:
        console.say(
            "error", f"Unexpected {type(error).__name__}: {str(error)[:300]}. Run again with --debug for the traceback."
        )
    return UNEXPECTED
