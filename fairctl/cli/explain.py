from typing import Annotated

from fairctl.base.notes import Note
from fairctl.base.options import OUTPUT, Option
from fairctl.cli.findings import FindingsOutput, chosen_format, write_findings
from fairctl.cli.session import Session
from fairctl.explaining.settings import ExplainSettings


class ExplanationOutput(FindingsOutput):
    detail: Annotated[bool, Option(OUTPUT, "Show every feature, group and subgroup in the table.")] = False


def explain(session: Session, settings: ExplainSettings, to: ExplanationOutput) -> None:
    """Example:

    fairctl explain scored.csv --sensitive sex --features all --label credit --positive good
    """
    from fairctl.explaining.explain import explain
    from fairctl.explaining.result import Explanation

    format = chosen_format(Explanation, to.format, to.output)
    if format in ("json", "csv"):
        to.refuse(f"is for tables. --format {format} is always complete", "detail")
    result = explain(session.table(), settings)
    if format == "csv" and result.subgroups:
        result.notes = [*result.notes, Note("note", "CSV holds the drivers. For the subgroups too, use --format json.")]
    session.console.notes(result.notes)
    write_findings(result, format, to.output, detail=to.detail)
