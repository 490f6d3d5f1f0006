"""Many piecewise-linear functions as a table of knots, which rows find by two joins.

A tree of CASE over thousands of knots is too deep for some engines, and PostgreSQL spends minutes compiling it.
An engine can hash only the equal part of a join, so a row first finds its block of segments, then its segment.
"""

import hashlib
from collections.abc import Mapping

from fairctl.base.arrays import Floats
from fairctl.sql.expressions import case, without_dust
from fairctl.sql.query import Query

BLOCK = 40


class Lines:
    """Functions by number, each given as its knots and their heights. They go on at slope 1 past their ends."""

    def __init__(self, query: Query, lines: Mapping[int, tuple[Floats, Floats]]) -> None:
        self._query = query
        query.has_knots = True
        rows = [(line, x, y) for line, (xs, ys) in lines.items() for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        loaded = query.knots_table()
        knots = self._loaded(loaded, rows) if loaded else self._written_out(rows)
        along = "OVER (PARTITION BY line ORDER BY x)"
        block = query.dialect.sql("{place} - {place} % {size}", place=f"ROW_NUMBER() {along}", size=str(BLOCK))
        self._segments = query.table(
            "segments",
            f"SELECT line, x, y, LEAD(x) {along} AS next_x, LEAD(y) {along} AS next_y,\n"
            f"  CASE WHEN LAG(x) {along} IS NULL THEN -1e300 ELSE x END AS low,\n"
            f"  COALESCE(LEAD(x) {along}, 1e300) AS high,\n"
            f"  {block} AS block\nFROM {knots}",
        )
        self._blocks = query.table(
            "blocks",
            f"SELECT line, block, MIN(low) AS low, MAX(high) AS high\nFROM {self._segments} GROUP BY line, block",
        )

    def at(self, line: str, x: str) -> str:
        """The height of a line at x, or NULL if there is no such line."""
        query, holds = self._query, f"{{row}}.line = {line} AND {{row}}.low <= {x} AND {x} < {{row}}.high"
        block = query.let("block", f"{query.join(self._blocks, holds)}.block")
        row = query.join(self._segments, f"{holds} AND {{row}}.block = {block}")
        rise = without_dust(f"{row}.next_y - {row}.y")
        share = without_dust(f"({x} - {row}.x) / ({row}.next_x - {row}.x)")
        outside = f"{x} < {row}.x OR {row}.next_x IS NULL"
        return query.let("mapped", f"{row}.y + " + case([(outside, f"{x} - {row}.x")], f"{rise} * {share}"))

    def _written_out(self, rows: list[tuple[int, float, float]]) -> str:
        dialect = self._query.dialect
        literals = [(str(line), dialect.float(x), dialect.float(y)) for line, x, y in rows]
        constants = self._query.table("constants", dialect.values(["line", "x", "y"], literals))
        return self._query.table("knots", f"SELECT {self._typed()} FROM {constants}")

    def _loaded(self, table: str, rows: list[tuple[int, float, float]]) -> str:
        """The knots carry a mark of their own, so that those of another map, or too few, give NULL."""
        query = self._query
        mark = "map_" + hashlib.sha256(repr(rows).encode()).hexdigest()[:12]
        query.knots_file = "map_id,line,x,y\n" + "".join(f"{mark},{line},{x!r},{y!r}\n" for line, x, y in rows)
        knots = query.table("knots", f"SELECT DISTINCT {self._typed()} FROM {table} WHERE map_id = '{mark}'")
        query.only_if(f"(SELECT COUNT(*) FROM {knots}) = {len(rows)}")
        return knots

    def _typed(self) -> str:
        kinds = {"line": "BIGINT", "x": "DOUBLE PRECISION", "y": "DOUBLE PRECISION"}
        return ", ".join(
            f"{self._query.dialect.sql(f'CAST({name} AS {kind})')} AS {name}" for name, kind in kinds.items()
        )
