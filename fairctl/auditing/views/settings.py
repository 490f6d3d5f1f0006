"""The options that choose what is shown of an audit, and change nothing in what it finds."""

from typing import Annotated

from fairctl.base.errors import require
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings

_FORMATS = {"detail": ("table", "markdown"), "ll144": ("table", "markdown", "csv"), "show_small": ("markdown", "junit")}
_REASONS = {
    "detail": "JSON and CSV always hold every metric, and JUnit the verdicts",
    "ll144": "JSON and JUnit have no tables",
    "show_small": "Only Markdown, JUnit and the report hide small groups",
}


class PassedOnSettings(Settings):
    ll144: Annotated[bool, Option(OUTPUT, "Show the tables of New York City's Local Law 144.")] = False
    show_small: Annotated[
        bool, Option(OUTPUT, "Show the figures of groups under 5 rows, which Markdown, JUnit and the report hide.")
    ] = False


class ViewSettings(PassedOnSettings):
    detail: Annotated[bool, Option(OUTPUT, "Show every metric, group and intersection, as JSON and CSV do.")] = False

    def layout(self) -> dict[str, bool]:
        """The keywords of `Audit.render`."""
        return {name: getattr(self, name) for name in _FORMATS}

    def require_shown_in(self, format: str) -> None:
        for name, formats in _FORMATS.items():
            require(
                not getattr(self, name) or format in formats,
                f"{self.options()[name].flag} has no effect on {format} output. {_REASONS[name]}. "
                f"Leave it out, or use --format {' or '.join(formats)}.",
            )
