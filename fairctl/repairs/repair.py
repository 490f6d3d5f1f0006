"""What every repair is: a rule from some of a row's columns to its fair score or decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.document import Document
from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.metrics.outcome import End
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.repairs.cap import Cap
from fairctl.repairs.effects.sample import Sample
from fairctl.results.display import Displayed
from fairctl.sql.export import Exportable
from fairctl.tables.appending import AnyFrame, apply_to_frame
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.conventions import Conventions
from fairctl.tables.table import Table


@dataclass
class Repaired:
    """One batch of rows, repaired."""

    scores: Floats
    """As they were read."""
    values: np.ndarray
    """Fair scores, or decisions."""
    strata: Ints | None = None
    """Each row's stratum, if the cap keeps each one's total apart."""
    counts: dict[str, int] = field(default_factory=dict)
    """Rows that call for a remark, by kind."""
    uncapped: Floats | None = None
    """Under a cap, what the values would have been without it."""


@dataclass
class Findings:
    """What one kind of repair adds to the summary that all share."""

    metrics: list[Metric] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    same_score_gap: float | None = None
    """How far apart it can put two people who had the same score."""
    held_out: list[Metric] = field(default_factory=list)
    """Figures from rows that the fit held back. They stand in for those of the rows that it was fitted on."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Repair:
    METHOD: ClassVar[str]
    DECIDES: ClassVar[bool] = False
    """Whether it gives 0/1 decisions in place of scores."""
    READS_GROUPS: ClassVar[bool] = False
    """Whether it needs each person's sensitive attributes when it is applied."""

    score: str
    attributes: Sequence[Attribute]
    """Those that it was fitted for."""
    cap: Cap | None = None
    favourable: End | None = None
    conventions: Conventions = field(default_factory=Conventions)

    def columns(self) -> list[str]:
        """All that it reads, the score first."""
        raise NotImplementedError

    def uncapped(self, table: Table) -> Repaired:
        raise NotImplementedError

    def repaired(self, table: Table) -> Repaired:
        rows = self.uncapped(table.read_as(self.conventions))
        if self.cap is None:
            return rows
        return replace(rows, values=self.cap(rows.scores, rows.values, rows.strata), uncapped=rows.values)

    def capped(self, scores: Floats, values: Floats, strata: Ints | None) -> Floats:
        return values if self.cap is None else self.cap(scores, values, strata)

    @property
    def stage_columns(self) -> list[str]:
        """For a repair that takes one attribute after another, the one that each stage adds."""
        return []

    def stages(self, table: Table) -> dict[str, Floats]:
        """The scores after each stage but the last, by its attribute, and before any cap."""
        return {}

    def ceiling(self) -> float | None:
        """1 if the scores are probabilities."""
        return None

    def cut_off_before(self) -> float | None:
        """For a repair that decides, the one threshold whose decisions its own are compared with."""
        return None

    def stratified_by(self) -> Sequence[Attribute]:
        """The columns of --within."""
        return ()

    def with_options(self, given: Mapping[str, Any]) -> Self:
        """The same repair, under those options that need no new fit."""
        favourable = self.favourable or given.get("favourable")
        require(
            given.get("favourable", favourable) == favourable,
            f"This repair was fitted with --favourable {favourable}. Leave the option out, or fit again.",
        )
        return replace(self, score=given.get("score", self.score), favourable=favourable)

    def remark(self, counts: Mapping[str, int], notes: Notes) -> None:
        """Say what the user should know of the rows that went through, from their summed `counts`."""

    def findings(self, sample: Sample) -> Findings:
        return Findings()

    def new_column(self) -> str:
        return "fair_decision" if self.DECIDES else "fair_score"


class SavedRepair(Repair, Document, Displayed, Exportable):
    """A repair that can be kept in a file, and applied to rows that it has never seen."""

    rows: int
    """How many it was fitted on."""

    def write_files(self, given: Mapping[str, Any]) -> None:
        """Write what the options of `mitigate` ask for, beside the rows."""
        if "save" in given:
            self.save(given["save"])

    def apply(self, frame: AnyFrame, name: str | None = None) -> AnyFrame:
        """A polars, pandas or pyarrow batch, with its fair scores or decisions added."""
        empty = {self.new_column() if name is None else name: np.empty(0, np.int8 if self.DECIDES else float)}
        return apply_to_frame(frame, empty, lambda table: [self.repaired(table).values])
