import sys
from typing import Annotated

from fairctl.auditing.settings import AuditSettings
from fairctl.auditing.views.settings import ViewSettings
from fairctl.base.options import OUTPUT, Option
from fairctl.cli.findings import MetricsOutput, chosen_format, exit_by_verdict, write_findings
from fairctl.cli.session import Session


class AuditOutput(ViewSettings):
    output: MetricsOutput = "-"
    format: Annotated[str | None, Option(OUTPUT, "table (default), json, csv, markdown or junit.", "NAME")] = None


def audit(session: Session, settings: AuditSettings, to: AuditOutput) -> None:
    """Example:

    fairctl audit fair.csv --sensitive sex,age_group --favourable high --min impact_ratio=0.8
    """
    from fairctl.auditing.audit import audit
    from fairctl.auditing.result import Audit

    format = chosen_format(Audit, to.format, to.output)
    to.require_shown_in(format)
    result = audit(session.table(), settings)
    session.console.notes(result.notes)
    write_findings(result, format, to.output, **to.layout())
    on_screen = format == "table" and to.output == "-" and sys.stdout.isatty()
    exit_by_verdict(session, result, already_shown=on_screen, show_small=to.show_small)
