"""The program's entry point."""

import atexit
import gc
import inspect
import os
import signal
import sys
from importlib import import_module

import click

from fairctl.base.errors import quoted, suggestion
from fairctl.base.version import VERSION
from fairctl.cli.completion import completion_options

COMMANDS = {
    "audit": "Measure performance and fairness, and check them against limits.",
    "explain": "Find the features that drive each gap, and the subgroups that fare worst.",
    "search": "Search for a less discriminatory alternative that reads no sensitive column.",
    "mitigate": "Repair any model's scores, adding `fair_score` or `fair_decision`.",
    "report": "Write one HTML page: who is treated differently, and what a repair costs.",
    "train": "Train a readable model of classes, counts or amounts, which treats similar people alike.",
    "predict": "Add a model's `score` to each row.",
    "finetune": "Adapt a saved model to new rows, with no labels and no training data.",
    "compare": "Cross-validate a model with no fairness penalty, IFDA and IFRT.",
    "sql": "Write a model, an adjustment, thresholds or a map as a SQL query, to run where the data lives.",
}
"""Each command's summary. It stands here so that `--help` imports none of them. Its docstring has the rest."""

_OUTPUT_MAY_REPLACE = {"finetune": "model", "predict": "input", "mitigate": "input"}


def command_named(name: str) -> click.Command:
    from fairctl.cli.command import Command

    function = getattr(import_module(f"fairctl.cli.{name}"), name)
    help = f"{COMMANDS[name]}\n\n{inspect.getdoc(function)}"
    return Command(function, help, may_replace=_OUTPUT_MAY_REPLACE.get(name))


class _Program(click.Group):
    """It builds only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"No such command {quoted(name)}. {suggestion(name, list(COMMANDS))}")
        return command_named(name) if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(VERSION, message="fairctl %(version)s")
@completion_options
def program() -> None:
    """Measure and repair unfairness in models, on CSV and Parquet files.

    Exit codes: 0 done, 1 a fairness limit failed, 2 wrong call or input, 3 anything unexpected.
    """


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # An exception removes a half-written file. click would give Ctrl-C the exit code of a failed limit.
    for name in ("SIGHUP", "SIGINT", "SIGTERM"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    # Imports make many objects and no garbage, and collecting as they load is a tenth of a small job.
    gc.set_threshold(200_000)
    # fairctl runs its own threads, and BLAS would only spin more of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pyarrow imports pandas wherever it is installed, which can double the time of a small job.
    sys.meta_path.insert(0, _WithoutPandas())
    # Otherwise the interpreter searches every imported object for garbage as it ends.
    atexit.register(gc.freeze)
    program(prog_name="fairctl")


def _stop(number: int, frame: object) -> None:
    sys.exit(128 + number)


class _WithoutPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)
