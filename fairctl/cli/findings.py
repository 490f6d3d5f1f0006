"""Writing an audit or a comparison."""

import sys
from typing import TYPE_CHECKING

from fairctl.cli.console import in_colour, width_of
from fairctl.errors import require_choice

if TYPE_CHECKING:
    from fairctl.results import Findings


def chosen_format(kind: "type[Findings]", format: str | None, output: str) -> str:
    from fairctl.results import format_of

    format = format or format_of(output)
    require_choice("--format", format, kind.FORMATS)
    return format


def write_findings(result: "Findings", format: str, output: str, *, detail: bool = False, ll144: bool = False) -> None:
    from fairctl.files import write_whole
    from fairctl.render.formats import render

    width, colour = (width_of(sys.stdout), in_colour(sys.stdout)) if output == "-" else (80, False)
    write_whole(output, render(result, format, detail=detail, ll144=ll144, width=width, colour=colour))
