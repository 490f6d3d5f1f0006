"""An audit's checks as JUnit XML."""

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.findings import findings_section
from fairctl.auditing.views.small import passed_on
from fairctl.auditing.views.terms import heading
from fairctl.auditing.views.verdicts import check_finding, check_name
from fairctl.render.text import printable


def junit(audit: AuditFindings, *, show_small: bool = False) -> str:
    from xml.etree import ElementTree

    # CI publishes the file, so it is passed on as a page is.
    audit = passed_on(audit, show_small=show_small)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="fairctl audit")

    def case(name: str) -> ElementTree.Element:
        classname = printable(f"fairctl.{audit.scores[-1]}")
        return ElementTree.SubElement(suite, "testcase", classname=classname, name=printable(name))

    for check in audit.checks:
        tested = case(check_name(check))
        finding = printable(f"{check_name(check)}: {check_finding(check, people=bool(audit.count))}")
        if check.verdict == "pass":
            ElementTree.SubElement(tested, "system-out").text = finding
        elif audit.blocked_by(check):
            ElementTree.SubElement(tested, "failure", type=check.verdict, message=finding).text = finding
        else:
            ElementTree.SubElement(tested, "skipped", message=f"Inconclusive: {finding}")
    if not audit.checks:
        # Many CI systems take an empty suite for a broken job.
        lines = [*heading(audit).lines, *findings_section(audit).lines]
        ElementTree.SubElement(case("the audit ran"), "system-out").text = "\n".join(map(printable, lines))
        ElementTree.SubElement(case("limits"), "skipped", message="No limits were set. Add --min, --max or --policy.")
    tags = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(tag))) for name, tag in tags.items()}
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"
