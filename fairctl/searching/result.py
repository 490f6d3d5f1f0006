"""A search as users get it."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fairctl.render.layout import Section
from fairctl.render.spreadsheet import rows_csv
from fairctl.render.terminal import WIDTH
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.searching.layout import search_sections
from fairctl.searching.record import SearchFindings

if TYPE_CHECKING:
    import polars as pl


class Search(SearchFindings):
    adjustment: Adjustment | None = None
    """The chosen candidate, ready to save or apply. A record that was read from a file does not hold it."""

    def sections(self) -> list[Section]:
        return search_sections(self)

    def table(self) -> "pl.DataFrame":
        """A line for each figure of each candidate."""
        import polars as pl

        return pl.DataFrame(self._lines(), infer_schema_length=None)

    def render(self, format: str = "table", *, width: int = WIDTH, colour: bool = False) -> str:
        if format != "csv":
            return super().render(format, width=width, colour=colour)
        lines = self._lines()
        return rows_csv(list(lines[0]), (list(line.values()) for line in lines))

    def _lines(self) -> list[dict[str, Any]]:
        parts = {"choosing": self.candidates, "confirming": [self.picked] if self.picked else []}
        return [
            {"part": part, "candidate": candidate.name, "standing": candidate.standing, **asdict(figure)}
            for part, candidates in parts.items()
            for candidate in candidates
            for figure in candidate.figures
        ]
