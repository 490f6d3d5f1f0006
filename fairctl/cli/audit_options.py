"""The options that `audit` and `report` share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairctl.cli import options as o
from fairctl.cli.session import LIMIT_FAILED, Session

if TYPE_CHECKING:
    from fairctl.results import Audit

DECISIONS = "Decisions"
LIMITS = "Limits (exit 1 if one is not met)"
INDIVIDUAL = "Individual metrics and proxies"


@dataclass
class AuditFlags:
    score: Annotated[
        list[str] | None,
        o.option(
            o.COLUMNS,
            "Scores, amounts or yes/no decisions. Default: score and fair_score. Limits apply to the last.",
            metavar="COLS",
        ),
    ] = None
    sensitive: o.Sensitive = None
    label: o.Label = None
    positive: o.Positive = None
    task: Annotated[
        str | None,
        o.option(o.COLUMNS, "classification or regression, where the label could be either.", metavar="NAME"),
    ] = None
    weight: o.Weight = None
    exposure: Annotated[
        str | None,
        o.option(o.COLUMNS, "Time at risk, where the score is a rate and the label a count or amount.", metavar="COL"),
    ] = None
    id: o.Id = None
    threshold: Annotated[
        float | None,
        o.option(DECISIONS, "A row is selected at or above this. Default: 0.5 for scores from 0 to 1.", metavar="X"),
    ] = None
    favourable: Annotated[
        str | None,
        o.option(
            DECISIONS,
            "high or low: the end that is good for the person. Low for default, fraud and claim scores.",
            metavar="END",
        ),
    ] = None
    reference: Annotated[
        list[str] | None,
        o.option(
            DECISIONS, "Compare with this group, as in sex=male. Default: the most favoured.", metavar="COL=GROUP"
        ),
    ] = None
    selected: Annotated[
        str | None,
        o.option(
            DECISIONS, "The value that counts as selected, if decisions are words such as approved.", metavar="VALUE"
        ),
    ] = None
    min: Annotated[
        list[str] | None, o.option(LIMITS, "A floor, as in impact_ratio=0.8.", "--min", metavar="METRIC=X")
    ] = None
    max: Annotated[
        list[str] | None,
        o.option(
            LIMITS, "A ceiling, as in parity_gap=0.1, or w1:sex=0.02 for one attribute.", "--max", metavar="METRIC=X"
        ),
    ] = None
    policy: Annotated[str | None, o.option(LIMITS, "A TOML file of limits and column roles.", metavar="FILE")] = None
    intersections: Annotated[bool, o.option(LIMITS, "Check intersections too.", "--intersections")] = False
    min_share: Annotated[
        float | None,
        o.option(LIMITS, "Leave groups under this share of rows out of gaps, ratios and checks.", metavar="X"),
    ] = None
    allow_inconclusive: Annotated[
        bool, o.option(LIMITS, "Exit 0 for a miss that chance could explain.", "--allow-inconclusive")
    ] = False
    expect_rows: Annotated[int | None, o.option(LIMITS, "Refuse an input with fewer rows.", metavar="N")] = None
    against: Annotated[
        str | None, o.option(LIMITS, "Fail on a regression from this earlier audit's JSON.", metavar="FILE")
    ] = None
    tolerance: Annotated[
        float | None,
        o.option(
            LIMITS,
            "How much worse than --against a metric may be. Default: to the end of the earlier interval.",
            metavar="X",
        ),
    ] = None
    model: Annotated[
        str | None,
        o.option(INDIVIDUAL, "A fairctl model, for its features, label and sensitive columns.", metavar="FILE"),
    ] = None
    transport: Annotated[str | None, o.option(INDIVIDUAL, "The saved map that made fair_score.", metavar="FILE")] = None
    baseline: Annotated[str | None, o.option(INDIVIDUAL, "Scores from before the repair, for nfg.", metavar="COL")] = (
        None
    )
    min_similarity: Annotated[
        float | None,
        o.option(
            INDIVIDUAL, "The similarity, 0 (default) to 1, from which a pair counts in fairness_gain.", metavar="X"
        ),
    ] = None
    tau: Annotated[
        float | None, o.option(INDIVIDUAL, "The score gap allowed per unit of distance. Default: 1.", metavar="X")
    ] = None
    worst_pairs: Annotated[
        str | None,
        o.option(INDIVIDUAL, "Write the 100 most similar pairs with the most different scores.", metavar="FILE"),
    ] = None
    features: o.Features = None
    ignore: o.Ignore = None
    categorical: o.Categorical = None
    delta: o.Delta = None
    exact: o.Exact = False
    seed: o.Seed = None


def audit_options(session: Session, *own: str) -> dict[str, Any]:
    given = session.options(*own)
    return given | {
        "score": given["score"] and o.split(given["score"]),
        "min": o.assignments("--min", given["min"], "impact_ratio=0.8"),
        "max": o.assignments("--max", given["max"], "parity_gap=0.1"),
    }


def exit_by_verdict(session: Session, audit: "Audit", *, already_shown: bool) -> None:
    from fairctl.render.verdicts import check_line

    if not already_shown:
        for check in audit.checks:
            if check.verdict != "pass":
                session.console.say("error" if audit.blocked_by(check) else "warning", check_line(check))
    if not audit.passed:
        raise typer.Exit(LIMIT_FAILED)
