"""Each group's rates under the thresholds, and how differently they treat people who had the same score."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.effects.sample import AFTER, BEFORE, Sample
from fairctl.repairs.grouping import KnownAttribute, cell_name
from fairctl.repairs.repair import Findings
from fairctl.repairs.thresholds.rules import Rule
from fairctl.stats.cells import Cells


def treatment_findings(
    sample: Sample,
    attributes: Sequence[KnownAttribute],
    levels: Sequence[Ints],
    rules: Mapping[tuple[int, ...], Rule],
    common: float | None,
) -> Findings:
    findings, cells = Findings(), Cells.of(levels)
    attribute = "*".join(known.column for known in attributes)
    names = [cell_name(attributes, key) for key in cells.keys]
    stages = ({} if common is None else {BEFORE: sample.before >= common}) | {AFTER: sample.after == 1}
    among: dict[str, np.ndarray | None] = {"selection_rate": None}
    if (classes := sample.scored.classes) is not None:
        labelled = True if sample.scored.labelled is None else sample.scored.labelled
        among |= {"tpr": classes & labelled, "fpr": ~classes & labelled}
    for stage, selected in stages.items():
        for rate, rows in among.items():
            findings.metrics += sample.by_group(stage, rate, selected * 1.0, attribute, names, cells.codes, rows)

    known = {key: rule for key, rule in rules.items() if all(k < a.known for a, k in zip(attributes, key, strict=True))}
    if known:
        easiest = min(known, key=lambda key: known[key].thresholds.min())
        hardest = max(known, key=lambda key: known[key].thresholds.max())
        low, high = float(known[easiest].thresholds.min()), float(known[hardest].thresholds.max())
        between = float(np.average((sample.before >= low) & (sample.before < high), weights=sample.weights))
        low, high = np.clip([low, high], sample.before.min(), sample.before.max()).tolist()
        line = (
            f"This repair reads each person's group. A score from {number(low)} up to {number(high)} can be selected "
            f"with {cell_name(attributes, easiest)} and not with {cell_name(attributes, hardest)}. "
            f"{between:.1%} of the rows have such a score."
        )
        findings.sections = [Section("Two people with the same score", lines=[line])] if between else []
        findings.same_score_gap = high - low
    return findings
