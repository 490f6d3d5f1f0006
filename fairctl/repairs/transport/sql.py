"""A transport in SQL."""

import re
from collections.abc import Sequence

from fairctl.base.errors import require
from fairctl.repairs.bounds import RANGES
from fairctl.repairs.cap import Cap
from fairctl.repairs.choices import Bounds
from fairctl.repairs.grouping import KnownAttribute
from fairctl.repairs.sql import CellCodes, capped_sql, given_score
from fairctl.repairs.transport.polyline import Polyline
from fairctl.repairs.transport.schemes import Chain
from fairctl.repairs.transport.stage import Stage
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

    knots = {}
    for depth, stage in enumerate(chain.stages):
        for cell in (cell for cell in stage.cells if len(cell.scores)):
            code = cells.code([*stage.attributes, *dividing], [*cell.levels, *strata[cell.stratum]])
            line = cell.line(chain.bounds)
            knots[depth * cells.count + code] = line.knots, line.bases[1:]
    lines, nested, reached = Lines(query, knots), chain.scheme == "nested", [score]
    for depth, (stage, kept) in enumerate(zip(chain.stages, chain.epsilons, strict=True)):
        before, own_line = reached[-1], cells.sql([*stage.attributes, *dividing], depth * cells.count)
        moved = query.let("moved", f"COALESCE({lines.at(own_line, score if nested else before)}, {before})")
        reached.append(moved if nested else _blend(query, [kept, 1 - kept], [before, moved]))

    fair = _blend(query, chain.shares(len(chain.stages)), reached) if nested else reached[-1]
    if chain.bounds == "probability":
        # Rounding must not lift a probability past 1.
        fair = query.let("fair", held(fair, high="1"))
    if chain.level_up:
        fair = held(fair, low=score) if chain.level_up == "high" else held(fair, high=score)
    return capped_sql(query, cap, score, fair, factor)


def _blend(query: Query, shares: Sequence[float], values: Sequence[str]) -> str:
    parts = [(share, value) for share, value in zip(shares, values, strict=True) if share]
    if len(parts) == 1:
        return parts[0][1]
    return query.let("blend", " + ".join(f"{query.dialect.float(s)} * {without_dust(value)}" for s, value in parts))


def transport_sql(column: str, attributes: list[KnownAttribute], chain: Chain, table: str, name: str) -> str:
    require(all(table.split(".")) and name, "--table and --as need names.")
    score = f"CAST(t.{_identifier(column)} AS DOUBLE PRECISION)"
    levels = [f"{_level(attribute)} AS fairctl_g{i}" for i, attribute in enumerate(attributes)]
    steps = [f"SELECT t.*, {score} AS fairctl_t0,\n  " + ",\n  ".join(levels) + f"\nFROM {_qualified(table)} t"]
    for depth, (stage, epsilon) in enumerate(zip(chain.stages, chain.epsilons, strict=True), 1):
        before = f"fairctl_t{depth - 1}"
        moved = _stage(stage, "fairctl_t0" if chain.scheme == "nested" else before, before, chain.bounds)
        if chain.scheme == "marginal" and epsilon:
            moved = f"{_number(epsilon)} * {before} + {_number(1 - epsilon)} * {moved}"
        steps.append(f"SELECT s.*, {moved} AS fairctl_t{depth}\nFROM fairctl_step{depth - 1} s")
    last = len(chain.stages)
    shares = chain.shares(last) if chain.scheme == "nested" else [0.0] * last + [1.0]
    blend = " + ".join(f"{_number(share)} * fairctl_t{k}" for k, share in enumerate(shares) if share)
    low, high = RANGES[chain.bounds]
    valid = [f"fairctl_g{i} IS NOT NULL" for i in range(last)]
    valid += [f"fairctl_t0 >= {_number(max(low, -1e100))}", f"fairctl_t0 <= {_number(min(high, 1e100))}"]
    definitions = ",\n".join(f"fairctl_step{depth} AS (\n{step}\n)" for depth, step in enumerate(steps))
    return (
        "-- A fairctl transport. The result is NULL where the score is missing or out of range, or the group\n"
        "-- was not seen at fit: check for NULLs. Columns named fairctl_* are working values.\n"
        f"WITH {definitions}\n"
        f"SELECT s.*, CASE WHEN {' AND '.join(valid)}\n  THEN {blend} END AS {_identifier(name)}\n"
        f"FROM fairctl_step{last} s\n"
    )


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _qualified(name: str) -> str:
    return ".".join(map(_identifier, name.split(".")))


def _literal(text: str) -> str:
    # Some engines read a backslash as an escape, so none may stand inside quotes.
    return " || CHR(92) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\\"))


def _number(value: float) -> str:
    """With an exponent, so that engines read a float and not a decimal."""
    text = repr(float(value))
    text += "" if "e" in text else "e0"
    return f"({text})" if text.startswith("-") else text


def _level(attribute: KnownAttribute) -> str:
    column = f"t.{_identifier(attribute.column)}"
    if attribute.cuts:
        value = f"CAST({column} AS DOUBLE PRECISION)"
        tests = [f"{column} IS NULL", *(f"{value} < {_number(cut)}" for cut in attribute.cuts), f"{value} <= 1e100"]
        places = {name: str(place) for place, name in enumerate(attribute.levels)}
        cases = zip(tests, ["", *attribute.band_names()], strict=True)
        branches = " ".join(f"WHEN {test} THEN {places.get(name, 'NULL')}" for test, name in cases)
        # What is left is NaN, which counts as missing.
        return f"CASE {branches} ELSE {places.get('', 'NULL')} END"
    branches = " ".join(
        f"WHEN LOWER({_literal(spelling)}) THEN {place}"
        for place, name in enumerate(attribute.levels)
        for spelling in ([name, f"{name}.0"] if re.fullmatch(r"-?\d+", name) else [name])
    )
    return f"CASE LOWER(TRIM(COALESCE(CAST({column} AS VARCHAR), ''))) {branches} END"


def _stage(stage: Stage, score: str, otherwise: str, bounds: Bounds) -> str:
    branches = [
        "  WHEN "
        + " AND ".join(f"fairctl_g{a} = {level}" for a, level in zip(stage.attributes, cell.levels, strict=True))
        + f" THEN {_tree(cell.line(bounds), score, 0, len(cell.line(bounds).knots))}\n"
        for cell in stage.cells
        if len(cell.scores)
    ]
    return f"CASE\n{''.join(branches)}  ELSE {otherwise} END"


def _tree(line: Polyline, score: str, first: int, last: int) -> str:
    """The line's segments from `first` to `last`, found by halving."""
    if first == last:
        base, slope, start = (_number(part[first]) for part in (line.bases, line.slopes, line.starts))
        return f"{base} + {slope} * ({score} - {start})"
    middle = (first + last) // 2
    below, above = _tree(line, score, first, middle), _tree(line, score, middle + 1, last)
    return f"CASE WHEN {score} < {_number(line.knots[middle])} THEN {below}\nELSE {above} END"
