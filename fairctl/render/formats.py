"""An audit or a comparison in each output format."""

import csv
import io
from collections.abc import Sequence
from dataclasses import fields

from fairctl.errors import require
from fairctl.render.audit_layout import audit_sections, heading, ll144_sections
from fairctl.render.comparison_layout import comparison_sections
from fairctl.render.layout import Section
from fairctl.render.terminal import WIDTH, terminal
from fairctl.render.text import markdown_safe, printable, spreadsheet_safe
from fairctl.render.verdicts import check_finding, check_name, checks_section
from fairctl.results import Audit, Comparison, Findings, Metric


def render(
    result: Findings,
    format: str,
    *,
    detail: bool = False,
    ll144: bool = False,
    width: int = WIDTH,
    colour: bool = False,
) -> str:
    if format == "json":
        return result.to_json()
    if format == "csv":
        return _csv(result.metrics)
    if isinstance(result, Comparison):
        sections = comparison_sections(result)
        return _markdown(sections) if format == "markdown" else terminal(sections, width, colour=colour)
    assert isinstance(result, Audit)
    if format == "junit":
        return _junit(result)
    require(not ll144 or result.intersections, "--ll144 needs both attributes, as in --sensitive sex,race.")
    body = ll144_sections(result) if ll144 else audit_sections(result, detail=detail)
    if format == "markdown":
        # A page is read from the top, and a terminal from the bottom.
        notes = [Section("Notes", lines=[note.text for note in result.notes])] if result.notes else []
        return _markdown([heading(result), *checks_section(result), *body, *notes])
    return terminal([heading(result), *body, *checks_section(result)], width, colour=colour)


def _csv(metrics: Sequence[Metric]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = [column.name for column in fields(Metric)]
    writer.writerow(names)
    for metric in metrics:
        values = (getattr(metric, name) for name in names)
        writer.writerow(
            spreadsheet_safe(v) if isinstance(v, str) else str(v).lower() if isinstance(v, bool) else v for v in values
        )
    return text.getvalue()


def _markdown(sections: Sequence[Section]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(markdown_safe(cell.strip()) for cell in cells) + " |"

    blocks = []
    for position, section in enumerate(sections):
        blocks.append(f"{'###' if position else '##'} {markdown_safe(section.title)}")
        if section.rows:
            left = section.text_columns()
            rule = "|" + "|".join("---" if i in left else "--:" for i in range(len(section.header))) + "|"
            blocks.append("\n".join([line(section.header), rule, *map(line, section.rows)]))
        if section.lines:
            blocks.append("\n".join(f"- {markdown_safe(sentence)}" for sentence in section.lines))
    return "\n\n".join(blocks) + "\n"


def _junit(audit: Audit) -> str:
    from xml.etree import ElementTree

    failures = sum(map(audit.blocked_by, audit.checks))
    skipped = sum(check.verdict != "pass" for check in audit.checks) - failures
    counts = {"tests": str(len(audit.checks)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", {"name": "fairctl audit", **counts})
    for check in audit.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(f"fairctl.{check.score}"), name=printable(check_name(check))
        )
        finding = printable(f"{check_name(check)}: {check_finding(check)}")
        if check.verdict == "pass":
            ElementTree.SubElement(case, "system-out").text = finding
        elif audit.blocked_by(check):
            ElementTree.SubElement(case, "failure", type=check.verdict, message=finding).text = finding
        else:
            ElementTree.SubElement(case, "skipped", message=f"Inconclusive: {finding}")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"
