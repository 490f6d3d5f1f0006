"""Measure and repair unfairness in models. Each name is imported on first use, so `import fairctl` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairctl.errors import InputError
from fairctl.version import VERSION

if TYPE_CHECKING:
    from fairctl.fitted.model import Model
    from fairctl.fitted.thresholds import Thresholds
    from fairctl.fitted.transport import Transport
    from fairctl.results import Audit, Comparison
    from fairctl.tables.source import Source
    from fairctl.workflows.audit import audit
    from fairctl.workflows.compare import compare
    from fairctl.workflows.finetune import finetune
    from fairctl.workflows.mitigate import mitigate
    from fairctl.workflows.predict import predict
    from fairctl.workflows.report import Report, report
    from fairctl.workflows.rows import Rows
    from fairctl.workflows.train import train

__version__ = VERSION
__all__ = [
    "Audit",
    "Comparison",
    "InputError",
    "Model",
    "Report",
    "Rows",
    "Source",
    "Thresholds",
    "Transport",
    "audit",
    "compare",
    "finetune",
    "mitigate",
    "predict",
    "report",
    "train",
]

_HOMES = {
    "Audit": "results",
    "Comparison": "results",
    "Model": "fitted.model",
    "Report": "workflows.report",
    "Rows": "workflows.rows",
    "Source": "tables.source",
    "Thresholds": "fitted.thresholds",
    "Transport": "fitted.transport",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'fairctl' has no attribute {name!r}")
    return getattr(import_module("fairctl." + _HOMES.get(name, f"workflows.{name}")), name)


def __dir__() -> list[str]:
    return __all__
