"""Unfairness and accuracy before a repair, at each of its stages, and after it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick
from fairctl.metrics.distances import Subset
from fairctl.metrics.record import Metric
from fairctl.metrics.scored import Scored
from fairctl.repairs.effects.sample import AFTER, BEFORE, Sample
from fairctl.stats.order import sorting_order
from fairctl.tables.columns.groups import group_label


def score_figures(sample: Sample, stages: Mapping[str, Floats]) -> list[Metric]:
    """`stages` holds the scores on the way from before to after."""
    every = {BEFORE: sample.before, **stages, AFTER: sample.after}
    return [metric for stage, scores in every.items() for metric in stage_figures(sample, stage, scores)]


def stage_figures(sample: Sample, stage: str, scores: Floats) -> list[Metric]:
    at_an_end, metrics = stage in (BEFORE, AFTER), []
    for attribute, groups in group_subsets(sample, scores).items():
        metrics += sample.metric(stage, "w1", max(group.w1() for group in groups), attribute)
        if at_an_end:
            metrics += sample.metric(stage, "ks", max(group.ks() for group in groups), attribute)
    for name, price in accuracy(replace(sample.scored, scores=scores)).items():
        metrics += sample.metric(stage, name, price)
    if at_an_end:
        for attribute, found in sample.groups.items():
            metrics += sample.by_group(
                stage, "mean", scores, attribute, list(map(group_label, found.names)), found.codes
            )
    return metrics


def decision_figures(sample: Sample, selected: Mapping[str, Bools]) -> list[Metric]:
    """The share that is favoured, the impact ratios and the accuracy, at each stage in `selected`."""
    scored, metrics = sample.scored, []
    compared = {attribute: sample.members(attribute) for attribute in sample.groups if scored.outcome.favourable}
    for stage, decisions in selected.items():
        favoured = scored.outcome.favoured(decisions)
        metrics += sample.metric(stage, sample.rate_name, float(np.average(favoured, weights=sample.weights)))
        for attribute, groups in compared.items():
            rates = [np.average(favoured[group.rows], weights=group.weights) for group in groups]
            if len(rates) > 1 and max(rates):
                metrics += sample.metric(stage, "impact_ratio", float(min(rates) / max(rates)), attribute)
        if scored.classes is not None and (known := replace(scored, scores=decisions * 1.0).with_labels()).has_weight:
            right = np.average(known.scores == known.labels, weights=known.weights)
            metrics += sample.metric(stage, "accuracy", float(right))
    return metrics


def stratum_figures(sample: Sample, strata: Mapping[str, Ints]) -> list[Metric]:
    """Each attribute's `w1` inside each stratum, given the rows of each."""
    metrics = []
    for segment, rows in strata.items():
        own = sample.take(rows)
        if not own.scored.has_weight:
            continue
        for stage, scores in ((BEFORE, own.before), (AFTER, own.after)):
            for attribute, groups in group_subsets(own, scores).items():
                metrics += sample.metric(stage, "w1", max(group.w1() for group in groups), attribute, segment=segment)
    return metrics


def group_subsets(sample: Sample, scores: Floats) -> dict[str, list[Subset]]:
    """The groups whose largest distance is an attribute's, as in an audit. One group alone has none."""
    if not sample.groups:
        return {}
    # One sort serves the whole and every group.
    order = sorting_order(scores)
    ranked = Scored(scores[order], pick(sample.weights, order))
    subsets = {}
    for attribute in sample.groups:
        if len(groups := sample.members(attribute, order)) > 1:
            subsets[attribute] = [Subset(ranked.distribution, ranked.places[g.rows], g.weights) for g in groups]
    return subsets


def accuracy(scored: Scored) -> dict[str, float | None]:
    """AUC for classes. For amounts, the Gini index too, since a squared error hardly feels a worse ranking."""
    if scored.labels is None or not (known := scored.with_labels()).has_weight:
        return {}
    from fairctl.metrics.performance import cost
    from fairctl.metrics.review.gini import gini

    name, price = cost(scored)
    if known.classes is not None:
        return {name: price}
    return {"gini": gini(known.scores, known.outcome_rates, known.weights), name: price}
