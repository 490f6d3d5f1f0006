from fairctl.cli.session import Session
from fairctl.models.settings import PredictSettings


def predict(session: Session, settings: PredictSettings) -> None:
    """Example:

    fairctl predict sample_data/german_credit.csv --model model.json -o scored.csv
    """
    from fairctl.models.predict import predict

    session.console.notes(predict(session.table(), settings).notes)
    session.remind_of_decimal()
