"""The chapter on whether similar people get similar scores, and on proxies."""

from typing import TYPE_CHECKING

from fairctl.auditing.result import Audit
from fairctl.auditing.views.tables import individual_table
from fairctl.metrics.curves import gap_by_distance
from fairctl.reporting.charts import Chart, Dots, Lines, Series
from fairctl.reporting.contents import Part

if TYPE_CHECKING:
    from fairctl.auditing.individual import IndividualAudit


def similar_part(audit: Audit, individual: "IndividualAudit | None") -> Part:
    part = Part("Similar people")
    if audit.delta is None:
        part.left_out.append("Drivers, subgroups and the figures on similar people need --model or --features.")
        return part
    part.intro = (
        "Roughness is the figure to watch: 0 means that similar people get the same score, and 1 that they differ as "
        "much as strangers do."
    )
    if any(audit.get("prediction_consistency", attribute) for attribute in audit.attributes):
        part.intro += (
            " Prediction consistency can mislead: a model that ignores the sensitive column, or gives everyone the "
            "same decision, scores a perfect 1 however it treats people. So read it beside roughness and nfg, the gain "
            "over the same model with no penalty."
        )
    part.tables.append(individual_table(audit, "", first=["roughness", "nfg"]))
    part.charts += _gap_by_distance(audit, individual) if individual else []
    for attribute in audit.groups:
        found = {
            m.feature or "all features": m
            for m in audit.metrics
            if m.attribute == attribute and m.metric.startswith("proxy") and m.value
        }
        if found:
            caption = (
                "A model can discriminate through these without ever reading the attribute. "
                "0.5 reveals nothing, and 1 all."
            )
            drawing = Dots(list(found), {"": list(found.values())}, "AUC", {"": 0.5})
            part.charts.append(Chart(f"proxies-{attribute}", f"Features that reveal {attribute}", caption, drawing))
    return part


def _gap_by_distance(audit: Audit, individual: "IndividualAudit") -> list[Chart]:
    series: Series = {}
    for score, judged in zip(audit.scores, individual.judged, strict=True):
        distance, mean, high = gap_by_distance(individual.pairs.some_pairs, judged.scores)
        if len(distance) > 1:
            series |= {f"{score}, mean": (distance, mean), f"{score}, 95th percentile": (distance, high)}
    caption = "Pairs of people, the most alike on the left. If like are treated alike, the gap shrinks toward the left."
    drawing = Lines({"": series}, "distance between two people", "gap between their scores", markers=True)
    return [Chart("score-gap", "Score gap against distance", caption, drawing)] if series else []
