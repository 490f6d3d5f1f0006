"""An audit as users get it: the findings, and the ways to show them."""

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.findings import findings_section
from fairctl.auditing.views.segments import segment_table
from fairctl.auditing.views.settings import ViewSettings
from fairctl.auditing.views.small import passed_on
from fairctl.auditing.views.summary import headline_gaps, legend, summary_table
from fairctl.auditing.views.tables import detail_sections
from fairctl.auditing.views.terms import INTERVALS, heading
from fairctl.auditing.views.verdicts import checks_section, outcome
from fairctl.base.errors import require_choice
from fairctl.render.layout import Section
from fairctl.render.terminal import WIDTH

MOST_CHECKS = 6
MOST_ROWS = 16
"""Of groups or segments, shared among the attributes, unless all are asked for."""


class Audit(AuditFindings):
    def sections(self, *, detail: bool = False, ll144: bool = False) -> list[Section]:
        """The answer first: findings, verdicts, and then the tables."""
        tables = detail_sections(self) if detail else []
        if ll144:
            from fairctl.auditing.views.ll144 import ll144_sections

            tables = ll144_sections(self) + tables
        if ll144 and not detail:
            return [heading(self), *checks_section(self, MOST_CHECKS), *tables]
        hints = [INTERVALS]
        if not detail:
            tables = self._compact_tables()
            hints += [legend(tables, "favourable"), "--detail shows every metric."]
        checks = checks_section(self, None if detail else MOST_CHECKS)
        footer = Section("", lines=[" ".join(filter(None, hints))])
        # After so many tables, the verdict has scrolled away.
        again = [Section(outcome(self))] if detail and checks else []
        return [heading(self), findings_section(self), *checks, *tables, footer, *again]

    def _compact_tables(self) -> list[Section]:
        if not self.attributes:
            return detail_sections(self)
        most = max(5, MOST_ROWS // len(self.attributes))
        tables = []
        for attribute in self.attributes:
            tables.append(summary_table(self, attribute, most))
            tables[-1].lines += headline_gaps(self, attribute)
            tables += [segment_table(self, attribute, most)] if self.segments else []
        return tables

    def render(
        self,
        format: str = "table",
        *,
        detail: bool = False,
        ll144: bool = False,
        show_small: bool = False,
        width: int = WIDTH,
        colour: bool = False,
    ) -> str:
        require_choice("--format", format, self.FORMATS)
        ViewSettings.of({"detail": detail, "ll144": ll144, "show_small": show_small}).require_shown_in(format)
        if format == "junit":
            from fairctl.auditing.views.junit import junit

            return junit(self, show_small=show_small)
        if format == "csv" and ll144:
            from fairctl.auditing.views.ll144 import ll144_csv

            return ll144_csv(self)

        def sections() -> list[Section]:
            if format != "markdown":
                return self.sections(detail=detail, ll144=ll144)
            shown = passed_on(self, show_small=show_small)
            notes = [Section("Notes", lines=[note.text for note in shown.notes])] if shown.notes else []
            return shown.sections(detail=detail, ll144=ll144) + notes

        return self._drawn(format, sections, width, colour)

    def __str__(self) -> str:
        return self.render()
