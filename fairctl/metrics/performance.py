"""What can be measured on one set of rows, be it a group or the whole table."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick, tally
from fairctl.stats.distribution import Distribution
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean, Rate, auc_bounds, critical_value, finite

NO_POSITIVES = "no positive labels"
NO_NEGATIVES = "no negative labels"
TN, FP, FN, TP = range(4)


@dataclass
class Scored:
    """One score column with all that is known about its rows."""

    scores: Floats
    weights: Floats | None = None
    labels: Bools | Floats | None = None
    """Booleans for classes, floats for amounts."""
    exposure: Floats | None = None
    threshold: float | None = None
    low_is_favourable: bool = False

    @property
    def classes(self) -> Bools | None:
        return self.labels if self.labels is not None and self.labels.dtype == bool else None  # type: ignore[return-value]

    @property
    def decisions(self) -> Bools | None:
        return None if self.threshold is None else self.scores >= self.threshold

    @cached_property
    def distribution(self) -> Distribution:
        return Distribution.of(self.scores, self.weights)

    @cached_property
    def places(self) -> Ints:
        return self.distribution.places_of(self.scores)

    def prepare_for_groups(self) -> None:
        """Compute what all groups share now, while little else is in memory and no thread has to wait for it."""
        _ = self.places, self.distribution.area

    def release(self) -> None:
        """Forget the sorted scores, which at 100 million rows take gigabytes."""
        for name in ("distribution", "places"):
            vars(self).pop(name, None)

    def positives(self) -> Distribution | None:
        """The scores of the rows with a positive label, if any has weight."""
        weights = pick(self.weights, self.classes)
        scores = self.scores[self.classes]
        return Distribution.of(scores, weights) if len(scores) and (weights is None or weights.any()) else None

    def take(self, rows: Ints) -> "Scored":
        arrays = {name: pick(getattr(self, name), rows) for name in ("scores", "weights", "labels", "exposure")}
        return replace(self, **arrays)


class Counts:
    """Weight, effective size and rows for each of a few kinds of row."""

    def __init__(self, kinds: Ints, count: int, weights: Floats | None) -> None:
        self._rows = tally(kinds, count).tolist()
        self._weights = self._rows if weights is None else tally(kinds, count, weights).tolist()
        self._squares = self._rows if weights is None else tally(kinds, count, weights * weights).tolist()

    def rate(self, hits: tuple[int, ...], misses: tuple[int, ...]) -> Rate:
        kinds = hits + misses
        total, squares = sum(self._weights[k] for k in kinds), sum(self._squares[k] for k in kinds)
        size = total**2 / squares if squares else 0.0
        return Rate(sum(self._weights[k] for k in hits), total, size, sum(self._rows[k] for k in kinds))


@dataclass
class Profile:
    """A set of rows, measured. The rates and the mean are kept whole so that groups can be compared."""

    mean: Mean
    estimates: dict[str, Estimate] = field(default_factory=dict)
    rates: dict[str, Rate] = field(default_factory=dict)

    def add_rate(self, name: str, rate: Rate, if_empty: str = "no rows") -> None:
        self.rates[name] = rate
        self.estimates[name] = rate.estimate(if_empty)


def profile(rows: Scored, whole: Distribution) -> Profile:
    """Measure some rows. `whole` is the distribution of all scores."""
    result = Profile(Mean.of(lambda block: rows.scores[block], len(rows.scores), rows.weights))
    result.estimates["mean"] = result.mean.estimate()
    median = whole.interpolated_quantile(np.array([0.5]))[0]
    favoured = rows.scores < median if rows.low_is_favourable else rows.scores > median
    result.add_rate("scoring_rate", Counts(favoured.view(np.uint8), 2, rows.weights).rate((1,), (0,)))

    decisions, classes = rows.decisions, rows.classes
    kinds = np.zeros(len(rows.scores), np.uint8) if decisions is None else decisions.view(np.uint8)
    counts = Counts(kinds if classes is None else kinds + 2 * classes.view(np.uint8), 4, rows.weights)
    if decisions is not None:
        sides = ((FP, TP), (TN, FN))
        result.add_rate("selection_rate", counts.rate(*sides))
        result.add_rate("favourable_rate", counts.rate(*(sides[::-1] if rows.low_is_favourable else sides)))
        if classes is not None:
            _add_error_rates(result, counts)
    probabilities = whole.values[0] >= 0 and whole.values[-1] <= 1
    if classes is not None:
        _add_ranking(result, rows, counts, whole if probabilities and rows.exposure is None else None)
    if rows.labels is not None and (classes is None or probabilities or rows.exposure is not None):
        _add_losses(result, rows, rows.labels, counts)
    return result


def cost(rows: Scored) -> tuple[str, float | None]:
    """The one figure by which a repair is priced: AUC for classes, and squared error for amounts."""
    if rows.classes is None:
        return "mse", profile(rows, rows.distribution).estimates["mse"].value
    positives = rows.positives()
    return "auc", auc(rows.distribution, positives) if positives and positives.rows < rows.distribution.rows else None


def auc(everyone: Distribution, positives: Distribution) -> float:
    """From the positives' mean rank among all rows, with ties counted half."""
    mean_rank = 0.0
    for values, lower, upper in positives.chunks():
        places = everyone.search(values)
        mean_rank += float((upper - lower) @ (everyone.ranks[places] + everyone.ranks[places + 1])) / 2
    share = positives.weight / everyone.weight
    # Rounding away the last bits lets a perfect ranking come out as exactly 1.
    return round(float(np.clip((mean_rank - share / 2) / max(1 - share, 1e-300), 0, 1)), 13)


