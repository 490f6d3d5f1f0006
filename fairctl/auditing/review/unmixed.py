"""An inferred attribute, measured: alone, or crossed with a known one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairctl.auditing.groupings import Grouping
from fairctl.auditing.review.compared import Figures, spanning
from fairctl.base.arrays import Ints
from fairctl.metrics.disparity import Group, compare_rates, standardised_gap
from fairctl.metrics.distances import DISTANCES
from fairctl.metrics.losses import NOTHING_EXPECTED, loss_names
from fairctl.metrics.performance import Profile
from fairctl.metrics.rates import KINDS, decision_kinds
from fairctl.metrics.review.inferred import Blend, Unmixing
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import critical_value, finite
from fairctl.tables.columns.groups import JOIN, joined
from fairctl.tables.columns.membership import InferredGroups

WEAK = "the probabilities say too little about this group"
NOT_ESTIMATED = "it is not estimated from probabilities of groups"


@dataclass(frozen=True)
class InferredGrouping:
    inferred: InferredGroups
    beside: Grouping | None = None
    """A known attribute, within each of whose groups the inferred ones are estimated apart."""

    @property
    def name(self) -> str:
        return JOIN.join([*(self.beside.parts if self.beside else []), self.inferred.attribute])

    def take(self, rows: Ints) -> "InferredGrouping":
        return InferredGrouping(self.inferred.take(rows), self.beside and self.beside.take(rows))

    def cells(self, scored: Scored) -> Iterator[tuple[list[str], Scored, Unmixing]]:
        """For all rows, or for those of each known group: the groups' names, the rows, and how to unmix them."""
        groups, probabilities = self.inferred.groups, self.inferred.probabilities
        if self.beside is None:
            yield groups, scored, Unmixing(probabilities, scored.weights, scored.counts)
            return
        for code, rows in enumerate(self.beside.members()):
            if code != self.beside.unknown and len(rows):
                own, names = scored.take(rows), [joined([self.beside.labels[code], group]) for group in groups]
                yield names, own, Unmixing(probabilities[rows], own.weights, own.counts)


@dataclass
class Unmixed:
    """The groups that can be estimated, in both ways, and what is known of every group."""

    regression: list[Group]
    weighted: list[Group]
    sizes: dict[str, dict[str, Estimate]]
    """Each group's `count` and `share`."""

    @classmethod
    def of(cls, grouping: InferredGrouping, scored: Scored) -> "Unmixed":
        result, whole = cls([], [], {}), scored.distribution
        for names, rows, unmixing in grouping.cells(scored):
            kinds = decision_kinds(rows)
            past_median = rows.outcome.past_median(rows.scores, whole.median)
            for code, name in enumerate(names):
                people, share = round(unmixing.people[code]), float(unmixing.totals[code] / whole.weight)
                result.sizes[name] = {
                    "count": Estimate(value=people, rows=people),
                    "share": Estimate(value=share, rows=people),
                }
                if unmixing.estimable[code]:
                    for groups, blend in (
                        (result.regression, unmixing.regression),
                        (result.weighted, unmixing.weighted),
                    ):
                        profile = _profile(blend, code, rows, kinds)
                        profile.add_rate("scoring_rate", blend.rate(past_median, code))
                        groups.append(Group(name, profile, compared=True, known=True, code=code))
        return result

    def figures(self, overall: Profile, reference: str | None, scored: Scored) -> Figures:
        """The audit's own rates, gaps and ratios. Their intervals span both estimates."""

        def compared(groups: Sequence[Group]) -> dict[str, Estimate]:
            smd = standardised_gap(groups, overall, scored.outcome)
            return compare_rates(groups, overall, reference) | {"smd": smd}

        first, second = compared(self.regression), compared(self.weighted)
        figures = Figures([group.name for group in self.regression])
        figures.summary = {metric: spanning(first[metric], second[metric]) for metric in first}
        for own, other in zip(self.regression, self.weighted, strict=True):
            for metric, estimate in own.profile.estimates.items():
                figures.each.setdefault(metric, []).append(spanning(estimate, other.profile.estimates[metric]))
        if "impact_ratio" in second:
            each = [group.profile.estimates["impact_ratio"] for group in self.weighted]
            figures.add_ratios("impact_ratio_weighted", (each, second["impact_ratio"]))
        for metric in DISTANCES:
            figures.add_undefined(metric, NOT_ESTIMATED, ratio=True)
        for metric in overall.estimates.keys() - {*figures.each, "count", "unfairness", "labelled_share"}:
            figures.add_undefined(metric, NOT_ESTIMATED)
        return figures


def _profile(blend: Blend, group: int, rows: Scored, kinds: Ints) -> Profile:
    result = Profile(blend.mean(rows.scores, group))
    result.estimates["mean"] = result.mean.estimate()
    result.add_outcomes(blend.counts(kinds, KINDS, group), rows)
    if "actual_to_expected" in loss_names(rows):
        result.estimates["actual_to_expected"] = _actual_to_expected(blend, group, rows)
    return result


def _actual_to_expected(blend: Blend, group: int, rows: Scored) -> Estimate:
    labelled = 1 if rows.labelled is None else rows.labelled
    actual, expected = rows.outcome_rates * labelled, rows.scores * labelled
    base = blend.mean(expected, group)
    if base.value <= 0:
        return undefined(NOTHING_EXPECTED, base.rows)
    ratio = max(0.0, blend.mean(actual, group).value / base.value)
    low, high = (
        ratio + end / base.value for end in blend.mean(actual - ratio * expected, group).bounds(critical_value())
    )
    return Estimate(value=ratio, low=finite(max(0.0, low)), high=finite(max(high, ratio)), rows=base.rows)
