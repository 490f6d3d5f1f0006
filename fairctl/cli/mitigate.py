from typing import Annotated

from fairctl.cli import options as o
from fairctl.cli.session import Session

METHOD = "Method"
SAVED = "Fit once, apply later"
TRANSPORT = "With --method transport"
THRESHOLDS = "With --method thresholds"


def mitigate(
    session: Session,
    table: o.Table = "-",
    *,
    method: Annotated[
        str | None,
        o.option(
            METHOD,
            "transport (default) gives groups the same score distribution; "
            "thresholds gives them the same rates; smooth gives similar rows similar scores.",
            metavar="NAME",
        ),
    ] = None,
    score: Annotated[
        str | None, o.option(o.COLUMNS, "The scores or amounts to repair. Default: score.", metavar="COL")
    ] = None,
    sensitive: o.Sensitive = None,
    label: o.Label = None,
    positive: o.Positive = None,
    weight: o.Weight = None,
    id: o.Id = None,
    calibration: Annotated[
        str | None, o.option(SAVED, "Fit on this table in place of the input.", metavar="FILE")
    ] = None,
    save: Annotated[str | None, o.option(SAVED, "Keep the fitted map or thresholds as JSON.", metavar="FILE")] = None,
    transport: Annotated[
        str | None, o.option(SAVED, "Apply a map or thresholds kept by --save.", metavar="FILE")
    ] = None,
    bounds: Annotated[
        str | None,
        o.option(
            SAVED, "probability, non-negative or none. Default: the narrowest that the scores fit.", metavar="NAME"
        ),
    ] = None,
    epsilon: Annotated[
        list[str] | None,
        o.option(
            TRANSPORT,
            "The share of unfairness to keep, from 0 (default) to 1: one number, or sex=0.5.",
            metavar="COL=X",
        ),
    ] = None,
    target_unfairness: Annotated[
        float | None, o.option(TRANSPORT, "Correct just enough to bring each attribute's w1 to this.", metavar="X")
    ] = None,
    scheme: Annotated[
        str | None,
        o.option(
            TRANSPORT,
            "nested (default) also equalises intersections; marginal takes one attribute at a time.",
            metavar="NAME",
        ),
    ] = None,
    ties: Annotated[
        str | None,
        o.option(TRANSPORT, "keep (default) moves equal scores together; split spreads them by --id.", metavar="NAME"),
    ] = None,
    min_cell: Annotated[
        int | None, o.option(TRANSPORT, "Cells with fewer rows are not mapped. Default: 5.", metavar="N")
    ] = None,
    stages: Annotated[bool, o.option(TRANSPORT, "Also write the score after each attribute.", "--stages")] = False,
    constraint: Annotated[
        str | None, o.option(THRESHOLDS, "equal-opportunity, equalized-odds or parity.", metavar="NAME")
    ] = None,
    tolerance: Annotated[
        float | None, o.option(THRESHOLDS, "The largest gap allowed between groups' rates. Default: 0.01.", metavar="X")
    ] = None,
    strength: Annotated[
        float | None, o.option("With --method smooth", "How hard to smooth. Default: 0.5.", metavar="X")
    ] = None,
    features: o.Features = None,
    ignore: o.Ignore = None,
    categorical: o.Categorical = None,
    delta: o.Delta = None,
    exact: o.Exact = False,
    threshold: o.AddDecision = None,
    name: o.NewName = None,
    output: o.RowsOutput = "-",
    format: o.RowsFormat = None,
    seed: o.Seed = None,
) -> None:
    """Repair any model's scores, adding `fair_score` or `fair_decision`.

    Transport and thresholds read each row's sensitive attributes when scoring, which some law forbids.

    Example:

    fairctl mitigate scored.csv --sensitive sex,age_group --save transport.json -o fair.csv
    """
    from fairctl.render.summaries import repair_sections
    from fairctl.workflows.mitigate import mitigate

    given = session.options()
    given.update(epsilon=o.epsilon_from(epsilon), summary=not session.console.quiet)
    rows = mitigate(session.source(table), **given)
    session.console.notes(rows.notes)
    session.remind_of_decimal()
    session.console.summary(repair_sections(rows.summary, in_sample=rows.in_sample))
