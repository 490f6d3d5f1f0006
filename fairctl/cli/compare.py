from fairctl.cli.findings import FindingsOutput, chosen_format, write_findings
from fairctl.cli.session import Session
from fairctl.comparing.settings import CompareSettings


def compare(session: Session, settings: CompareSettings, to: FindingsOutput) -> None:
    """Example:

    fairctl compare sample_data/german_credit.csv --label credit --positive good --sensitive sex,age_group
    """
    from fairctl.comparing.compare import compare
    from fairctl.comparing.result import Comparison

    format = chosen_format(Comparison, to.format, to.output)
    result = compare(session.table(), settings)
    session.console.notes(result.notes)
    write_findings(result, format, to.output)
