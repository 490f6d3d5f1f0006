"""`to_sql`, for every fitted result that has a query."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairctl.base.errors import require
from fairctl.base.files import PathLike, write_whole
from fairctl.base.version import VERSION
from fairctl.sql.settings import DialectName, QuerySettings

if TYPE_CHECKING:
    from fairctl.sql.query import Query
    from fairctl.tables.conventions import Conventions


@dataclass(frozen=True)
class Export:
    query: str
    knots: str | None
    """CSV text, if the query reads its knots from a table."""


class Exportable:
    FORMAT: ClassVar[str]
    conventions: "Conventions"

    def new_column(self) -> str:
        """The usual name of the result."""
        raise NotImplementedError

    def sql_result(self, query: "Query") -> str:
        """Add this result's working values to the query, and return the expression for its column."""
        raise NotImplementedError

    def exported(self, settings: QuerySettings) -> Export:
        from fairctl.sql.query import Query

        query = Query(settings, self.new_column() if settings.name is None else settings.name, self.conventions)
        text = query.text(self.sql_result(query))
        if query.knots_file is None:
            settings.refuse("is only for a map", "knots")
        heading = (
            f"-- A {self.FORMAT} for {settings.dialect}, written by fairctl {VERSION}.\n"
            "-- The result is NULL for a row at which fairctl would stop with an error, so check for NULLs.\n"
        )
        size, most = len((heading + text).encode()), query.dialect.most_bytes
        cure = "Give --knots FILE, and load that as a table" if query.has_knots else "Fit on fewer columns or groups"
        if most is not None:
            problem = f"The query is {size / 1e6:.1f} MB, and {settings.dialect} takes {most / 1e6:g} MB."
            require(size < most, f"{problem} {cure}.")
        return Export(heading + text, query.knots_file)

    def to_sql(
        self,
        table: str = "scores",
        name: str | None = None,
        *,
        dialect: DialectName = "duckdb",
        keep_case: bool = False,
        knots: PathLike | None = None,
    ) -> str:
        """A query for every column of `table`, and the result as `name`. The keywords are those of `fairctl sql`."""
        given = {"table": table, "name": name, "dialect": dialect, "keep_case": keep_case, "knots": knots}
        export = self.exported(QuerySettings.of(given))
        if knots is not None and export.knots is not None:
            write_whole(knots, export.knots)
        return export.query
