"""Each group's rates under the thresholds, and how differently they treat people who had the same score."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.metrics.record import Metric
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
    findings = Findings(_group_rates(sample, attributes, levels, common))
    known = {key: rule for key, rule in rules.items() if all(k < a.known for a, k in zip(attributes, key, strict=True))}
    if not known:
        return findings
    lowest = min(known, key=lambda key: known[key].thresholds.min())
    highest = max(known, key=lambda key: known[key].thresholds.max())
    low, high = float(known[lowest].thresholds.min()), float(known[highest].thresholds.max())
    between = float(np.average((sample.before >= low) & (sample.before < high), weights=sample.weights))
    low, high = np.clip([low, high], sample.before.min(), sample.before.max()).tolist()
    findings.same_score_gap = high - low
    if between:
        outcome = sample.scored.outcome
        gets, lacks = (highest, lowest) if outcome.low_is_favourable else (lowest, highest)
        what = "get the favourable decision" if outcome.favourable else "be selected"
        line = (
            f"This repair reads each person's group. A score from {number(low)} up to {number(high)} can {what} "
            f"with {cell_name(attributes, gets)} and not with {cell_name(attributes, lacks)}. "
            f"{between:.1%} of the rows have such a score."
        )
        findings.sections = [Section("Two people with the same score", lines=[line])]
    return findings


def _group_rates(
    sample: Sample, attributes: Sequence[KnownAttribute], levels: Sequence[Ints], common: float | None
) -> list[Metric]:
    scored, cells = sample.scored, Cells.of(levels)
    attribute = "*".join(known.column for known in attributes)
    names = [cell_name(attributes, key) for key in cells.keys]
    stages = ({} if common is None else {BEFORE: sample.before >= common}) | {AFTER: sample.after == 1}
    among = {}
    if scored.classes is not None:
        labelled = True if scored.labelled is None else scored.labelled
        among = {"tpr": scored.classes & labelled, "fpr": ~scored.classes & labelled}
    metrics = []
    for stage, selected in stages.items():
        favoured = scored.outcome.favoured(selected)
        metrics += sample.by_group(stage, sample.rate_name, favoured * 1.0, attribute, names, cells.codes)
        for rate, rows in among.items():
            metrics += sample.by_group(stage, rate, selected * 1.0, attribute, names, cells.codes, rows)
    return metrics
