"""The kinds of saved result that a page can be made from."""

from collections.abc import Callable
from typing import Any

from fairctl.auditing.result import Audit
from fairctl.base import limits
from fairctl.base.document import parse_one_of
from fairctl.base.errors import require
from fairctl.comparing.result import Comparison
from fairctl.explaining.result import Explanation
from fairctl.reporting.chapters.comparison import comparison_contents
from fairctl.reporting.chapters.drivers import explanation_contents
from fairctl.reporting.chapters.provenance import CSV_OPTIONS
from fairctl.reporting.chapters.search import search_contents
from fairctl.reporting.contents import Contents, Record
from fairctl.reporting.outline import saved_audit_contents
from fairctl.reporting.settings import ReportSettings
from fairctl.searching.result import Search
from fairctl.tables.io.source import Source

RECORDS: dict[Any, Callable[[Any, ReportSettings], Contents]] = {
    Audit: saved_audit_contents,
    Comparison: comparison_contents,
    Explanation: explanation_contents,
    Search: search_contents,
}


def saved_record(source: Source) -> Record | None:
    if not source.is_json():
        return None
    for name in CSV_OPTIONS:
        require(getattr(source, name) is None, f"--{name} is for CSV, and {source.name} is a saved result.")
    with source.open() as file:
        return parse_one_of(file.read(limits.FITTED_FILE_BYTES), source.name, RECORDS)
