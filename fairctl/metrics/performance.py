"""What can be measured on one set of rows, be it a group or the whole table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, blocks, pick
from fairctl.metrics.review.median import Median
from fairctl.metrics.scored import Scored
from fairctl.stats.counts import Counts
from fairctl.stats.distribution import CHUNK, Distribution
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean, Rate, auc_bounds, critical_value, finite
from fairctl.stats.order import is_sorted

NO_POSITIVES = "no positive labels"
NO_NEGATIVES = "no negative labels"
NO_LABELS = "no row has a label"
KINDS = 6
TN, FP, FN, TP, BLANK_UNSELECTED, BLANK_SELECTED = range(KINDS)
SELECTED, UNSELECTED = (FP, TP, BLANK_SELECTED), (TN, FN, BLANK_UNSELECTED)
_LEAST_CHANCE = np.finfo(float).eps


@dataclass
class Profile:
    """A set of rows, measured. The rates and the mean are kept whole so that groups can be compared."""

    mean: Mean
    estimates: dict[str, Estimate] = field(default_factory=dict)
    rates: dict[str, Rate] = field(default_factory=dict)
    median: Median | None = None

    def add_rate(self, name: str, rate: Rate, if_empty: str = "no rows") -> None:
        self.rates[name] = rate
        self.estimates[name] = rate.estimate(if_empty)


def profile(rows: Scored, whole: Distribution) -> Profile:
    """Measure some rows. `whole` is the distribution of all scores."""
    result = Profile(Mean.of(lambda block: rows.scores[block], len(rows.scores), rows.weights, rows.counts))
    result.estimates["mean"] = result.mean.estimate()
    result.median = Median.of(rows.distribution, result.mean.size, rows.people)
    low, high = map(finite, result.median.bounds(critical_value()))
    result.estimates["median"] = Estimate(value=result.median.value, low=low, high=high, rows=rows.people)
    past_median = rows.scores < whole.median if rows.low_is_favourable else rows.scores > whole.median
    result.add_rate("scoring_rate", Counts(past_median.view(np.uint8), 2, rows.weights, rows.counts).rate((1,), (0,)))
    counts = counts_of(rows)
    add_rates(result, counts, rows)
    if rows.labels is None:
        return result
    known, chances = rows.with_labels(), rows.kind in ("probability", "decision")
    if rows.classes is not None:
        _add_ranking(result, known, counts, whole if chances else None)
    if rows.classes is None or chances or rows.kind == "rate":
        _add_losses(result, known, counts)
    return result


def decision_kinds(rows: Scored) -> Ints:
    """Each row's kind by decision and label: TN to BLANK_SELECTED."""
    decisions, classes = rows.decisions, rows.classes
    kinds = np.zeros(len(rows.scores), np.uint8) if decisions is None else decisions.view(np.uint8)
    if classes is not None:
        kinds = kinds + 2 * classes.view(np.uint8)
    return kinds if rows.labelled is None else np.where(rows.labelled, kinds, kinds % 2 + BLANK_UNSELECTED)


def counts_of(rows: Scored) -> Counts:
    return Counts(decision_kinds(rows), KINDS, rows.weights, rows.counts)


def add_rates(result: Profile, counts: Counts, rows: Scored) -> None:
    """Every rate that follows from the counts by decision and label."""
    if rows.labelled is not None:
        result.add_rate("labelled_share", counts.rate((TN, FP, FN, TP), (BLANK_UNSELECTED, BLANK_SELECTED)))
    if rows.threshold is not None:
        result.add_rate("selection_rate", counts.rate(SELECTED, UNSELECTED))
        sides = (UNSELECTED, SELECTED) if rows.low_is_favourable else (SELECTED, UNSELECTED)
        result.add_rate("favourable_rate", counts.rate(*sides))
        if rows.classes is not None:
            _add_error_rates(result, counts)
            _add_favourable_error_rates(result, counts, rows.low_is_favourable)


