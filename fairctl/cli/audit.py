import sys
from typing import Annotated

from fairctl.cli import options as o
from fairctl.cli.audit_options import AuditFlags, audit_options, exit_by_verdict
from fairctl.cli.findings import chosen_format, write_findings
from fairctl.cli.session import Session


def audit(
    session: Session,
    table: o.Table = "-",
    *,
    output: o.MetricsOutput = "-",
    format: Annotated[
        str | None, o.option(o.OUTPUT, "table (default), json, csv, markdown or junit.", "--format", metavar="NAME")
    ] = None,
    detail: Annotated[
        bool, o.option(o.OUTPUT, "Show every metric and group in the table, as JSON and CSV do.", "--detail")
    ] = False,
    ll144: Annotated[bool, o.option(o.OUTPUT, "Show the tables of New York City's Local Law 144.", "--ll144")] = False,
    **flags: AuditFlags,
) -> None:
    """Measure performance and fairness, and check them against limits.

    Example:

    fairctl audit fair.csv --sensitive sex,age_group --favourable high --min impact_ratio=0.8
    """
    from fairctl.results import Audit
    from fairctl.workflows.audit import audit

    format = chosen_format(Audit, format, output)
    result = audit(session.source(table), **audit_options(session, "output", "format", "detail", "ll144"))
    session.console.notes(result.notes)
    write_findings(result, format, output, detail=detail, ll144=ll144)
    exit_by_verdict(session, result, already_shown=format == "table" and output == "-" and sys.stdout.isatty())
