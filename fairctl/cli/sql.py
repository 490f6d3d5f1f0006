from typing import Annotated

import typer

from fairctl.cli import options as o
from fairctl.cli.session import Session


def sql(
    session: Session,
    transport: Annotated[
        str, typer.Argument(metavar="TRANSPORT", show_default=False, help="A map kept by mitigate --save.")
    ],
    *,
    source: Annotated[
        str, o.option(o.OUTPUT, "The table or view that holds the scores. Default: scores.", "--table", metavar="NAME")
    ] = "scores",
    name: o.NewName = None,
    epsilon: Annotated[
        list[str] | None, o.option(o.OUTPUT, "Another share of unfairness to keep, as in mitigate.", metavar="COL=X")
    ] = None,
    output: Annotated[
        str, o.option(o.OUTPUT, "Where to write the query. Default: stdout.", "-o", "--output", metavar="FILE")
    ] = "-",
) -> None:
    """Write a saved transport as a SQL query, to run where the scores live.

    Example:

    fairctl sql transport.json --table scores -o transport.sql
    """
    from fairctl.files import write_whole
    from fairctl.fitted.transport import Transport

    fitted = Transport.load(transport).with_epsilon(o.epsilon_from(epsilon))
    write_whole(output, fitted.to_sql(source, "fair_score" if name is None else name))
