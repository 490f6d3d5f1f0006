"""Writes docs/reference.md from the commands' own help and the catalogue of metrics."""

import inspect
from itertools import groupby
from pathlib import Path

import typer.main

from fairctl.cli.app import program
from fairctl.metrics.catalogue import CATALOGUE

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
SCOPES = {"overall": "the whole table", "attribute": "each attribute", "group": "each group"}


def command_section(name, command):
    summary, example = inspect.cleandoc(command.help).split("Example:")
    lines = [
        f"## {name}",
        "",
        summary.strip(),
        "",
        f"    {example.strip()}",
        "",
        "| | Option | Meaning |",
        "|---|---|---|",
    ]
    for panel, parameters in groupby(command.params, lambda parameter: parameter.rich_help_panel):
        for position, parameter in enumerate(parameters):
            flags = [flag for flag in parameter.opts if flag.startswith("-")]
            usage = " ".join(filter(None, [", ".join(flags), parameter.metavar]))
            meaning = parameter.help + " Required." * parameter.required
            lines.append(f"| {panel if panel and not position else ''} | `{usage}` | {meaning} |")
    return "\n".join(lines)


def metrics_section():
    lines = ["## Metrics", "", "| Name | Meaning | Needs | Better | A limit applies to |", "|---|---|---|---|---|"]
    for metric in CATALOGUE.values():
        lines.append(
            f"| `{metric.name}` | {metric.meaning} | {metric.needs} | {metric.better or ''} | "
            f"{SCOPES[metric.limit_scope]} |"
        )
    return "\n".join(lines)


def reference():
    commands = typer.main.get_command(program()).commands
    intro = (
        "# Reference\n\n`make docs` generates this page from the code.\n\n"
        "Lists are comma-separated or repeated; put a name that holds a comma in double quotes. "
        "`fairctl --install-completion` sets up completion for your shell.\n\n"
        "| Exit code | Meaning |\n|---|---|\n| 0 | Done |\n| 1 | A fairness limit was not met |\n"
        "| 2 | A wrong call or input |\n| 3 | Anything unexpected; `--debug` shows the traceback |"
    )
    return "\n\n".join([intro, *(command_section(*entry) for entry in commands.items()), metrics_section()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
