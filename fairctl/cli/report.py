import sys
from typing import Annotated

from fairctl.cli import options as o
from fairctl.cli.audit_options import AuditFlags, audit_options, exit_by_verdict
from fairctl.cli.session import Session


def report(
    session: Session,
    table: o.Table = "-",
    *,
    epsilon: Annotated[
        list[str] | None,
        o.option(
            "Repair",
            "Also show a partial repair that keeps this share of unfairness: one number, or sex=0.5.",
            metavar="COL=X",
        ),
    ] = None,
    output: Annotated[
        str, o.option(o.OUTPUT, "Where to write the page. Default: stdout.", "-o", "--output", metavar="FILE")
    ] = "-",
    figures: Annotated[
        str | None, o.option(o.OUTPUT, "Also write each figure into this folder.", metavar="DIR")
    ] = None,
    figure_format: Annotated[str, o.option(o.OUTPUT, "svg (default) or png.", metavar="NAME")] = "svg",
    title: Annotated[str | None, o.option(o.OUTPUT, "The page's title.", metavar="TEXT")] = None,
    **flags: AuditFlags,
) -> None:
    """Write one HTML page: who is treated differently, and what a repair costs.

    TABLE may also be the JSON that audit or compare saved.

    Example:

    fairctl report fair.csv --sensitive sex,age_group --label credit --positive good -o report.html
    """
    from fairctl.errors import require, require_choice
    from fairctl.results import Audit
    from fairctl.workflows.report import report

    require_choice("--figure-format", figure_format, ("svg", "png"))
    require(
        output != "-" or not sys.stdout.isatty(), "The report is a web page. Name a file for it, as in -o report.html."
    )
    given = audit_options(session, "output", "figures", "figure_format")
    given["epsilon"] = o.epsilon_from(epsilon)
    page = report(session.source(table), **given)
    session.console.notes(page.notes)
    if figures is not None:
        page.save_figures(figures, figure_format)
    page.save(output)
    if isinstance(page.findings, Audit):
        exit_by_verdict(session, page.findings, already_shown=False)