def auc_of(scores: Floats, classes: Bools, weights: Floats | None = None) -> float:
    return auc(Distribution.of(scores, weights), Distribution.of(scores[classes], pick(weights, classes)))


def calibration(
    everyone: Distribution, positives: Distribution | None, whole: Distribution
) -> tuple[Floats, Floats, Floats]:
    """Within each decile of all scores: these rows' share, their mean score, and their outcome rate."""
    edges = np.append(-np.inf, whole.quantile(np.linspace(0.1, 1, 10)))
    cuts = np.searchsorted(everyone.values, edges, side="right")
    shares = np.diff(everyone.ranks[cuts])
    totals = [np.diff(everyone.ranks[start : stop + 1]) @ everyone.values[start:stop] for start, stop in pairwise(cuts)]
    hits = np.diff(positives.share_at_most(edges)) * positives.weight / everyone.weight if positives else np.zeros(10)
    return shares, np.clip(totals / np.maximum(shares, 1e-300), 0, 1), hits / np.maximum(shares, 1e-300)


def log_losses(scores: Floats, classes: Bools) -> Floats:
    return -np.log(np.maximum(np.abs(scores - ~classes), np.finfo(float).eps))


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


def _add_ranking(result: Profile, rows: Scored, counts: Counts, deciles_of: Distribution | None) -> None:
    positives, negatives = counts.rate((), (FN, TP)), counts.rate((), (TN, FP))
    everyone = rows.distribution
    hits = rows.positives()
    if hits and negatives.total:
        area = auc(everyone, hits)
        low, high = auc_bounds(area, positives.size, negatives.size)
        result.estimates["auc"] = Estimate(value=area, low=low, high=high, rows=everyone.rows)
    else:
        result.estimates["auc"] = undefined(NO_NEGATIVES if hits else NO_POSITIVES, everyone.rows)
    if deciles_of:
        shares, expected, observed = calibration(everyone, hits, deciles_of)
        error = float(shares @ np.abs(observed - expected))
        # Each decile's error is half-normal if the scores are calibrated.
        spreads = np.sqrt(shares * expected * (1 - expected) / result.mean.size)
        chance = float(0.8 * spreads.sum() + 1.2 * np.linalg.norm(spreads))
        result.estimates["calibration_error"] = Estimate(
            value=error, low=max(0.0, error - chance), high=min(1.0, error + chance), chance=chance, rows=everyone.rows
        )


def _add_losses(result: Profile, rows: Scored, labels: Bools | Floats, counts: Counts) -> None:
    size, classes = len(rows.scores), rows.classes
    expected = rows.scores if rows.exposure is None else rows.scores * rows.exposure
    terms = {
        "mse": lambda block: (labels[block] - expected[block]) ** 2,
        "mae": lambda block: np.abs(labels[block] - expected[block]),
    }
    if classes is not None and rows.exposure is None:
        terms["log_loss"] = lambda block: log_losses(expected[block], classes[block])
    with np.errstate(over="ignore", invalid="ignore"):
        for name, term in terms.items():
            result.estimates[name] = Mean.of(term, size, rows.weights).estimate(least=0.0)

    base = result.mean.value if rows.exposure is None else float(np.average(expected, weights=rows.weights))
    if base <= 0:
        result.estimates["actual_to_expected"] = undefined("the scores do not sum to more than 0", size)
        return
    if classes is not None:
        rate = counts.rate((FN, TP), (TN, FP))
        actual, (low, high) = rate.value, rate.bounds(critical_value())
    else:
        actual = float(np.average(labels, weights=rows.weights))
        residual = Mean.of(lambda block: labels[block] - actual / base * expected[block], size, rows.weights)
        low, high = (actual + end for end in residual.bounds(critical_value())) if actual else (-np.inf, np.inf)
    result.estimates["actual_to_expected"] = Estimate(
        value=actual / base, low=finite(low / base), high=finite(high / base), rows=size
    )
