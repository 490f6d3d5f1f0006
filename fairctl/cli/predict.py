from fairctl.cli import options as o
from fairctl.cli.session import Session


def predict(
    session: Session,
    table: o.Table = "-",
    *,
    model: o.ModelFile,
    threshold: o.AddDecision = None,
    name: o.NewName = None,
    output: o.RowsOutput = "-",
    format: o.RowsFormat = None,
) -> None:
    """Add a model's `score` to each row.

    Example:

    fairctl predict sample_data/german_credit.csv --model model.json -o scored.csv
    """
    from fairctl.workflows.predict import predict

    session.console.notes(predict(session.source(table), **session.options()).notes)
    session.remind_of_decimal()
