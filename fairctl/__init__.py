"""Measure and repair unfairness in models. Each name is imported on first use, so `import fairctl` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairctl.base.errors import InputError
from fairctl.base.version import VERSION

if TYPE_CHECKING:
    from fairctl.api import audit, compare, explain, finetune, mitigate, predict, report, search, train
    from fairctl.auditing.result import Audit
    from fairctl.comparing.result import Comparison
    from fairctl.explaining.result import Explanation
    from fairctl.models.model import Model
    from fairctl.repairs.adjust.fitted import Adjustment
    from fairctl.repairs.applying import RepairedRows
    from fairctl.repairs.thresholds.fitted import Thresholds
    from fairctl.repairs.transport.fitted import Transport
    from fairctl.reporting.report import Report
    from fairctl.results.rows import Rows
    from fairctl.searching.result import Search
    from fairctl.tables.io.source import Source

__version__ = VERSION
__all__ = [
    "Adjustment",
    "Audit",
    "Comparison",
    "Explanation",
    "InputError",
    "Model",
    "RepairedRows",
    "Report",
    "Rows",
    "Search",
    "Source",
    "Thresholds",
    "Transport",
    "audit",
    "compare",
    "explain",
    "finetune",
    "mitigate",
    "predict",
    "report",
    "search",
    "train",
]

_CLASS_HOMES = {
    "Adjustment": "repairs.adjust.fitted",
    "Audit": "auditing.result",
    "Comparison": "comparing.result",
    "Explanation": "explaining.result",
    "Model": "models.model",
    "RepairedRows": "repairs.applying",
    "Report": "reporting.report",
    "Rows": "results.rows",
    "Search": "searching.result",
    "Source": "tables.io.source",
    "Thresholds": "repairs.thresholds.fitted",
    "Transport": "repairs.transport.fitted",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'fairctl' has no attribute {name!r}")
    return getattr(import_module(f"fairctl.{_CLASS_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
