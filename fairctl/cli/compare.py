from typing import Annotated

from fairctl.cli import options as o
from fairctl.cli.findings import chosen_format, write_findings
from fairctl.cli.session import Session

SPLIT = "Held-back rows"


def compare(
    session: Session,
    table: o.Table = "-",
    *,
    label: o.NeededLabel,
    folds: Annotated[int | None, o.option(SPLIT, "Stratified folds. Default: 5.", metavar="N")] = None,
    fold_column: Annotated[str | None, o.option(SPLIT, "Take the folds from this column.", metavar="COL")] = None,
    target: Annotated[
        str | None, o.option(SPLIT, "Train on the table, and score on these labelled rows.", metavar="FILE")
    ] = None,
    output: o.MetricsOutput = "-",
    format: Annotated[
        str | None, o.option(o.OUTPUT, "table (default), json, csv or markdown.", "--format", metavar="NAME")
    ] = None,
    **flags: o.TrainingFlags,
) -> None:
    """Cross-validate plain logistic regression, IFDA and IFRT.

    Example:

    fairctl compare sample_data/german_credit.csv --label credit --positive good --sensitive sex,age_group
    """
    from fairctl.results import Comparison
    from fairctl.workflows.compare import compare

    format = chosen_format(Comparison, format, output)
    result = compare(session.source(table), **session.options("output", "format"))
    session.console.notes(result.notes)
    write_findings(result, format, output)
