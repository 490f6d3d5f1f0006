"""One run of one command, and the options that only the command line has."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from fairctl.base.options import OUTPUT, READING, RUNNING, Option
from fairctl.base.settings import Settings
from fairctl.cli.console import Console

if TYPE_CHECKING:
    from fairctl.tables.io.source import Source

LIMIT_FAILED, WRONG_INPUT, UNEXPECTED = 1, 2, 3
AnySettings = TypeVar("AnySettings", bound=Settings)


def output_option(help: str) -> Option:
    return Option(OUTPUT, help, "FILE", flags=("-o", "--output"), path="output")


class Debugging(Settings):
    debug: Annotated[bool, Option(RUNNING, "Show the traceback of an error.")] = False


class Reading(Debugging):
    input: Annotated[
        str,
        Option(
            "",
            "CSV, TSV, either gzipped, Parquet, or a folder of Parquet files. Without it, stdin.",
            "TABLE",
            path="input",
            positional=True,
        ),
    ] = "-"
    delimiter: Annotated[
        str | None, Option(READING, "One character, or tab. Default: found from the header.", "CHAR")
    ] = None
    encoding: Annotated[str | None, Option(READING, "Needed for other than UTF-8, UTF-16 and cp1252.", "NAME")] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        Option(READING, "The decimal mark, . or , for values such as 1.234 that have two readings.", "MARK"),
    ] = None
    quiet: Annotated[bool, Option(RUNNING, "Print only errors and warnings on stderr.", flags=("-q", "--quiet"))] = (
        False
    )


class Session:
    def __init__(self, console: Console, values: Mapping[str, Any]) -> None:
        self.console = console
        # What Python does by default, the command line does differently: rows go to stdout, and -q spares the summary.
        self._values = {"output": "-", "summary": not console.quiet, "progress": console.progress, **values}
        self._reading = self.settings(Reading)

    def table(self) -> "Source":
        return self._source(self._reading.input)

    def settings(self, kind: type[AnySettings]) -> AnySettings:
        values = {}
        for name, declared in kind.options().items():
            if (value := self._values.get(name)) is not None:
                values[name] = self._source(value) if declared.option.path == "table" else value
        return kind.of(values)

    def remind_of_decimal(self) -> None:
        if self._reading.decimal == ",":
            self.console.say(
                "warning", "Input values are written as they were, so give --decimal , to the next command too."
            )

    def _source(self, path: str) -> "Source":
        from fairctl.tables.io.source import Source

        return Source(path, self._reading.delimiter, self._reading.encoding, self._reading.decimal)
