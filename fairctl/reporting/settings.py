"""The options of `report`."""

from typing import Annotated

from fairctl.auditing.settings import AuditSettings
from fairctl.base.options import OUTPUT, Option
from fairctl.repairs.choices import Epsilon


class ReportSettings(AuditSettings):
    epsilon: Annotated[
        Epsilon,
        Option(
            "Repair", "Also show a partial repair that keeps this share of unfairness: one number, or sex=0.5.", "COL=X"
        ),
    ] = None
    title: Annotated[str, Option(OUTPUT, "The page's title.", "TEXT")] = "Fairness report"
