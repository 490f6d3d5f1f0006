"""What a page holds, and what its chapters are written from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.result import Audit
from fairctl.base.notes import Note
from fairctl.base.runner import Runner
from fairctl.render.layout import Section
from fairctl.reporting.charts import Part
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
class Contents:
    parts: list[Part]
    subtitle: str = ""
    """It follows the input's name and rows."""
    in_sample: str = "whether these rows also trained the model is not recorded"
    """The provenance's last word on what was measured in-sample."""
    audit: Audit | None = None
    """Whose findings and verdicts open the page."""
