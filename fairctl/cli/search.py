from typing import Annotated

from fairctl.base.files import together
from fairctl.cli.findings import FindingsOutput, chosen_format, write_findings
from fairctl.cli.session import LIMIT_FAILED, Session, output_option
from fairctl.searching.settings import SearchSettings


class RecordOutput(FindingsOutput):
    output: Annotated[str, output_option("Where to write the record. `report` draws its JSON as a page.")] = "-"


def search(session: Session, settings: SearchSettings, to: RecordOutput) -> None:
    """It fits candidates on half of the rows, chooses on a quarter, and confirms on the rest.

    Example:

    fairctl search sample_data/synthetic_motor.csv --score premium --sensitive gender --features power_kw --max w1=35
    """
    from fairctl.searching.result import Search
    from fairctl.searching.search import search

    format = chosen_format(Search, to.format, to.output)
    with together():
        result = search(session.table(), settings)
        session.console.notes(result.notes)
        write_findings(result, format, to.output)
    if to.output != "-" or format in ("json", "csv"):
        session.console.summary(result.sections())
    if result.chosen is None:
        if settings.save or settings.table:
            session.console.say("error", "No candidate was chosen, so no adjustment was saved.")
        raise SystemExit(LIMIT_FAILED)
