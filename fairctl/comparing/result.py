"""A comparison as users get it."""

from fairctl.comparing.findings import ComparisonFindings
from fairctl.comparing.layout import comparison_sections
from fairctl.render.layout import Section


class Comparison(ComparisonFindings):
    def sections(self) -> list[Section]:
        return comparison_sections(self)
