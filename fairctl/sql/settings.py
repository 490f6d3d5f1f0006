"""The options of a SQL export."""

from typing import Annotated, Literal, TypeAlias

from fairctl.base.files import PathLike
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings
from fairctl.results.settings import NewName

DialectName: TypeAlias = Literal["duckdb", "postgres", "sqlite", "spark", "mysql", "bigquery", "snowflake", "sqlserver"]

DATABASE = "The database"


class QuerySettings(Settings):
    dialect: Annotated[
        DialectName,
        Option(DATABASE, "duckdb, postgres, sqlite, spark, mysql, bigquery, snowflake or sqlserver.", "NAME"),
    ] = "duckdb"
    table: Annotated[str, Option(DATABASE, "The table or view to read, as in schema.table.", "NAME")] = "scores"
    keep_case: Annotated[
        bool, Option(DATABASE, "The names were created in quotes, so their capitals count in postgres and snowflake.")
    ] = False
    name: NewName = None
    knots: Annotated[
        PathLike | None,
        Option(
            OUTPUT,
            "Write a map's knots to this CSV file, to be loaded as a table of the same name. The query is then short.",
            "FILE",
            path="output",
        ),
    ] = None
