"""The program's entry point."""

import atexit
import gc
import inspect
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from fairctl.base.version import VERSION
from fairctl.cli.command import command

COMMANDS = {
    "train": "Train a readable model of classes, counts or amounts, which treats similar people alike.",
    "finetune": "Adapt a saved model to new rows, with no labels and no training data.",
    "predict": "Add a model's `score` to each row.",
    "mitigate": "Repair any model's scores, adding `fair_score` or `fair_decision`.",
    "audit": "Measure performance and fairness, and check them against limits.",
    "explain": "Find the features that drive each gap, and the subgroups that fare worst.",
    "search": "Search for a less discriminatory alternative that reads no sensitive column.",
    "report": "Write one HTML page: who is treated differently, and what a repair costs.",
    "compare": "Cross-validate a model with no fairness penalty, IFDA and IFRT.",
    "sql": "Write a model, an adjustment, thresholds or a map as a SQL query, to run where the data lives.",
}
"""Each command's summary. It stands here so that `--help` imports none of them. Its docstring has the rest."""

_OUTPUT_MAY_REPLACE = {"finetune": "model", "predict": "input", "mitigate": "input"}


def program(words: Sequence[str] = ()) -> typer.Typer:
    """The program. Building options takes time, so given the typed words, it builds only those that they can use."""
    app = typer.Typer(
        no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(fairctl)
    first = words[0] if words else None
    for name in [first] if first in COMMANDS else COMMANDS:
        if first in ("-h", "--help", "--version"):
            app.command(name, help=COMMANDS[name])(lambda: None)
        else:
            function = getattr(import_module(f"fairctl.cli.{name}"), name)
            run = command(function, may_replace=_OUTPUT_MAY_REPLACE.get(name))
            app.command(name, help=f"{COMMANDS[name]}\n\n{inspect.getdoc(function)}")(run)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fairctl {VERSION}")
        raise typer.Exit


def fairctl(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Measure and repair unfairness in models, on CSV and Parquet files.

    Exit codes: 0 done, 1 a fairness limit failed, 2 wrong call or input, 3 anything unexpected.
    """


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGHUP) or _stop)
    # Leave by an exception, so that a half-written temporary file is removed.
    signal.signal(signal.SIGTERM, _stop)
    # Imports make many objects and no garbage, and collecting as they load is a tenth of a small job.
    gc.set_threshold(200_000)
    # fairctl runs its own threads, and BLAS would only spin more of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pyarrow imports pandas wherever it is installed, which can double the time of a small job.
    sys.meta_path.insert(0, _WithoutPandas())
    # Otherwise the interpreter searches every imported object for garbage as it ends.
    atexit.register(gc.freeze)
    program(sys.argv[1:])(prog_name="fairctl")


def _stop(number: int, frame: object) -> None:
    sys.exit(128 + number)


class _WithoutPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)
