"""A transport in SQL."""

import math
from collections.abc import Sequence

from fairctl.repairs.cap import Cap
from fairctl.repairs.grouping import KnownAttribute
from fairctl.repairs.sql import CellCodes, capped_sql, given_score
from fairctl.repairs.transport.schemes import Chain
from fairctl.sql.expressions import held, without_dust
from fairctl.sql.lines import Lines
from fairctl.sql.lookup import looked_up
from fairctl.sql.query import Query


def map_sql(
    query: Query,
    column: str,
    attributes: Sequence[KnownAttribute],
    within: Sequence[KnownAttribute],
    strata: Sequence[Sequence[int]],
    chain: Chain,
    cap: Cap | None,
) -> str:
    score, cells = given_score(query, column, chain.bounds), CellCodes(query, [*attributes, *within])
    dividing, factor = range(len(attributes), len(attributes) + len(within)), None
    if within:
        factors = zip(strata, cap.factors if cap else [1.0] * len(strata), strict=True)
        by_stratum = {cells.code(dividing, levels): own for levels, own in factors}
        factor = looked_up(query, "stratum_factor", cells.sql(dividing), by_stratum)
        query.only_if(f"{factor} IS NOT NULL")

    knots, needed = {}, _needed_stages(chain, attributes, len(strata))
    for depth in needed:
        stage = chain.stages[depth]
        for cell in (cell for cell in stage.cells if len(cell.scores)):
            code = cells.code([*stage.attributes, *dividing], [*cell.levels, *strata[cell.stratum]])
            knots[depth * cells.count + code] = cell.line(chain.bounds)
    lines, nested, reached = Lines(query, knots), chain.scheme == "nested", [score]
    for depth, (stage, kept) in enumerate(zip(chain.stages, chain.epsilons, strict=True)):
        before = moved = reached[-1]
        if depth in needed:
            own_line = cells.sql([*stage.attributes, *dividing], depth * cells.count)
            moved = query.let("moved", f"COALESCE({lines.at(own_line, score if nested else before)}, {before})")
        reached.append(moved if nested else _blend(query, [kept, 1 - kept], [before, moved]))

    fair = _blend(query, chain.shares(len(chain.stages)), reached) if nested else reached[-1]
    if chain.bounds == "probability":
        # Rounding must not lift a probability past 1.
        fair = query.let("fair", held(fair, high="1"))
    if chain.level_up:
        fair = held(fair, low=score) if chain.level_up == "high" else held(fair, high=score)
    return capped_sql(query, cap, score, fair, factor)


def _needed_stages(chain: Chain, attributes: Sequence[KnownAttribute], strata: int) -> list[int]:
    """A nested stage with no share in the result serves only the rows that the next stage has no map for."""
    needed, serves_next = [], False
    for depth, share in reversed(list(enumerate(chain.shares(len(chain.stages))[1:]))):
        if share or serves_next or chain.scheme != "nested":
            needed.append(depth)
            stage = chain.stages[depth]
            combinations = strata * math.prod(len(attributes[place].levels) for place in stage.attributes)
            serves_next = sum(len(cell.scores) > 0 for cell in stage.cells) < combinations
    return sorted(needed) or [0]


def _blend(query: Query, shares: Sequence[float], values: Sequence[str]) -> str:
    parts = [(share, value) for share, value in zip(shares, values, strict=True) if share]
    if len(parts) == 1:
        return parts[0][1]
    return query.let("blend", " + ".join(f"{query.dialect.float(s)} * {without_dust(value)}" for s, value in parts))
