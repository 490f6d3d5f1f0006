"""What can be measured on one set of rows, be it a group or the whole table."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.batch import Batch
from fairctl.metrics.losses import Losses, loss_names
from fairctl.metrics.ranking import auc_estimate, aucs, calibration_errors
from fairctl.metrics.rates import JACCARD, NO_LABELS, rates_of
from fairctl.metrics.scored import Scored
from fairctl.stats.counts import Counts
from fairctl.stats.distribution import Distribution, Distributions
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean, Rate
from fairctl.stats.median import median_estimates


@dataclass
class Profile:
    """A set of rows, measured. The rates and the mean are kept whole so that groups can be compared."""

    mean: Mean
    estimates: dict[str, Estimate] = field(default_factory=dict)
    rates: dict[str, Rate] = field(default_factory=dict)

    def add_rate(self, name: str, rate: Rate, if_empty: str = "no rows") -> None:
        self.rates[name] = rate
        self.estimates[name] = rate.estimate(if_empty)

    def add_outcomes(self, counts: Counts, rows: Scored) -> None:
        """All that follows from the counts by decision and label."""
        for name, (hits, misses, if_empty) in rates_of(rows).items():
            self.add_rate(name, counts.rate(hits, misses), if_empty)
        if "tpr" in self.rates:
            f1 = self.estimates["f1"] = counts.rate(JACCARD.hits, JACCARD.misses).estimate(JACCARD.if_empty)
            f1.value, f1.low, f1.high = (index and 2 * index / (1 + index) for index in (f1.value, f1.low, f1.high))


def profile(rows: Scored, whole: Distribution) -> Profile:
    """Measure some rows. `whole` is the distribution of all scores."""
    wholes = Distributions([whole])
    return profiles(Batch.alone(rows), wholes.medians, wholes.deciles)[0]


def profiles(batch: Batch, medians: Floats, deciles: Floats) -> list[Profile]:
    """For each set, the median and deciles are those of the whole that it belongs to: the table, or a segment."""
    rows = batch.rows
    means = batch.means(rows.scores.__getitem__, rows.weights)
    own_medians = median_estimates(batch.distributions, means)
    scoring = batch.counts(rows.outcome.past_median(rows.scores, batch.runs.spread(medians)).view(np.uint8), 2)
    found = []
    for mean, median, past_median, outcomes in zip(means, own_medians, scoring, batch.outcomes, strict=True):
        count = Estimate(value=mean.rows, rows=mean.rows)
        one = Profile(mean, {"count": count, "mean": mean.estimate(), "median": median})
        one.add_rate("scoring_rate", past_median.rate((1,), (0,)))
        one.add_outcomes(outcomes, rows)
        found.append(one)
    if rows.labels is not None:
        _add_label_metrics(found, batch, deciles)
    return found


def _add_label_metrics(found: list[Profile], batch: Batch, deciles: Floats) -> None:
    rows = batch.rows
    names = [*["auc"] * (rows.classes is not None), *["calibration_error"] * rows.are_chances, *loss_names(rows)]
    known, has_labels = batch.labelled()
    for one in compress(found, ~has_labels):
        one.estimates |= {name: undefined(NO_LABELS, 0) for name in names}
    if known is None:
        return
    losses = Losses(known)
    figures = {name: losses.estimates(name) for name in loss_names(rows)}
    if rows.classes is not None:
        figures["auc"] = aucs(known)
    if rows.are_chances:
        figures["calibration_error"] = calibration_errors(known, deciles[has_labels])
    for place, one in enumerate(compress(found, has_labels)):
        one.estimates |= {name: each[place] for name, each in figures.items()}


def cost(rows: Scored) -> tuple[str, float | None]:
    """The one figure by which a repair is priced: AUC for classes, and squared error for amounts."""
    if rows.classes is not None:
        return "auc", auc_estimate(rows).value
    known = rows.with_labels()
    return "mse", Losses(Batch.alone(known)).estimates("mse")[0].value if known.has_weight else None
