"""How each engine differs. sqlglot spells names, text, types and functions; what it cannot know is listed here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import sqlglot
from sqlglot import exp

from fairctl.base.errors import quoted, require

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace() and code != ord(" ")]
_WIDE_SPACES = "|".join(space for space in SPACES if not space.isascii())
_NUMBER = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{{1,3}})? *$'"
_SPACE_RUN = r"[\s\p{{Z}}\x0b\x1c-\x1f\x85]+"
# A backslash is an escape under some settings. Spark, dbt and sqlcmd fill in ${x}, {{x}} and $(x), even in quotes.
_ACTIVE = re.compile(r"([\x00-\x1f\\{]|\$(?=\())")


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """In the templates, {column} is a column of any type, and {text} is that column as text."""

    sqlglot: str
    number: str
    """A double, or NULL for what is not a number. A single-precision 0.7 goes through text, and stays 0.7."""
    text: str | None = None
    """Text that compares byte by byte, where a plain cast does not give that."""
    type_name: str | None = None
    one_space: str | None = None
    """Each run of white space as one space, where there are regular expressions."""
    is_plain: str | None = None
    """Where there are none, a quick test for printable ASCII with single spaces."""
    unicode_prefix: str = ""
    character: str = "CHR({code})"
    float_literal: str = "{}"
    float_format: str = ""
    rows: str = "SELECT * FROM (VALUES\n{rows}\n) AS v ({names})"
    row: str = "({})"
    lateral: str | None = None
    """Joins working values to each row, which keeps them out of the result."""
    exclude: str | None = None
    """Leaves columns out of a star."""
    fence: str = ""
    """Stops the planner from copying a step's expressions into every place that uses them."""
    keeps_order: bool = False
    """Whether users may count on the table's order, which a join would lose."""
    plain_name: str | None = None
    """Where case counts: the names that need no quotes, and are then folded to one case."""
    most_bytes: int | None = None

    def sql(self, template: str, **parts: str) -> str:
        """Standard SQL in this dialect, with each {part} put in as it is."""
        return _translated(template, self.sqlglot, *parts).format(**parts)

    def identifier(self, name: str, *, keep_case: bool) -> str:
        """Always in quotes, and unless `keep_case`, in the case that the engine gives to a name made without them."""
        require(
            name and not re.search(r"[\x00-\x1f]|\$[{(]|\{[{%#]", name),
            f"{quoted(name)} cannot be a name in SQL. Rename it.",
        )
        identifier = exp.to_identifier(name, quoted=False)
        if not keep_case and self.plain_name and re.fullmatch(self.plain_name, name):
            identifier = sqlglot.Dialect.get_or_raise(self.sqlglot).normalize_identifier(identifier)
        return exp.to_identifier(identifier.name, quoted=True).sql(self.sqlglot)

    def literal(self, text: str) -> str:
        require("\0" not in text, f"{quoted(text)} holds a NUL character, which SQL text cannot.")
        pieces = [self._piece(piece) for piece in _ACTIVE.split(text) if piece] or ["''"]
        joined = pieces[0]
        for piece in pieces[1:]:
            joined = self.sql("{left} || {right}", left=joined, right=piece)
        return joined

    def _piece(self, text: str) -> str:
        if _ACTIVE.fullmatch(text) or text == "$":
            return self.character.format(code=ord(text))
        return ("" if text.isascii() else self.unicode_prefix) + exp.Literal.string(text).sql(self.sqlglot)

    def float(self, value: float) -> str:
        """With an exponent, so that engines read a double and not a decimal. Put a space before it: -- is a comment."""
        digits = format(float(value), self.float_format)
        return self.float_literal.format(digits if "e" in digits else f"{digits}e0")

    def as_text(self, column: str) -> str:
        return self.text.format(column=column) if self.text else self.sql("CAST({column} AS TEXT)", column=column)

    def as_number(self, column: str) -> str:
        return self.number.format(column=column, text=self.as_text(column))

    def has_type(self, column: str, *names: str) -> str:
        """Whether the column has one of these types. An engine that cannot tell gives it the benefit of the doubt."""
        if self.type_name is None:
            return "1 = 1"
        return self.among(self.type_name.format(column=column), names)

    def among(self, text: str, choices: Sequence[str]) -> str:
        return f"{text} IN ({', '.join(map(self.literal, choices))})"

    def values(self, names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """A SELECT of constant rows. The first column is a whole number, and the others are doubles."""
        fields = ", ".join(f"{name} {'FLOAT64' if place else 'INT64'}" for place, name in enumerate(names))
        return self.rows.format(
            rows=",\n".join(self.row.format(",".join(row)) for row in rows),
            names=", ".join(names),
            fields=fields,
            numbered=", ".join(f"column{place} AS {name}" for place, name in enumerate(names, 1)),
            indexed=", ".join(f"v[{place}] AS {name}" for place, name in enumerate(names)),
        )


@cache
def _translated(template: str, dialect: str, *parts: str) -> str:
    marked = template.format(**{part: f"__{part}__" for part in parts})
    return re.sub(r"__([a-z_]+?)__", r"{\1}", sqlglot.transpile(marked, read="postgres", write=dialect)[0])


DIALECTS = {
    "duckdb": Dialect(
        sqlglot="duckdb",
        number="CASE WHEN TYPEOF({column}) IN ('DOUBLE', 'BIGINT', 'INTEGER') THEN TRY_CAST({column} AS DOUBLE) "
        "ELSE TRY_CAST({text} AS DOUBLE) END",
        type_name="LOWER(TYPEOF({column}))",
        one_space=f"REGEXP_REPLACE({{text}}, '{_SPACE_RUN}', ' ', 'g')",
        exclude="EXCLUDE",
        keeps_order=True,
    ),
    "postgres": Dialect(
        sqlglot="postgres",
        number="CASE WHEN PG_TYPEOF({column}) IN ('float8', 'float4', 'int8', 'int4', 'int2', 'numeric') "
        f"OR {{text}} ~ {_NUMBER} THEN CAST({{text}} AS DOUBLE PRECISION) END",
        type_name="CAST(PG_TYPEOF({column}) AS TEXT)",
        # Alternatives, since a class would match single bytes where the database's text is not UTF-8.
        one_space=f"REGEXP_REPLACE({{text}}, E'([ \\t-\\r\\x1c-\\x1f]|{_WIDE_SPACES})+', ' ', 'g')",
        lateral="CROSS JOIN LATERAL",
        fence="OFFSET 0",
        plain_name=r"[^\W\d][\w$]*",
    ),
    "sqlite": Dialect(
        sqlglot="sqlite",
        # The comparison turns text into a number only if all of it is one.
        number="CASE WHEN CAST({column} AS REAL) = {column} OR TYPEOF({column}) = 'integer' "
        "THEN CAST({column} AS REAL) END",
        type_name="REPLACE(TYPEOF({column}), 'integer', 'boolean')",
        is_plain="{text} NOT GLOB '*[^ -~]*' AND INSTR({text}, '  ') = 0",
        character="CHAR({code})",
        # SQLite can misread the last bit of a shorter form.
        float_format=".17g",
        rows="SELECT {numbered} FROM (VALUES\n{rows}\n)",
        fence="LIMIT -1 OFFSET 0",
    ),
    "spark": Dialect(
        sqlglot="spark",
        number="TRY_CAST({text} AS DOUBLE)",
        type_name="TYPEOF({column})",
        # Spark takes many seconds to plan a long list of VALUES.
        rows="SELECT {indexed} FROM (SELECT EXPLODE(FROM_JSON('[\n{rows}\n]', 'ARRAY<ARRAY<DOUBLE>>')) AS v)",
        row="[{}]",
        one_space=f"REGEXP_REPLACE({{text}}, r'{_SPACE_RUN}', ' ')",
    ),
    "mysql": Dialect(
        sqlglot="mysql",
        number=f"CASE WHEN {{text}} REGEXP {_NUMBER} THEN CAST({{text}} AS DOUBLE) END",
        text="CAST({column} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
        one_space="REGEXP_REPLACE({text}, CONCAT('[[:space:]', CHAR(28, 45, 31 USING utf8mb4), ']+'), ' ')",
        unicode_prefix="_utf8mb4",
        character="CHAR({code} USING utf8mb4)",
        row="ROW({})",
        fence="LIMIT 18446744073709551615",
    ),
    "bigquery": Dialect(
        sqlglot="bigquery",
        number="SAFE_CAST({text} AS FLOAT64)",
        one_space=f"REGEXP_REPLACE({{text}}, r'{_SPACE_RUN}', ' ')",
        rows="SELECT * FROM UNNEST(ARRAY<STRUCT<{fields}>>[\n{rows}\n])",
        exclude="EXCEPT",
        most_bytes=1_000_000,
    ),
    "snowflake": Dialect(
        sqlglot="snowflake",
        number="COALESCE(AS_DOUBLE(TO_VARIANT({column})), TRY_TO_DOUBLE({text}))",
        # Even with an exponent, a literal is a decimal here.
        float_literal="{}::FLOAT",
        plain_name=r"[A-Za-z_][A-Za-z0-9_$]*",
        exclude="EXCLUDE",
        most_bytes=1_000_000,
    ),
    "sqlserver": Dialect(
        sqlglot="tsql",
        number="CASE WHEN {text} LIKE '%[0-9]%' THEN TRY_CAST({column} AS FLOAT) END",
        text="CAST({column} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
        unicode_prefix="N",
        character="NCHAR({code})",
        lateral="CROSS APPLY",
    ),
}
