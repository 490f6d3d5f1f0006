"""The chapters of an audit's page, in their order."""

from collections.abc import Mapping
from dataclasses import replace

from fairctl.auditing.result import Audit
from fairctl.auditing.views.ll144 import ll144_sections
from fairctl.auditing.views.small import passed_on
from fairctl.auditing.views.terms import terms
from fairctl.reporting.chapters.attribute import attribute_part
from fairctl.reporting.chapters.curves import group_charts, lift_charts
from fairctl.reporting.chapters.intersections import intersection_part
from fairctl.reporting.chapters.overall import overall_part
from fairctl.reporting.chapters.repairs.made import made_part
from fairctl.reporting.chapters.repairs.study import study_part
from fairctl.reporting.chapters.segments import segment_part
from fairctl.reporting.chapters.similar import similar_part
from fairctl.reporting.charts import Chart
from fairctl.reporting.contents import Contents, Examined, Part
from fairctl.reporting.settings import ReportSettings


def table_contents(examined: Examined) -> Contents:
    audit, inputs = examined.audit, examined.inputs
    overall = overall_part(audit)
    overall.charts += lift_charts(inputs, audit)
    parts = [
        *_group_parts(audit, examined.settings, {name: group_charts(inputs, audit, name) for name in inputs.groups}),
        *_explanation_parts(examined),
        overall,
        *_repair_parts(examined),
        similar_part(audit, examined.individual),
        _model_part(examined),
    ]
    return Contents(parts, terms(audit), audit=audit)


def saved_audit_contents(saved: Audit, settings: ReportSettings) -> Contents:
    audit = passed_on(saved, show_small=settings.show_small)
    overall = overall_part(audit)
    overall.left_out.append("Curves, drivers and the cost of a repair need the table in place of a saved audit.")
    return Contents([*_group_parts(audit, settings, {}), overall, similar_part(audit, None)], terms(audit), audit=audit)


def _explanation_parts(examined: Examined) -> list[Part]:
    if examined.individual is None or not examined.audit.attributes:
        return []
    from fairctl.reporting.chapters.drivers import explanation_parts

    return explanation_parts(examined, examined.individual.described.columns)


def _repair_parts(examined: Examined) -> list[Part]:
    """The user's own repair, if the table shows one. A trial of transport stands in for it, or follows on request."""
    made = made_part(examined)
    if made is None:
        return [study_part(examined)]
    if examined.settings.epsilon is None:
        return [made]
    return [made, replace(study_part(examined), sentences=[])]


def _model_part(examined: Examined) -> Part:
    if examined.inputs.model is None:
        return Part("", left_out=["Each feature's shape and the training history need --model."])
    from fairctl.reporting.chapters.model import model_part

    return model_part(examined.inputs.model, examined.audit.outcome)


def _group_parts(audit: Audit, settings: ReportSettings, curves: Mapping[str, list[Chart]]) -> list[Part]:
    parts = [attribute_part(audit, attribute) for attribute in audit.attributes]
    for attribute, part in zip(audit.attributes, parts, strict=True):
        part.charts += curves.get(attribute, [])
    parts += [intersection_part(audit), segment_part(audit)]
    if settings.ll144:
        intro = "The tables that New York City's Local Law 144 asks for. This page is not an independent bias audit."
        parts.append(Part("Local Law 144", intro, tables=ll144_sections(audit)))
    return parts
