"""One score column with all that is known about its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick
from fairctl.metrics.kinds import Kind, kind_of
from fairctl.metrics.outcome import End, Outcome
from fairctl.stats.distribution import Distribution
from fairctl.stats.order import sorting_order
from fairctl.tables.columns.labels import Labels
from fairctl.tables.columns.weights import Weights

_PER_ROW = ("scores", "weights", "labels", "exposure", "counts", "labelled")


@dataclass
class Scored:
    scores: Floats
    weights: Floats | None = None
    """What a row weighs in every figure: its weight, count and exposure multiplied."""
    labels: Bools | Floats | None = None
    """Booleans for classes, floats for amounts. With exposure, a label is the total over the row's time at risk."""
    exposure: Floats | None = None
    threshold: float | None = None
    outcome: Outcome = field(default_factory=Outcome)
    counts: Floats | None = None
    """How many people each row stands for. One with no weight stands for none, so it cannot pad a small group."""
    labelled: Bools | None = None
    """If some labels are blank, the rows that have one. Read labels through `with_labels`."""
    stated_kind: Kind | None = None

    @classmethod
    def read(
        cls, scores: Floats, weights: Weights, labels: Labels | None, favourable: End | None, *, amounts: bool = False
    ) -> "Scored":
        """From a table's columns. `amounts` says that the scores are no probabilities, however small."""
        counts = weights.counts
        if weights.mass is not None and not weights.mass.all():
            counts = (weights.mass > 0) * (1.0 if counts is None else counts)
        return cls(
            scores,
            weights.mass,
            labels.values if labels else None,
            weights.exposure,
            outcome=Outcome(favourable),
            counts=counts,
            labelled=labels.known if labels else None,
            stated_kind=kind_of(scores, exposure=weights.exposure is not None, amounts=True) if amounts else None,
        )

    @cached_property
    def kind(self) -> Kind:
        amounts = self.labels is not None and self.classes is None
        return self.stated_kind or kind_of(self.scores, exposure=self.exposure is not None, amounts=amounts)

    @property
    def low_is_favourable(self) -> bool:
        return self.outcome.low_is_favourable

    @property
    def classes(self) -> Bools | None:
        return self.labels if self.labels is not None and self.labels.dtype == bool else None  # type: ignore[return-value]

    @property
    def are_chances(self) -> bool:
        """Whether a score is the chance of a label of two classes."""
        return self.classes is not None and self.kind in ("probability", "decision")

    @property
    def are_prices(self) -> bool:
        """Whether a score is an expected amount, or a rate, with outcomes to set it against."""
        return self.labels is not None and (self.kind == "rate" or (self.kind == "amount" and self.classes is None))

    @property
    def decisions(self) -> Bools | None:
        """Who is selected."""
        return None if self.threshold is None else self.scores >= self.threshold

    @property
    def favoured(self) -> Bools | None:
        """Who gets the favourable decision."""
        decisions = self.decisions
        return None if decisions is None else self.outcome.favoured(decisions)

    @cached_property
    def people(self) -> int:
        return len(self.scores) if self.counts is None else round(float(self.counts.sum()))

    @property
    def has_weight(self) -> bool:
        return len(self.scores) > 0 and (self.weights is None or bool(self.weights.any()))

    @cached_property
    def label_weights(self) -> Floats | None:
        """The weights without the exposure, which a label holds already."""
        if self.exposure is None or self.weights is None:
            return self.weights
        return np.divide(self.weights, self.exposure, out=np.zeros(len(self.scores)), where=self.exposure > 0)

    @property
    def outcome_rates(self) -> Floats:
        """The labels on the scores' scale. A row with no exposure has no weight."""
        assert self.labels is not None
        if self.exposure is None:
            return self.labels * 1.0
        return np.divide(self.labels, self.exposure, out=np.zeros(len(self.scores)), where=self.exposure > 0)

    @cached_property
    def distribution(self) -> Distribution:
        return Distribution.of(self.scores, self.weights, self.people)

    @cached_property
    def places(self) -> Ints:
        return self.distribution.places_of(self.scores)

    def release(self) -> None:
        """Forget the sorted scores, which at 100 million rows take gigabytes."""
        for name in ("distribution", "places"):
            vars(self).pop(name, None)

    def with_labels(self) -> "Scored":
        """The rows whose label is known."""
        return self if self.labelled is None else replace(self.take(np.flatnonzero(self.labelled)), labelled=None)

    def rising_order(self) -> Ints:
        """The rows that have weight, in the order of their scores."""
        order = sorting_order(self.scores)
        return order if self.weights is None or self.weights.all() else order[self.weights[order] > 0]

    def take(self, rows: Ints | slice) -> "Scored":
        return replace(self, stated_kind=self.kind, **{name: pick(getattr(self, name), rows) for name in _PER_ROW})
