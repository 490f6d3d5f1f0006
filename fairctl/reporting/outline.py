"""The chapters of an audit's page, in their order."""

from collections.abc import Mapping

from fairctl.auditing.result import Audit
from fairctl.auditing.views.tables import heading
from fairctl.reporting.chapters.curves import gap_charts, group_charts
from fairctl.reporting.chapters.findings import attribute_part, individual_part, intersection_part, performance_part
from fairctl.reporting.chapters.model import model_part
from fairctl.reporting.chapters.repair import STUDY_ROWS, study_repair
from fairctl.reporting.charts import Chart, Part
from fairctl.reporting.contents import Contents, Examined
from fairctl.reporting.settings import ReportSettings


def table_contents(examined: Examined) -> Contents:
    audit, inputs = examined.audit, examined.inputs
    curves = {name: group_charts(inputs, audit, name) for name in inputs.groups}
    similar = individual_part(audit)
    similar.charts[:0] = gap_charts(inputs, examined.individual) if examined.individual else []
    parts = [*_group_parts(audit, curves), _repair_part(examined), similar, _model_part(examined)]
    return Contents(parts, heading(audit).lines[0], audit=audit)


def saved_audit_contents(audit: Audit, settings: ReportSettings) -> Contents:
    missing = Part("", left_out=["Curves, and the cost of a repair, need the table in place of a saved audit."])
    parts = [*_group_parts(audit, {}), missing, individual_part(audit)]
    return Contents(parts, heading(audit).lines[0], audit=audit)


def _repair_part(examined: Examined) -> Part:
    part, study = study_repair(examined.inputs, examined.audit, examined.settings.epsilon, examined.runner)
    if study:
        part.sentences, part.in_sample = [study.sentence()], ["the repair study"]
        part.sampled = [f"the repair study, on {STUDY_ROWS:,} rows"] if study.sampled else []
    return part


def _model_part(examined: Examined) -> Part:
    part = model_part(examined.inputs.model)
    part.in_sample = ["the model's training figures"] if examined.inputs.model else []
    return part


def _group_parts(audit: Audit, more_charts: Mapping[str, list[Chart]]) -> list[Part]:
    parts = [performance_part(audit)]
    for attribute in audit.attributes:
        parts.append(attribute_part(audit, attribute))
        parts[-1].charts += more_charts.get(attribute, [])
    return [*parts, intersection_part(audit)]
