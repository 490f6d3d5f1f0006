"""A fitted adjustment, as saved in a fairctl.adjustment file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pyarrow as pa

from fairctl.base.arrays import Floats
from fairctl.base.document import built
from fairctl.base.errors import counted, require
from fairctl.base.notes import Notes
from fairctl.base.version import VERSION
from fairctl.metrics.record import Metric
from fairctl.models.engine.scorecard import scorecard, write_scorecard
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Curve, Steps
from fairctl.render.layout import Section
from fairctl.repairs.adjust.layout import Kept, Leaning, kept_section, leaning_section
from fairctl.repairs.adjust.link import FAMILIES, shifted
from fairctl.repairs.bounds import ceiling_of, require_within
from fairctl.repairs.choices import Bounds, Constraint
from fairctl.repairs.effects.layout import figure_sections
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.repair import Findings, Repaired, SavedRepair
from fairctl.stats.families import Family
from fairctl.tables.columns.encoding import warn_of_surprises
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table, name_key

if TYPE_CHECKING:
    import polars as pl

    from fairctl.sql.query import Query


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Adjustment(SavedRepair):
    """link(fair score) = slope · link(score) + the points for each feature."""

    FORMAT: ClassVar[str] = "fairctl.adjustment"
    SCHEMA: ClassVar[str] = "fairctl.repairs.adjust.schema"
    METHOD: ClassVar[str] = "adjust"

    attributes: list[Attribute]
    bounds: Bounds
    shapes: Shapes
    coefficients: Floats
    slope: float = 1.0
    """It is other than 1 only after smoothing."""
    constraint: Constraint = "parity"
    within: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    strength: float = 0.0
    rows: int
    seed: int
    fairctl: str = VERSION
    kept: list[Kept] = field(default_factory=list)
    leaning: list[Leaning] = field(default_factory=list)
    held_out: list[Metric] = field(default_factory=list)
    """Figures before and after, from rows that were held back from a fit."""

    def __post_init__(self) -> None:
        require(len(self.coefficients) == self.shapes.size, "the coefficients do not match the features")
        require(all(isinstance(term, Curve | Steps) for term in self.shapes.terms), "a feature has the wrong kind")
        require(self.slope > 0, "the slope must be above 0")
        require(self.cap is None or len(self.cap.factors) == 1, "the cap must have one factor")
        require({own.feature for own in self.leaning} <= {*self.shapes.columns}, "it leans on a feature that it lacks")
        sensitive = {name_key(attribute.column) for attribute in self.attributes}
        require(sensitive.isdisjoint(map(name_key, self.shapes.columns)), "a sensitive column is among the features")

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Self:
        fields = cls.__dataclass_fields__
        plain = {name: built(fields[name].type, value) for name, value in content.items() if name != "shapes"}
        return cls(shapes=Shapes.from_content(content["shapes"]), **plain)

    @property
    def family(self) -> Family:
        return FAMILIES[self.bounds]

    def columns(self) -> list[str]:
        return [self.score, *self.shapes.columns]

    def ceiling(self) -> float | None:
        return ceiling_of(self.bounds)

    def stratified_by(self) -> list[Attribute]:
        return [Attribute.parse(spec) for spec in self.within]

    def uncapped(self, table: Table) -> Repaired:
        scores = numbers(table, self.score)
        require_within(table, self.score, scores, self.bounds)
        columns = self.shapes.read(table)
        surprises: dict[Any, int] = self.shapes.surprises(columns)
        return Repaired(scores, self._shifted(scores, columns), counts=surprises)

    def fair_scores(self, scores: Floats, columns: Columns) -> Floats:
        """For rows that are already read."""
        values = self._shifted(scores, columns)
        return values if self.cap is None else self.cap(scores, values)

    def _shifted(self, scores: Floats, columns: Columns) -> Floats:
        return shifted(self.bounds, scores, self.shapes.linear(columns, self.coefficients), self.slope)

    def remark(self, counts: Mapping[Any, int], notes: Notes) -> None:
        warn_of_surprises([Counter(counts)], notes)

    def findings(self, sample: Sample) -> Findings:
        return Findings(sections=self._own_sections(), held_out=self.held_out)

    def write_files(self, given: Mapping[str, Any]) -> None:
        super().write_files(given)
        if "table" in given:
            write_scorecard(self._points(), given["table"])

    def _points(self) -> pa.Table:
        """The points or factors for each feature. A slope is the points for each unit of the score on its link."""
        table = scorecard(self.shapes, self.coefficients, self.family)
        if self.slope == 1:
            return table
        line = {"feature": self.score, "value": self.family.link_name, "rule": "multiply", "points": self.slope}
        return pa.concat_tables([pa.Table.from_pylist([line], table.schema), table])

    def scorecard(self) -> "pl.DataFrame":
        """The points or factors of each feature's values, as `--table` writes them."""
        import polars as pl

        return pl.DataFrame(self._points())

    def table(self) -> "pl.DataFrame":
        return self.scorecard()

    def sql_result(self, query: "Query") -> str:
        from fairctl.repairs.adjust.sql import adjustment_sql

        return adjustment_sql(query, self.score, self.bounds, self.shapes, self.coefficients, self.slope, self.cap)

    def sections(self) -> list[Section]:
        title = f"An adjustment of {self.score}, fitted on {counted(self.rows, 'row')}"
        held_out = figure_sections(self.held_out, "On rows held back from the fit")
        return [Section(title, lines=["It reads no sensitive column."]), *held_out, *self._own_sections()]

    def _own_sections(self) -> list[Section]:
        kept = [kept_section(self.kept, self.constraint, self.within)] if self.kept else []
        return [*kept, leaning_section(self.leaning, self.shapes, self.coefficients, self.family)]
