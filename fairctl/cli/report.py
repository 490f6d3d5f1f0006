import sys
from typing import Annotated, Literal

from fairctl.base.errors import require
from fairctl.base.files import together
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings
from fairctl.cli.findings import exit_by_verdict
from fairctl.cli.session import Session, output_option
from fairctl.reporting.settings import ReportSettings


class PageOutput(Settings):
    output: Annotated[str, output_option("Where to write the page.")] = "-"
    figures: Annotated[str | None, Option(OUTPUT, "Also write each figure into this folder.", "DIR")] = None
    figure_format: Annotated[Literal["svg", "png"], Option(OUTPUT, "svg or png.", "NAME")] = "svg"


def report(session: Session, settings: ReportSettings, to: PageOutput) -> None:
    """TABLE may also be the JSON that audit, explain, search or compare saved.

    Example:

    fairctl report fair.csv --sensitive sex,age_group --label credit --positive good -o report.html
    """
    from fairctl.auditing.result import Audit
    from fairctl.reporting.report import report

    require(
        to.output != "-" or not sys.stdout.isatty(),
        "The report is a web page. Name a file for it, as in -o report.html.",
    )
    if to.figures is None:
        to.refuse("needs --figures", "figure_format")
    with together():
        page = report(session.table(), settings)
        session.console.notes(page.notes)
        page.save(to.output, figures=to.figures, figure_format=to.figure_format)
    if isinstance(page.findings, Audit):
        exit_by_verdict(session, page.findings, already_shown=False, show_small=settings.show_small)
