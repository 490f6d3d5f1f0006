"""The chapter on how well the scores do, for everyone together."""

from fairctl.auditing.result import Audit
from fairctl.auditing.views.tables import in_sections, side_by_side
from fairctl.auditing.views.verdicts import checks_section
from fairctl.reporting.contents import Part
from fairctl.reporting.first_screen import LEADING_CHECKS

MOST_CHECKS = 500
_ALSO = ("mean", "median", "favourable_rate", "opportunity_rate", "undeserved_rate", "labelled_share")


def overall_part(audit: Audit) -> Part:
    names = [*in_sections("performance"), *_ALSO, "actual_to_expected", "unfairness"]
    part = Part("Overall", tables=[side_by_side(audit, "", names)])
    if len(audit.checks) > LEADING_CHECKS:
        part.appendix += checks_section(audit, MOST_CHECKS)
    if not audit.label:
        part.left_out.append("Accuracy, error rates and calibration need the true outcome: add --label.")
    if not audit.groups:
        part.left_out.append("Group comparisons and the cost of a repair need --sensitive.")
    if audit.attributes and not audit.controls:
        part.left_out.append("Whether a gap remains once legitimate factors are held equal needs --control.")
    return part
