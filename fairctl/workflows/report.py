"""One HTML page that shows who is treated differently, and what a repair costs."""

import hashlib
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from fairctl import limits
from fairctl.errors import InputError, counted, refuse_options, require_choice
from fairctl.files import PathLike, write_whole
from fairctl.fitted.document import parse_one_of
from fairctl.fitted.transport import Epsilon
from fairctl.notes import Note
from fairctl.render import findings_parts
from fairctl.render.audit_layout import heading
from fairctl.render.charts import Chart, Part
from fairctl.render.figures import draw
from fairctl.render.html import page
from fairctl.render.layout import Section
from fairctl.render.model_part import model_part
from fairctl.render.sentences import audit_sentences, comparison_sentences
from fairctl.results import Audit, Comparison
from fairctl.tables.source import Data, Source, as_source
from fairctl.tables.table import Table
from fairctl.version import VERSION
from fairctl.workflows.audit import audited, individual_part
from fairctl.workflows.audit_options import AuditOptions, with_policy
from fairctl.workflows.gate import Gate
from fairctl.workflows.group_charts import gap_charts, group_charts
from fairctl.workflows.options import job
from fairctl.workflows.repair_study import STUDY_ROWS, study_repair
from fairctl.workflows.subject import read_subject

if TYPE_CHECKING:
    import polars as pl

_NOT_IN_COMMAND = ("threads", "progress", "worst_pairs")


class ReportOptions(AuditOptions, total=False):
    epsilon: Epsilon
    title: str | None


@dataclass
class Report:
    html: str = field(repr=False)
    findings: Audit | Comparison = field(repr=False)
    charts: list[Chart] = field(repr=False)

    @property
    def notes(self) -> list[Note]:
        return self.findings.notes

    @classmethod
    def load(cls, path: PathLike) -> "Report":
        """The report for a saved audit or comparison."""
        return report(path)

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


def report(data: Data | Audit | Comparison, **options: Unpack[ReportOptions]) -> Report:
    """A report on a table, or on an audit or comparison that was made earlier."""
    with job(options, ReportOptions) as runner:
        source: Any = data if isinstance(data, Audit | Comparison) else as_source(data)
        findings = _saved_findings(source)
        provenance = {"Command": _command(source, options)}
        in_sample = "whether these rows also trained the model is not recorded"
        sampled = []
        if findings is None:
            settings = with_policy(options)
            gate, subject = Gate(settings), read_subject(source, settings)
            individual = individual_part(subject, runner)
            findings = audited(subject, individual, gate, runner)
            repair, study = study_repair(subject, findings, options.get("epsilon"), runner)
            by_attribute = {name: group_charts(subject, findings, name) for name in subject.groups}
            similar = findings_parts.individual_part(findings)
            similar.charts[:0] = gap_charts(subject, individual) if individual else []
            parts = [*_group_parts(findings, by_attribute), repair, similar, model_part(subject.model)]
            sentences = audit_sentences(findings) + ([study.sentence()] if study else [])
            provenance["Input SHA-256"] = source.sha256() if isinstance(source, Source) else _frame_hash(subject.table)
            sampled += [f"the repair study, on {STUDY_ROWS:,} rows"] if study and study.sampled else []
            in_sample = "; ".join(
                [
                    *["the repair study"] * bool(study),
                    *["the model's training figures"] * bool(subject.model),
                    in_sample,
                ]
            )
        else:
            refuse_options(
                "needs the rows, and this is a saved result",
                **{k: v for k, v in options.items() if k not in ("title", "threads", "progress")},
            )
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
        html = page(options.get("title") or "Fairness report", subtitle, sentences, findings, parts, runner)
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


def _command(source: object, options: Mapping[str, Any]) -> str:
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
    for name, value in sorted({**options, **reading}.items()):
        if value is not None and value is not False and name not in _NOT_IN_COMMAND:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [written(value)])]
    return shlex.join(words)


def _frame_hash(table: Table) -> str:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.arrow().combine_chunks())
    return f"{hashlib.sha256(sink.getvalue()).hexdigest()} (of the frame as an Arrow stream)"
