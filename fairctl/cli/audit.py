import sys
from typing import Annotated

from fairctl.auditing.settings import AuditSettings
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings
from fairctl.cli.findings import MetricsOutput, chosen_format, exit_by_verdict, write_findings
from fairctl.cli.session import Session


class AuditOutput(Settings):
    output: MetricsOutput = "-"
    format: Annotated[str | None, Option(OUTPUT, "table (default), json, csv, markdown or junit.", "NAME")] = None
    detail: Annotated[bool, Option(OUTPUT, "Show every metric and group in the table, as JSON and CSV do.")] = False
    ll144: Annotated[bool, Option(OUTPUT, "Show the tables of New York City's Local Law 144.")] = False


def audit(session: Session, settings: AuditSettings, to: AuditOutput) -> None:
    """Measure performance and fairness, and check them against limits.

    Example:

    fairctl audit fair.csv --sensitive sex,age_group --favourable high --min impact_ratio=0.8
    """
    from fairctl.auditing.audit import audit
    from fairctl.auditing.result import Audit

    format = chosen_format(Audit, to.format, to.output)
    result = audit(session.table(), settings)
    session.console.notes(result.notes)
    write_findings(result, format, to.output, detail=to.detail, ll144=to.ll144)
    exit_by_verdict(session, result, already_shown=format == "table" and to.output == "-" and sys.stdout.isatty())
