from fairctl.base.files import together
from fairctl.cli.session import Session
from fairctl.cli.train import ModelOutput
from fairctl.models.settings import FinetuneSettings


def finetune(session: Session, settings: FinetuneSettings, to: ModelOutput) -> None:
    """Example:

    fairctl finetune sample_data/german_credit.csv --model model.json --strength 3 -o tuned.json
    """
    from fairctl.models.finetune import finetune

    with together():
        tuned = finetune(session.table(), settings)
        session.console.notes(tuned.notes)
        tuned.save(to.output)
    session.console.summary(tuned.tuning_sections())