def cost(rows: Scored) -> tuple[str, float | None]:
    """The one figure by which a repair is priced: AUC for classes, and squared error for amounts."""
    if rows.classes is None:
        return "mse", profile(rows, rows.distribution).estimates["mse"].value
    return "auc", auc_estimate(rows).value


def auc_estimate(rows: Scored) -> Estimate:
    """The AUC with its interval, for rows whose labels are classes."""
    known = rows.with_labels()
    return _auc_estimate(known, known.positives(), counts_of(known))


def auc(everyone: Distribution, positives: Distribution, places: Ints | None = None) -> float:
    """From the positives' mean rank among all rows, with ties counted half. `places` are theirs in `everyone`."""
    mean_rank = 0.0
    for block, (values, lower, upper) in zip(blocks(len(positives.values), CHUNK), positives.chunks(), strict=True):
        found = everyone.search(values) if places is None else places[block]
        mean_rank += float((upper - lower) @ (everyone.ranks.take(found) + everyone.ranks[1:].take(found))) / 2
    share = positives.weight / everyone.weight
    # Rounding away the last bits lets a perfect ranking come out as exactly 1.
    return round(min(1.0, max(0.0, (mean_rank - share / 2) / max(1 - share, 1e-300))), 13)


def auc_of(scores: Floats, classes: Bools, weights: Floats | None = None) -> float:
    return auc(Distribution.of(scores, weights), Distribution.of(scores[classes], pick(weights, classes)))


def calibration(
    everyone: Distribution, positives: Distribution | None, whole: Distribution
) -> tuple[Floats, Floats, Floats]:
    """Within each decile of all scores: these rows' share, their mean score, and their outcome rate."""
    cuts = everyone.values.searchsorted(whole.deciles, side="right")
    shares = everyone.ranks[cuts[1:]] - everyone.ranks[cuts[:-1]]
    ranks, values = everyone.ranks, everyone.values
    totals = [
        (ranks[start + 1 : stop + 1] - ranks[start:stop]).dot(values[start:stop])
        for start, stop in pairwise(cuts.tolist())
    ]
    hits: Floats = np.zeros(len(shares))
    if positives:
        hits = np.diff(positives.share_at_most(whole.deciles)) * (positives.weight / everyone.weight)
    present = np.maximum(shares, 1e-300)
    return shares, (totals / present).clip(0, 1), hits / present


def log_losses(scores: Floats, classes: Bools) -> Floats:
    return -np.log(np.maximum(np.abs(scores - ~classes), _LEAST_CHANCE))


def _add_error_rates(result: Profile, counts: Counts) -> None:
    result.add_rate("tpr", counts.rate((TP,), (FN,)), NO_POSITIVES)
    result.add_rate("fnr", counts.rate((FN,), (TP,)), NO_POSITIVES)
    result.add_rate("fpr", counts.rate((FP,), (TN,)), NO_NEGATIVES)
    result.add_rate("precision", counts.rate((TP,), (FP,)), "no row is selected")
    result.add_rate("accuracy", counts.rate((TP, TN), (FP, FN)))
    # F1 is a rising function of the Jaccard index, which is a plain rate.
    f1 = counts.rate((TP,), (FP, FN)).estimate("no positive label or decision")
    if f1.value is not None and f1.low is not None and f1.high is not None:
        f1.value, f1.low, f1.high = (2 * index / (1 + index) for index in (f1.value, f1.low, f1.high))
    result.estimates["f1"] = f1


def _add_favourable_error_rates(result: Profile, counts: Counts, low_is_favourable: bool) -> None:
    """The error rates as the person sees them. They do not change if score and label are both turned round."""
    granted, denied, lucky, refused = (TN, FP, FN, TP) if low_is_favourable else (TP, FN, FP, TN)
    none_deserving, none_other = (NO_NEGATIVES, NO_POSITIVES) if low_is_favourable else (NO_POSITIVES, NO_NEGATIVES)
    result.add_rate("opportunity_rate", counts.rate((granted,), (denied,)), none_deserving)
    result.add_rate("undeserved_rate", counts.rate((lucky,), (refused,)), none_other)
    result.add_rate("favourable_precision", counts.rate((granted,), (lucky,)), "no favourable decision has a label")


