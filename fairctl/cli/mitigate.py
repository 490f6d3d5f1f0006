from fairctl.cli.session import Session
from fairctl.repairs.settings import MitigateSettings


def mitigate(session: Session, settings: MitigateSettings) -> None:
    """Transport and thresholds read each row's sensitive attributes when scoring, which some law forbids.
    adjust does not. The summary on stderr shows what the repair gains and costs, and who wins and who loses.

    Example:

    fairctl mitigate scored.csv --sensitive sex,age_group --save transport.json -o fair.csv
    """
    from fairctl.repairs.mitigate import mitigate

    rows = mitigate(session.table(), settings)
    session.console.notes(rows.notes)
    session.remind_of_decimal()
    session.console.summary(rows.summary_sections)
