"""The kinds of saved result that a page can be made from."""

from fairctl.auditing.result import Audit
from fairctl.auditing.views.settings import PassedOnSettings
from fairctl.base import limits
from fairctl.base.document import parse_one_of
from fairctl.base.errors import require
from fairctl.base.settings import Threaded
from fairctl.comparing.result import Comparison
from fairctl.explaining.result import Explanation
from fairctl.reporting.chapters.comparison import comparison_contents
from fairctl.reporting.chapters.drivers import explanation_contents
from fairctl.reporting.chapters.provenance import CSV_OPTIONS
from fairctl.reporting.chapters.search import search_contents
from fairctl.reporting.contents import Contents, Record
from fairctl.reporting.outline import saved_audit_contents
from fairctl.reporting.settings import PageSettings, ReportSettings
from fairctl.results.findings import Findings
from fairctl.searching.result import Search
from fairctl.tables.io.source import Source


def record_contents(given: Findings | Source, settings: ReportSettings) -> tuple[Record, Contents]:
    record = _loaded(given) if isinstance(given, Source) else given
    allowed = PageSettings.options() | Threaded.options()
    settings.refuse("needs the rows, and this is a saved result", *sorted(settings.given.keys() - allowed))
    if isinstance(record, Audit):
        return record, saved_audit_contents(record, settings)
    settings.refuse("applies only to an audit", *PassedOnSettings.options())
    if isinstance(record, Comparison):
        return record, comparison_contents(record)
    if isinstance(record, Explanation):
        return record, explanation_contents(record)
    assert isinstance(record, Search)
    return record, search_contents(record)


def _loaded(source: Source) -> Findings:
    for name in CSV_OPTIONS:
        require(getattr(source, name) is None, f"--{name} is for CSV, and {source.name} is a saved result.")
    with source.open() as file:
        raw = file.read(limits.FITTED_FILE_BYTES)
    return parse_one_of(raw, source.name, [Audit, Comparison, Explanation, Search])
