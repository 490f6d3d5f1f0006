"""Thresholds in SQL."""

from collections.abc import Mapping, Sequence

from fairctl.base.errors import require
from fairctl.repairs.choices import Bounds
from fairctl.repairs.grouping import KnownAttribute
from fairctl.repairs.sql import CellCodes, given_score
from fairctl.repairs.thresholds.rules import Rule
from fairctl.sql.expressions import case
from fairctl.sql.lookup import looked_up
from fairctl.sql.query import Query


def thresholds_sql(
    query: Query,
    column: str,
    bounds: Bounds,
    attributes: Sequence[KnownAttribute],
    rules: Mapping[tuple[int, ...], Rule],
) -> str:
    require(
        all(len(rule.shares) == 1 for rule in rules.values()),
        "These thresholds hold a lottery, whose hash has no portable form in SQL. Fit them again without --id.",
    )
    score, cells, every = given_score(query, column, bounds), CellCodes(query, attributes), range(len(attributes))
    thresholds = {cells.code(every, levels): rule.thresholds[0] for levels, rule in rules.items()}
    threshold = looked_up(query, "threshold", cells.sql(every), thresholds)
    query.only_if(f"{threshold} IS NOT NULL")
    return case([(f"{score} >= {threshold}", "1")], "0")
