"""The public functions. Each takes its keywords from a settings class, and imports its work only when called."""

from typing import TYPE_CHECKING

from fairctl.auditing.settings import AuditSettings
from fairctl.base.keywords import keywords_from
from fairctl.comparing.settings import CompareSettings
from fairctl.explaining.settings import ExplainSettings
from fairctl.models.settings import FinetuneSettings, PredictSettings, TrainSettings
from fairctl.repairs.settings import MitigateSettings
from fairctl.reporting.settings import ReportSettings
from fairctl.searching.settings import SearchSettings

if TYPE_CHECKING:
    from fairctl.auditing.result import Audit
    from fairctl.comparing.result import Comparison
    from fairctl.explaining.result import Explanation
    from fairctl.models.model import Model
    from fairctl.repairs.applying import RepairedRows
    from fairctl.reporting.report import Report
    from fairctl.results.rows import Rows
    from fairctl.searching.result import Search
    from fairctl.tables.io.source import Data


@keywords_from(TrainSettings)
def train(data: "Data", settings: TrainSettings) -> "Model":
    """Train a model that gives similar people similar scores."""
    from fairctl.models.train import train

    return train(data, settings)


@keywords_from(FinetuneSettings)
def finetune(data: "Data", settings: FinetuneSettings) -> "Model":
    """Adapt a model to unlabelled rows. It starts from the trained coefficients, so reruns do not add up."""
    from fairctl.models.finetune import finetune

    return finetune(data, settings)


@keywords_from(PredictSettings)
def predict(data: "Data", settings: PredictSettings) -> "Rows":
    """The rows with a model's `score`, and with a threshold its `decision` too."""
    from fairctl.models.predict import predict

    return predict(data, settings)


@keywords_from(MitigateSettings)
def mitigate(data: "Data", settings: MitigateSettings) -> "RepairedRows":
    """Repair any model's scores: the rows with a `fair_score` or, for thresholds, a `fair_decision`."""
    from fairctl.repairs.mitigate import mitigate

    return mitigate(data, settings)


@keywords_from(AuditSettings)
def audit(data: "Data", settings: AuditSettings) -> "Audit":
    """Every metric that the input supports, with intervals, and a verdict for each limit."""
    from fairctl.auditing.audit import audit

    return audit(data, settings)


@keywords_from(ExplainSettings)
def explain(data: "Data", settings: ExplainSettings) -> "Explanation":
    """The features that drive each gap in any model's scores, and the subgroups that fare worst."""
    from fairctl.explaining.explain import explain

    return explain(data, settings)


@keywords_from(SearchSettings)
def search(data: "Data", settings: SearchSettings) -> "Search":
    """Search for a less discriminatory alternative. `chosen` is None if there is none, and `adjustment` applies it."""
    from fairctl.searching.search import search

    return search(data, settings)


@keywords_from(ReportSettings)
def report(data: "Data | Audit | Comparison | Explanation | Search", settings: ReportSettings) -> "Report":
    """One HTML page on a table, or on an audit, comparison, explanation or search that was made earlier."""
    from fairctl.reporting.report import report

    return report(data, settings)


@keywords_from(CompareSettings)
def compare(data: "Data", settings: CompareSettings) -> "Comparison":
    """Cross-validate the training methods or, with a labelled target, run the covariate-shift experiment."""
    from fairctl.comparing.compare import compare

    return compare(data, settings)
