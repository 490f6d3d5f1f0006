"""Writing findings, and leaving with an audit's verdict."""

import sys
from typing import TYPE_CHECKING, Annotated

from fairctl.base.errors import require_choice
from fairctl.base.files import write_whole
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings
from fairctl.cli.console import in_colour, width_of
from fairctl.cli.session import LIMIT_FAILED, Session, output_option

if TYPE_CHECKING:
    from fairctl.auditing.result import Audit
    from fairctl.results.findings import Findings

MetricsOutput = Annotated[str, output_option("Where to write, in the format of the extension.")]


class FindingsOutput(Settings):
    output: MetricsOutput = "-"
    format: Annotated[str | None, Option(OUTPUT, "table (default), json, csv or markdown.", "NAME")] = None


def chosen_format(kind: "type[Findings]", format: str | None, output: str) -> str:
    from fairctl.results.findings import format_of

    format = format or format_of(output)
    require_choice("--format", format, kind.FORMATS)
    return format


def write_findings(result: "Findings", format: str, output: str, **layout: bool) -> None:
    width, colour = (width_of(sys.stdout), in_colour(sys.stdout)) if output == "-" else (80, False)
    write_whole(output, result.render(format, width=width, colour=colour, **layout))


def exit_by_verdict(session: Session, audit: "Audit", *, already_shown: bool, show_small: bool) -> None:
    if not already_shown and any(check.verdict != "pass" for check in audit.checks):
        from fairctl.auditing.views.small import passed_on
        from fairctl.auditing.views.verdicts import check_line

        # stderr ends up in a log that many can read.
        for check, shown in zip(audit.checks, passed_on(audit, show_small=show_small).checks, strict=True):
            if check.verdict != "pass":
                line = check_line(shown, people=bool(audit.count))
                session.console.say("error" if audit.blocked_by(check) else "warning", line)
    if not audit.passed:
        raise SystemExit(LIMIT_FAILED)
