from fairctl.cli import options as o
from fairctl.cli.session import Session


def finetune(
    session: Session,
    table: o.Table = "-",
    *,
    model: o.ModelFile,
    weight: o.Weight = None,
    strength: o.Strength = None,
    paper: o.Paper = False,
    exact: o.Exact = False,
    output: o.ModelOutput = "-",
    seed: o.Seed = None,
) -> None:
    """Adapt a saved model to new rows, with no labels and no training data.

    Example:

    fairctl finetune sample_data/german_credit.csv --model model.json --strength 3 -o tuned.json
    """
    from fairctl.render.summaries import tuning_sections
    from fairctl.workflows.finetune import finetune

    tuned = finetune(session.source(table), **session.options("output"))
    session.console.notes(tuned.notes)
    tuned.save(output)
    session.console.summary(tuning_sections(tuned))
