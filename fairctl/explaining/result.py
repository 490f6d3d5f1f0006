"""An explanation as users get it."""

from dataclasses import fields
from typing import TYPE_CHECKING

from fairctl.explaining.findings import ExplanationFindings, Subgroup
from fairctl.explaining.layout import explanation_sections
from fairctl.render.layout import Section
from fairctl.render.terminal import WIDTH

if TYPE_CHECKING:
    import polars as pl


class Explanation(ExplanationFindings):
    def sections(self, *, detail: bool = False) -> list[Section]:
        return explanation_sections(self, detail=detail)

    def subgroup_table(self) -> "pl.DataFrame":
        import polars as pl

        kinds = {int: pl.Int64, int | None: pl.Int64, float: pl.Float64}
        schema = {column.name: kinds.get(column.type, pl.String) for column in fields(Subgroup)}  # type: ignore[arg-type]
        return pl.DataFrame([vars(subgroup) for subgroup in self.subgroups], schema=schema)

    def render(self, format: str = "table", *, detail: bool = False, width: int = WIDTH, colour: bool = False) -> str:
        notes = [Section("Notes", lines=[note.text for note in self.notes])]
        after = notes if self.notes and format == "markdown" else []
        return self._drawn(format, lambda: self.sections(detail=detail) + after, width, colour)
