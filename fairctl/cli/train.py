from typing import Annotated

from fairctl.base.files import together
from fairctl.base.settings import Settings
from fairctl.cli.session import Session, output_option
from fairctl.models.settings import TrainSettings


class ModelOutput(Settings):
    output: Annotated[str, output_option("Where to write the model.")] = "-"


def train(session: Session, settings: TrainSettings, to: ModelOutput) -> None:
    """Every column with no other role is a feature. Sensitive columns are not.

    Example:

    fairctl train sample_data/german_credit.csv --label credit --positive good --sensitive sex,age_group -o model.json
    """
    from fairctl.models.train import train

    with together():
        model = train(session.table(), settings)
        session.console.notes(model.notes)
        model.save(to.output)
    session.console.summary(model.training_sections())
