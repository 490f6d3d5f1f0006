"""The rates that follow from counting rows by their decision and their label."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.metrics.scored import Scored

KINDS = 6
TN, FP, FN, TP, BLANK_UNSELECTED, BLANK_SELECTED = range(KINDS)
SELECTED, UNSELECTED = (FP, TP, BLANK_SELECTED), (TN, FN, BLANK_UNSELECTED)
POSITIVE, NEGATIVE = (FN, TP), (TN, FP)
NO_POSITIVES = "no positive labels"
NO_NEGATIVES = "no negative labels"
NO_LABELS = "no row has a label"


class Fraction(NamedTuple):
    """A rate: the kinds of row that count as hits, among those and the misses."""

    hits: tuple[int, ...]
    misses: tuple[int, ...]
    if_empty: str = "no rows"


JACCARD = Fraction((TP,), (FP, FN), "no positive label or decision")
"""F1 is a rising function of this plain rate."""


def decision_kinds(rows: Scored) -> Ints:
    """Each row's kind by decision and label: TN to BLANK_SELECTED."""
    decisions, classes = rows.decisions, rows.classes
    kinds = np.zeros(len(rows.scores), np.uint8) if decisions is None else decisions.view(np.uint8)
    if classes is not None:
        kinds = kinds + 2 * classes.view(np.uint8)
    return kinds if rows.labelled is None else np.where(rows.labelled, kinds, kinds % 2 + BLANK_UNSELECTED)


def rates_of(rows: Scored) -> dict[str, Fraction]:
    """The rates that these rows support."""
    rates = {}
    if rows.labelled is not None:
        rates["labelled_share"] = Fraction(NEGATIVE + POSITIVE, (BLANK_UNSELECTED, BLANK_SELECTED))
    if rows.threshold is not None:
        rates["selection_rate"] = Fraction(SELECTED, UNSELECTED)
        rates["favourable_rate"] = Fraction(UNSELECTED, SELECTED) if rows.low_is_favourable else rates["selection_rate"]
        if rows.classes is not None:
            rates |= _error_rates(rows.low_is_favourable)
    return rates


@cache
def _error_rates(low_is_favourable: bool) -> dict[str, Fraction]:
    granted, denied, lucky, refused = (TN, FP, FN, TP) if low_is_favourable else (TP, FN, FP, TN)
    none_deserving, none_other = (NO_NEGATIVES, NO_POSITIVES) if low_is_favourable else (NO_POSITIVES, NO_NEGATIVES)
    return {
        "tpr": Fraction((TP,), (FN,), NO_POSITIVES),
        "fnr": Fraction((FN,), (TP,), NO_POSITIVES),
        "fpr": Fraction((FP,), (TN,), NO_NEGATIVES),
        "precision": Fraction((TP,), (FP,), "no row is selected"),
        "accuracy": Fraction((TP, TN), (FP, FN)),
        # As the person sees them. These do not change if score and label are both turned round.
        "opportunity_rate": Fraction((granted,), (denied,), none_deserving),
        "undeserved_rate": Fraction((lucky,), (refused,), none_other),
        "favourable_precision": Fraction((granted,), (lucky,), "no favourable decision has a label"),
    }
