"""The options of `report`."""

from typing import Annotated

from fairctl.auditing.settings import AuditSettings
from fairctl.auditing.views.settings import PassedOnSettings
from fairctl.base.files import PathLike
from fairctl.base.options import OUTPUT, Option
from fairctl.repairs.choices import Epsilon


class PageSettings(PassedOnSettings):
    """The options that need no rows, and so apply to a saved result too."""

    title: Annotated[str, Option(OUTPUT, "The page's title.", "TEXT")] = "Fairness report"
    text: Annotated[
        PathLike | None,
        Option(OUTPUT, "Your own text, such as purpose and sign-off. '# ' starts a heading.", "FILE", path="input"),
    ] = None


class ReportSettings(PageSettings, AuditSettings):
    epsilon: Annotated[
        Epsilon,
        Option(
            "Repair", "Also show a partial repair that keeps this share of unfairness: one number, or sex=0.5.", "COL=X"
        ),
    ] = None
