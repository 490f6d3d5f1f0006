"""One HTML page that shows who is treated differently, and what a repair costs."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from fairctl.auditing.audit import run_audit
from fairctl.auditing.views.small import passed_on
from fairctl.base.errors import InputError, require_choice
from fairctl.base.files import PathLike, together, write_whole
from fairctl.base.notes import Note
from fairctl.base.runner import Runner
from fairctl.render.layout import Section
from fairctl.reporting.chapters.provenance import provenance_part
from fairctl.reporting.chapters.statement import statement_parts
from fairctl.reporting.charts import Chart
from fairctl.reporting.contents import Contents, Examined, Part, Record
from fairctl.reporting.figures import draw
from fairctl.reporting.html import page
from fairctl.reporting.outline import table_contents
from fairctl.reporting.settings import ReportSettings
from fairctl.results.display import Displayed
from fairctl.results.findings import Findings
from fairctl.tables.io.source import Data, Source, as_source
from fairctl.tables.table import Table

if TYPE_CHECKING:
    import polars as pl


@dataclass(repr=False)
class Report(Displayed):
    html: str
    findings: Record
    charts: list[Chart]

    @property
    def notes(self) -> Sequence[Note]:
        return self.findings.notes

    @classmethod
    def load(cls, path: PathLike) -> "Report":
        """The report for a saved result."""
        return report(path, ReportSettings())

    def sections(self) -> list[Section]:
        return self.findings.sections()

    def _repr_html_(self) -> str:
        # A frame keeps the page's style from the notebook's.
        return f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:720px;border:0"></iframe>'

    def table(self) -> "pl.DataFrame":
        return self.findings.table()

    def save(self, path: PathLike, *, figures: PathLike | None = None, figure_format: str = "svg") -> None:
        """Write the page and, into the folder `figures`, each figure: all of them, or none."""
        images = {} if figures is None else self._images(figures, figure_format)
        _write_together({path: self.html.encode(), **images}, figures)

    def save_figures(self, folder: PathLike, format: str = "svg") -> None:
        _write_together(self._images(folder, format), folder)

    def _images(self, folder: PathLike, format: str) -> dict[PathLike, bytes]:
        require_choice("--figure-format", format, ("svg", "png"))
        images: dict[PathLike, bytes] = {}
        for position, chart in enumerate(self.charts, 1):
            # Names hold users' column names, which must not steer the path.
            name = re.sub(r"\W+", "-", chart.name)[:60]
            images[Path(folder, f"{position:02}-{name}.{format}")] = draw(chart, format, titled=True)
        return images


def _write_together(files: dict[PathLike, bytes], folder: PathLike | None) -> None:
    with ExitStack() as undo:
        if folder is not None and not os.path.isdir(folder):
            try:
                os.makedirs(folder)
            except OSError as error:
                raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
            undo.callback(os.rmdir, folder)
        with together():
            for path, content in files.items():
                write_whole(path, content)
        undo.pop_all()


def report(data: Any, settings: ReportSettings) -> Report:
    """`data` is a table, an audit, comparison, explanation or search, or the path of any."""
    source: Any = data if isinstance(data, Findings) else as_source(data)
    statement = [] if settings.text is None else statement_parts(settings.text)
    with settings.running() as runner:
        if isinstance(source, Findings) or (isinstance(source, Source) and source.is_json()):
            from fairctl.reporting.records import record_contents

            (record, contents), table = record_contents(source, settings), None
        else:
            record, contents, table = _from_table(source, settings, runner)
        appendix = Part("Appendix", tables=[section for part in contents.parts for section in part.appendix])
        provenance = provenance_part(source, table, record, contents, settings.given)
        contents.parts = [*statement, *contents.parts, appendix, provenance]
        html = page(settings.title, record, contents, runner)
    return Report(html, record, [chart for part in contents.parts for chart in part.charts])


def _from_table(source: Data, settings: ReportSettings, runner: Runner) -> tuple[Record, Contents, Table]:
    run = run_audit(source, settings, runner)
    shown = passed_on(run.findings, show_small=settings.show_small)
    with_policy = cast(ReportSettings, run.inputs.settings)
    contents = table_contents(Examined(shown, run.inputs, run.individual, with_policy, runner))
    run.write_worst_pairs()
    return run.findings, contents, run.inputs.table
