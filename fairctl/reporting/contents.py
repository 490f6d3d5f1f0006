"""What a page holds, and what its chapters are written from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.result import Audit
from fairctl.base.notes import Note
from fairctl.base.runner import Runner
from fairctl.render.layout import Section
from fairctl.reporting.charts import Chart
from fairctl.reporting.settings import ReportSettings

if TYPE_CHECKING:
    import polars as pl

    from fairctl.auditing.individual import IndividualAudit


class Record(Protocol):
    """A result that a page can be made from."""

    @property
    def input(self) -> str: ...
    @property
    def rows(self) -> int: ...
    @property
    def seed(self) -> int: ...
    @property
    def fairctl(self) -> str: ...
    @property
    def notes(self) -> Sequence[Note]: ...
    def sections(self) -> list[Section]: ...
    def table(self) -> "pl.DataFrame": ...


@dataclass
class Examined:
    """A table and its audit: all that a chapter which needs the rows is given."""

    audit: Audit
    """As it may be shown, without the figures of small groups."""
    inputs: AuditInputs
    individual: "IndividualAudit | None"
    settings: ReportSettings
    runner: Runner


@dataclass
class Part:
    """A chapter of the report."""

    title: str
    intro: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[Section] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """One line for each thing that the input cannot support, on what would add it."""
    sentences: list[str] = field(default_factory=list)
    """What the chapter adds to the first screen."""
    sampled: list[str] = field(default_factory=list)
    """For the provenance: what was measured on a sample, as in "the repair study, on 200,000 rows"."""
    in_sample: list[str] = field(default_factory=list)
    """For the provenance: what was measured on the rows that it was fitted on."""
    appendix: list[Section] = field(default_factory=list)
    """Tables for look-up, which stand together near the end of the page."""
    paragraphs: list[list[str]] = field(default_factory=list)
    """The lines of each paragraph of the user's own text."""

    @property
    def is_shown(self) -> bool:
        return bool(self.charts or self.paragraphs or any(table.rows or table.lines for table in self.tables))


@dataclass
class Contents:
    parts: list[Part]
    subtitle: str = ""
    """It follows the input's name and rows."""
    in_sample: str = "whether these rows also trained the model is not recorded"
    """The provenance's last word on what was measured in-sample."""
    audit: Audit | None = None
    """Whose findings and verdicts open the page."""
