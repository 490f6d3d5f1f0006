"""Which repair a page studies."""

from fairctl.reporting.chapters.repairs.made import made_part
from fairctl.reporting.chapters.repairs.study import study_part
from fairctl.reporting.charts import Part
from fairctl.reporting.contents import Examined


def repair_parts(examined: Examined) -> list[Part]:
    """The user's own repair, if the table shows one. A trial of transport stands in for it, or follows on request."""
    made = made_part(examined)
    if made is None:
        return [study_part(examined)]
    if examined.settings.epsilon is None:
        return [made]
    study = study_part(examined)
    study.sentences = []
    return [made, study]