def _auc_estimate(rows: Scored, hits: Distribution | None, counts: Counts) -> Estimate:
    positives, negatives = counts.rate((), (FN, TP)), counts.rate((), (TN, FP))
    if not hits or not negatives.total:
        return undefined(NO_NEGATIVES if hits else NO_POSITIVES if negatives.total else NO_LABELS, rows.people)
    # Among sorted rows with no ties, a row's place is its position.
    placed = len(rows.distribution.values) == len(rows.scores) and is_sorted(rows.scores)
    area = auc(rows.distribution, hits, np.flatnonzero(rows.classes) if placed and rows.classes is not None else None)
    low, high = auc_bounds(area, positives.size, negatives.size)
    return Estimate(value=area, low=low, high=high, rows=rows.people)


def _add_ranking(result: Profile, rows: Scored, counts: Counts, deciles_of: Distribution | None) -> None:
    hits = rows.positives()
    result.estimates["auc"] = _auc_estimate(rows, hits, counts)
    if deciles_of and not rows.has_weight:
        result.estimates["calibration_error"] = undefined(NO_LABELS, 0)
    elif deciles_of:
        shares, expected, observed = calibration(rows.distribution, hits, deciles_of)
        error = float(shares @ np.abs(observed - expected))
        # Each decile's error is half-normal if the scores are calibrated.
        spreads = np.sqrt(shares * expected * (1 - expected) / counts.rate((FN, TP), (TN, FP)).size)
        chance = float(0.8 * spreads.sum() + 1.2 * np.sqrt(spreads @ spreads))
        result.estimates["calibration_error"] = Estimate(
            value=error, low=max(0.0, error - chance), high=min(1.0, error + chance), chance=chance, rows=rows.people
        )


def _add_losses(result: Profile, rows: Scored, counts: Counts) -> None:
    labels, classes = rows.labels, rows.classes
    assert labels is not None
    exposure = rows.exposure if rows.kind == "rate" else None
    expected = rows.scores if exposure is None else rows.scores * exposure
    weights = rows.weights if exposure is None else rows.label_weights
    terms = {
        "mse": lambda block: (labels[block] - expected[block]) ** 2,
        "mae": lambda block: np.abs(labels[block] - expected[block]),
    }
    if classes is not None and exposure is None:
        terms["log_loss"] = lambda block: log_losses(expected[block], classes[block])
    if not rows.has_weight:
        result.estimates |= {name: undefined(NO_LABELS, 0) for name in (*terms, "actual_to_expected")}
        return

    def mean_of(term: Callable[[slice], Floats]) -> Mean:
        return Mean.of(term, len(expected), weights, rows.counts)

    with np.errstate(over="ignore", invalid="ignore"):
        for name, term in terms.items():
            result.estimates[name] = mean_of(term).estimate(least=0.0)

    base = float(np.average(expected, weights=weights))
    if base <= 0:
        result.estimates["actual_to_expected"] = undefined("the scores do not sum to more than 0", rows.people)
        return
    if classes is not None and exposure is None:
        rate = counts.rate((FN, TP), (TN, FP))
        actual, (low, high) = rate.value, rate.own_bounds()
    else:
        actual = float(np.average(labels, weights=weights))
        residual = mean_of(lambda block: labels[block] - actual / base * expected[block])
        low, high = (actual + end for end in residual.bounds(critical_value())) if actual else (-np.inf, np.inf)
        low = max(low, 0.0) if labels.min() >= 0 else low
    result.estimates["actual_to_expected"] = Estimate(
        value=actual / base, low=finite(low / base), high=finite(high / base), rows=rows.people
    )
