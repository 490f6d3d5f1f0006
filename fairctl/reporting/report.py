"""One HTML page that shows who is treated differently, and what a repair costs."""

import hashlib
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairctl.auditing.audit import audited, individual_part
from fairctl.auditing.gate import Gate
from fairctl.auditing.inputs import read_inputs
from fairctl.auditing.policy import with_policy
from fairctl.auditing.result import Audit
from fairctl.auditing.views.sentences import audit_sentences
from fairctl.auditing.views.tables import heading
from fairctl.base import limits
from fairctl.base.document import parse_one_of
from fairctl.base.errors import InputError, counted, require_choice
from fairctl.base.files import PathLike, write_whole
from fairctl.base.notes import Note
from fairctl.base.version import VERSION
from fairctl.comparing.layout import comparison_sentences
from fairctl.comparing.result import Comparison
from fairctl.render.layout import Section
from fairctl.reporting.chapters import findings as findings_parts
from fairctl.reporting.chapters.curves import gap_charts, group_charts
from fairctl.reporting.chapters.model import model_part
from fairctl.reporting.chapters.repair import STUDY_ROWS, study_repair
from fairctl.reporting.charts import Chart, Part
from fairctl.reporting.figures import draw
from fairctl.reporting.html import page
from fairctl.reporting.settings import ReportSettings
from fairctl.results.display import Displayed
from fairctl.tables.io.source import Data, Source, as_source
from fairctl.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

_NOT_IN_COMMAND = ("threads", "progress", "worst_pairs")


@dataclass(repr=False)
class Report(Displayed):
    html: str
    findings: Audit | Comparison
    charts: list[Chart]

    @property
    def notes(self) -> list[Note]:
        return self.findings.notes

    @classmethod
    def load(cls, path: PathLike) -> "Report":
        """The report for a saved audit or comparison."""
        return report(path, ReportSettings())

    def sections(self) -> list[Section]:
        return self.findings.sections()

    def _repr_html_(self) -> str:
        # A frame keeps the page's style from the notebook's.
        return f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:720px;border:0"></iframe>'

    def table(self) -> "pl.DataFrame":
        return self.findings.table()

    def save(self, path: PathLike) -> None:
        write_whole(path, self.html)

    def save_figures(self, folder: PathLike, format: str = "svg") -> None:
        require_choice("--figure-format", format, ("svg", "png"))
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
        for position, chart in enumerate(self.charts, 1):
            # Names hold users' column names, which must not steer the path.
            name = re.sub(r"\W+", "-", chart.name)[:60]
            write_whole(Path(folder, f"{position:02}-{name}.{format}"), draw(chart, format, titled=True))


def report(data: Data | Audit | Comparison, settings: ReportSettings) -> Report:
    with settings.running() as runner:
        source: Any = data if isinstance(data, Audit | Comparison) else as_source(data)
        findings = _saved_findings(source)
        provenance = {"Command": _command(source, settings.given)}
        in_sample = "whether these rows also trained the model is not recorded"
        sampled = []
        if findings is None:
            settings = with_policy(settings)
            gate, inputs = Gate(settings), read_inputs(source, settings)
            individual = individual_part(inputs, runner)
            findings = audited(inputs, individual, gate, runner)
            if individual:
                individual.write_worst_pairs()
            repair, study = study_repair(inputs, findings, settings.epsilon, runner)
            by_attribute = {name: group_charts(inputs, findings, name) for name in inputs.groups}
            similar = findings_parts.individual_part(findings)
            similar.charts[:0] = gap_charts(inputs, individual) if individual else []
            parts = [*_group_parts(findings, by_attribute), repair, similar, model_part(inputs.model)]
            sentences = audit_sentences(findings) + ([study.sentence()] if study else [])
            provenance["Input SHA-256"] = source.sha256() if isinstance(source, Source) else _frame_hash(inputs.table)
            sampled += [f"the repair study, on {STUDY_ROWS:,} rows"] if study and study.sampled else []
            in_sample = "; ".join(
                [*["the repair study"] * bool(study), *["the model's training figures"] * bool(inputs.model), in_sample]
            )
        else:
            needing_rows = [name for name in settings.given if name not in ("title", "threads", "progress")]
            settings.refuse("needs the rows, and this is a saved result", *needing_rows)
            if isinstance(findings, Audit):
                missing = Part(
                    "", left_out=["Curves, and the cost of a repair, need the table in place of a saved audit."]
                )
                parts = [*_group_parts(findings, {}), missing, findings_parts.individual_part(findings)]
                sentences = audit_sentences(findings)
            else:
                parts, sentences = [findings_parts.comparison_part(findings)], comparison_sentences(findings)
                in_sample = "nothing: every figure is from held-back rows"
            provenance |= {"Input SHA-256": source.sha256()} if isinstance(source, Source) else {}
        provenance |= {
            "Rows": f"{findings.rows:,}, from {findings.input}",
            "Version": f"fairctl {VERSION}"
            + (f"; measured by {findings.fairctl}" if findings.fairctl != VERSION else ""),
            "Seed": str(findings.seed),
            "Sampled": ", ".join([*dict.fromkeys(m.metric for m in findings.metrics if m.sampled), *sampled])
            or "nothing",
            "In-sample": in_sample,
        }
        parts.append(
            Part(
                "Provenance", tables=[Section("", ["", ""], [list(entry) for entry in provenance.items()], prose=True)]
            )
        )
        subtitle = f"{os.path.basename(findings.input) or findings.input}, {counted(findings.rows, 'row')}."
        subtitle += f" {heading(findings).lines[0]}" if isinstance(findings, Audit) else ""
        html = page(settings.title, subtitle, sentences, findings, parts, runner)
        return Report(html, findings, [chart for part in parts for chart in part.charts])


def _group_parts(audit: Audit, more_charts: Mapping[str, list[Chart]]) -> list[Part]:
    parts = [findings_parts.performance_part(audit)]
    for attribute in audit.attributes:
        parts.append(findings_parts.attribute_part(audit, attribute))
        parts[-1].charts += more_charts.get(attribute, [])
    return [*parts, findings_parts.intersection_part(audit)]


def _saved_findings(source: object) -> Audit | Comparison | None:
    if not isinstance(source, Source):
        return source if isinstance(source, Audit | Comparison) else None
    if source.is_json():
        with source.open() as file:
            return parse_one_of(file.read(limits.FITTED_FILE_BYTES), source.name, Audit, Comparison)
    return None


def _command(source: object, given: Mapping[str, Any]) -> str:
    """The command that makes this page. Options that change nothing in it are left out, so the bytes repeat."""

    def written(value: object) -> str:
        if isinstance(value, Mapping):
            return ",".join(f"{key}={item}" for key, item in value.items())
        if isinstance(value, list | tuple):
            return ",".join(value)
        return str(value) if isinstance(value, str | int | float | os.PathLike) else f"<{type(value).__name__}>"

    words = ["fairctl", "report", written(source.path if isinstance(source, Source) else source)]
    reading = (
        {name: getattr(source, name) for name in ("delimiter", "encoding", "decimal")}
        if isinstance(source, Source)
        else {}
    )
    for name, value in sorted({**given, **reading}.items()):
        if value is not None and value is not False and name not in _NOT_IN_COMMAND:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [written(value)])]
    return shlex.join(words)


def _frame_hash(table: Table) -> str:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.arrow().combine_chunks())
    return f"{hashlib.sha256(sink.getvalue()).hexdigest()} (of the frame as an Arrow stream)"
