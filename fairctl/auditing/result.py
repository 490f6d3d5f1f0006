"""An audit as users get it: the findings, and the ways to show them."""

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.views.junit import junit
from fairctl.auditing.views.tables import audit_sections, heading, ll144_sections
from fairctl.auditing.views.verdicts import checks_section
from fairctl.base.errors import require
from fairctl.render.layout import Section
from fairctl.render.terminal import WIDTH


class Audit(AuditFindings):
    def sections(self, *, detail: bool = False, ll144: bool = False, as_page: bool = True) -> list[Section]:
        require(not ll144 or self.intersections, "--ll144 needs both attributes, as in --sensitive sex,race.")
        body = ll144_sections(self) if ll144 else audit_sections(self, detail=detail)
        # A page is read from the top, and a terminal from the bottom.
        if not as_page:
            return [heading(self), *body, *checks_section(self)]
        notes = [Section("Notes", lines=[note.text for note in self.notes])] if self.notes else []
        return [heading(self), *checks_section(self), *body, *notes]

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
        if format == "junit":
            return junit(self)
        return self._drawn(
            format, lambda: self.sections(detail=detail, ll144=ll144, as_page=format == "markdown"), width, colour
        )

    def __str__(self) -> str:
        return self.render()
