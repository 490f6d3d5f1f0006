"""The figures by which a fit is judged."""

import numpy as np

from fairctl.base.arrays import Floats, tally
from fairctl.metrics.distances import largest_w1
from fairctl.metrics.kinds import EVEN_ODDS
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.ranking import auc_of
from fairctl.metrics.review.gini import gini
from fairctl.models.history import GroupChange, Measurements
from fairctl.stats.families import LOGISTIC, Family
from fairctl.stats.membership import Membership
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_rows import FeatureRows

NEARLY_NONE = 0.05
"""If even odds set apart fewer than this, as in most models of default, a ratio near 1 would say nothing."""


def performance(family: Family, scores: Floats, labels: Floats, weights: Floats) -> Measurements:
    deviance = float(np.average(family.deviance(labels, scores), weights=weights))
    if family == LOGISTIC:
        classes = labels > 0
        return {
            "auc": auc_of(scores, classes, weights if np.ptp(weights) else None),
            "log_loss": deviance / 2,
            "recall": float(np.average(scores[classes] >= EVEN_ODDS, weights=weights[classes])),
        }
    flat = np.full(len(labels), np.average(labels, weights=weights))
    at_first = float(np.average(family.deviance(labels, flat), weights=weights))
    return {
        "gini": gini(scores, labels, weights),
        "deviance": deviance,
        "deviance_explained": 1 - deviance / at_first if at_first > 0 else None,
    }


def unfairness(family: Family, outcome: Outcome, scores: Floats, weights: Floats, groups: Categories) -> Measurements:
    """How far apart one attribute's known groups are."""
    masses = tally(groups.codes, len(groups.names), weights)[: groups.known]

    def lowest_over_highest(values: Floats) -> float | None:
        means = tally(groups.codes, len(groups.names), weights * values)[: groups.known] / masses
        return float(means.min() / means.max()) if len(means) > 1 and means.min() >= 0 and means.max() > 0 else None

    uneven = weights if np.ptp(weights) else None
    w1 = largest_w1(scores, uneven, [Membership.of_codes(groups.codes, groups.known, uneven)])[0]
    figures: Measurements = {"w1": w1 if groups.known > 1 else None}
    if family == LOGISTIC:
        favoured = outcome.favoured(scores >= EVEN_ODDS) * 1.0
        telling = NEARLY_NONE <= np.average(favoured, weights=weights) <= 1 - NEARLY_NONE
        return {"impact_ratio": lowest_over_highest(favoured) if telling else None, **figures}
    ratio = lowest_over_highest(scores)
    gap = None if not ratio else 1 / ratio - 1 if outcome.low_is_favourable else ratio - 1
    return {"percent_gap": gap, **figures}


def group_changes(
    family: Family, outcome: Outcome, before: Floats, after: Floats, rows: FeatureRows
) -> list[GroupChange]:
    changes = []
    for attribute, groups in rows.groups.items():
        first, second = (unfairness(family, outcome, scores, rows.weights, groups) for scores in (before, after))
        changes += [
            GroupChange(attribute=attribute, metric=name, before=first[name], after=second[name]) for name in first
        ]
    return changes
