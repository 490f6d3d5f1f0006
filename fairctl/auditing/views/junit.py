"""An audit's checks as JUnit XML."""

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.verdicts import check_finding, check_name
from fairctl.render.text import printable


def junit(audit: AuditFindings) -> str:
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
