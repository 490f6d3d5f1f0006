"""The program's entry point."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from fairctl.cli.audit import audit
from fairctl.cli.compare import compare
from fairctl.cli.finetune import finetune
from fairctl.cli.mitigate import mitigate
from fairctl.cli.predict import predict
from fairctl.cli.report import report
from fairctl.cli.session import command
from fairctl.cli.sql import sql
from fairctl.cli.train import train
from fairctl.version import VERSION

app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
app.command()(command(train))
app.command()(command(finetune, may_replace="model"))
app.command()(command(predict, may_replace="table"))
app.command()(command(mitigate, may_replace="table"))
app.command()(command(audit))
app.command()(command(report))
app.command()(command(compare))
app.command()(command(sql))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fairctl {VERSION}")
        raise typer.Exit


@app.callback()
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
    app(prog_name="fairctl")


def _stop(number: int, frame: object) -> None:
    sys.exit(128 + number)


class _WithoutPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)
