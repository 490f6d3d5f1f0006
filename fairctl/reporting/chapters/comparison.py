"""The page for a comparison of training methods."""

from fairctl.comparing.layout import comparison_sentences
from fairctl.comparing.result import Comparison
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.reporting.charts import Chart, Dots
from fairctl.reporting.contents import Contents, Part


def comparison_contents(result: Comparison) -> Contents:
    intro = (
        "lr is the model with no fairness penalty. ifda also smooths over the new rows while it trains; "
        "ifrt is trained first and then fine-tuned on them."
    )
    part = Part("Methods compared", intro, tables=result.sections(), sentences=comparison_sentences(result))
    for name in ("auc", "gini", "deviance", "roughness", "fnr", "nfg"):
        found = [result.get(name, score=score) for score in result.scores]
        if any(metric and metric.value is not None for metric in found):
            part.charts.append(
                Chart(f"compare-{name}", name, f"{CATALOGUE[name].meaning}.", Dots(result.scores, {"": found}, name))
            )
    return Contents([part], in_sample="nothing: every figure is from held-back rows")
