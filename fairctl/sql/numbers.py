"""A column as numbers, as the commands read it."""

from collections.abc import Sequence

from fairctl.base.limits import LARGEST_NUMBER
from fairctl.sql.expressions import case
from fairctl.sql.levels import as_words
from fairctl.sql.query import Query
from fairctl.tables.columns.numbers import MISSING, TRUTH
from fairctl.tables.columns.unknown import unknown_codes, unknown_key
from fairctl.tables.table import name_key


def number(query: Query, name: str, *, allow_missing: bool = False, unknown: Sequence[str] = ()) -> str:
    """A double, or NULL if it is missing or `unknown`. A value that the commands would refuse voids the result."""
    dialect, column = query.dialect, query.column(name)
    word = f"LOWER(TRIM({dialect.as_text(column)}))"
    parsed = query.let(f"{name}_read", _parsed(query, name))
    codes = ", ".join(dialect.float(code) for code in unknown_codes(unknown) if abs(code) <= LARGEST_NUMBER)
    is_code = [f"{parsed} IN ({codes})"] if codes else []
    # NaN and infinity fail the test of size in every engine.
    branches = [*((test, "NULL") for test in is_code), (f"ABS({parsed}) <= {LARGEST_NUMBER:g}", parsed)]
    for truth in (True, False):
        words = [word for word, meaning in TRUTH.items() if meaning is truth and word.isalpha()]
        branches.append((dialect.among(word, words), f"{truth:d}"))
    value = query.let(name, case(branches))
    readable = [f"{value} IS NOT NULL"]
    if allow_missing:
        readable += [f"{column} IS NULL", dialect.among(word, MISSING), *is_code]
        readable += [dialect.among(as_words(dialect, word), [*map(unknown_key, unknown)])] if unknown else []
    query.only_if(f"({' OR '.join(readable)})")
    return value


def _parsed(query: Query, name: str) -> str:
    dialect, column, conventions = query.dialect, query.column(name), query.conventions
    parsed = dialect.as_number(column)
    if dialect.type_name and (conventions.decimals or {}).get(name_key(name)) == ",":
        # As text, 1.234 meant a thousand and more at fit.
        is_text = dialect.has_type(column, "text", "varchar", "character varying", "character", "string")
        parsed = case([(f"{is_text} AND {dialect.as_text(column)} LIKE '%.___'", "NULL")], parsed)
    if conventions.float32_as_stored:
        widened = dialect.sql("CAST({column} AS DOUBLE PRECISION)", column=column)
        parsed = case([(f"{parsed} IS NOT NULL", widened)])
    return parsed
