"""Writes docs/reference.md from the commands' own help and the catalogue of metrics."""

import inspect
from itertools import groupby
from pathlib import Path

from fairctl.cli.app import COMMANDS, command_named
from fairctl.metrics.catalogue import CATALOGUE

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
SCOPES = {"overall": "the whole table", "attribute": "each attribute", "group": "each group"}


def command_section(name):
    command = command_named(name)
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
    for panel, members in groupby(command.options.values(), lambda declared: declared.option.panel):
        for position, declared in enumerate(members):
            lines.append(f"| {'' if position else panel} | `{declared.usage}` | {declared.help} |")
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
    intro = (
        "# Reference\n\n`make docs` generates this page from the code.\n\n"
        "Lists are comma-separated or repeated; put a name that holds a comma in double quotes. "
        "`fairctl --install-completion` sets up completion for your shell.\n\n"
        "| Exit code | Meaning |\n|---|---|\n| 0 | Done |\n| 1 | A fairness limit was not met |\n"
        "| 2 | A wrong call or input |\n| 3 | Anything unexpected; `--debug` shows the traceback |"
    )
    return "\n\n".join([intro, *map(command_section, COMMANDS), metrics_section()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
