from typing import Annotated

from fairctl.base.files import write_whole
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings
from fairctl.cli.session import Session, output_option
from fairctl.repairs.choices import Epsilon
from fairctl.results.settings import NewName


class SqlSettings(Settings):
    transport: Annotated[str, Option("", "A map kept by mitigate --save.", "TRANSPORT", path="input", positional=True)]
    source: Annotated[str, Option(OUTPUT, "The table or view that holds the scores.", "NAME", flags=("--table",))] = (
        "scores"
    )
    name: NewName = None
    epsilon: Annotated[Epsilon, Option(OUTPUT, "Another share of unfairness to keep, as in mitigate.", "COL=X")] = None
    output: Annotated[str, output_option("Where to write the query.")] = "-"


def sql(session: Session, settings: SqlSettings) -> None:
    """Write a saved transport as a SQL query, to run where the scores live.

    Example:

    fairctl sql transport.json --table scores -o transport.sql
    """
    from fairctl.repairs.transport.fitted import Transport

    fitted = Transport.load(settings.transport).with_epsilon(settings.epsilon)
    write_whole(
        settings.output, fitted.to_sql(settings.source, "fair_score" if settings.name is None else settings.name)
    )
