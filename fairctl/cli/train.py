from typing import Annotated

from fairctl.cli import options as o
from fairctl.cli.session import Session


def train(
    session: Session,
    table: o.Table = "-",
    *,
    label: o.NeededLabel,
    max_auc_loss: Annotated[
        float | None,
        o.option(
            "Penalty",
            "Take the greatest strength, up to 30, that costs no more AUC than this on held-back rows.",
            metavar="X",
        ),
    ] = None,
    target: Annotated[
        str | None,
        o.option(
            "Covariate shift",
            "Unlabelled rows like those to be scored. Training is weighted toward them.",
            metavar="FILE",
        ),
    ] = None,
    method: Annotated[
        str | None,
        o.option(
            "Covariate shift", "ifrt (default) links source rows only; ifda links source and target.", metavar="NAME"
        ),
    ] = None,
    output: o.ModelOutput = "-",
    **flags: o.TrainingFlags,
) -> None:
    """Train a model that gives similar people similar scores.

    Every column with no other role is a feature. Sensitive columns are not.

    Example:

    fairctl train sample_data/german_credit.csv --label credit --positive good --sensitive sex,age_group -o model.json
    """
    from fairctl.render.summaries import training_sections
    from fairctl.workflows.train import train

    model = train(session.source(table), **session.options("output"))
    session.console.notes(model.notes)
    model.save(output)
    session.console.summary(training_sections(model))
