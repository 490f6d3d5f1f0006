"""A number for each whole-numbered key."""

from collections.abc import Mapping

from fairctl.sql.expressions import case
from fairctl.sql.query import Query

MOST_BRANCHES = 100
"""CASE tries its branches one by one, so past this many a join is quicker."""


def looked_up(query: Query, hint: str, key: str, values: Mapping[int, float]) -> str:
    """The key's value, or NULL if it has none."""
    rows = [(str(known), query.dialect.float(value)) for known, value in values.items()]
    if len(rows) <= MOST_BRANCHES:
        value = case(rows, of=key)
    else:
        table = query.table(f"{hint}_table", query.dialect.values(["code", "amount"], rows))
        value = f"{query.join(table, f'{{row}}.code = {key}')}.amount"
    return query.let(hint, query.dialect.sql("CAST({value} AS DOUBLE PRECISION)", value=value))
