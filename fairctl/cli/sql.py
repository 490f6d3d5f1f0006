from typing import Annotated

from fairctl.base.files import together, write_whole
from fairctl.base.options import OUTPUT, Option
from fairctl.cli.session import Session, output_option
from fairctl.repairs.choices import Epsilon
from fairctl.sql.settings import DATABASE, QuerySettings


class SqlSettings(QuerySettings):
    fitted: Annotated[str, Option("", "A model, or a repair kept by --save.", "FITTED", path="input", positional=True)]
    score: Annotated[str | None, Option(DATABASE, "A repair's score column, if not the one at fit.", "COL")] = None
    epsilon: Annotated[Epsilon, Option(OUTPUT, "Another share of unfairness to keep, as in mitigate.", "COL=X")] = None
    output: Annotated[str, output_option("Where to write the query.")] = "-"


def sql(session: Session, settings: SqlSettings) -> None:
    """Example:

    fairctl sql model.json --dialect postgres --table risk.applications -o model.sql
    """
    from fairctl.base.document import load_one_of
    from fairctl.models.model import Model
    from fairctl.repairs.saved import saved_kinds
    from fairctl.repairs.transport.fitted import Transport

    fitted = load_one_of(settings.fitted, [Model, *saved_kinds()])
    if not isinstance(fitted, Transport):
        settings.refuse("is only for a map", "epsilon")
    if isinstance(fitted, Model):
        settings.refuse("is only for a repair. --as names a model's result", "score")
    else:
        fitted = fitted.with_options(settings.given)
    export = fitted.exported(settings)
    with together():
        if settings.knots is not None and export.knots is not None:
            write_whole(settings.knots, export.knots)
        write_whole(settings.output, export.query)
