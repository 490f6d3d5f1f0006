"""One score measured over some rows: overall, by group, and between groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from operator import call, methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from fairctl.auditing.groupings import Grouping, require_reference
from fairctl.base.arrays import Ints, tally
from fairctl.base.runner import Runner
from fairctl.metrics.batch import Batch
from fairctl.metrics.chance import Chance
from fairctl.metrics.disparity import Group, compare_rates, standardised_gap
from fairctl.metrics.groups import compare_distances, measure_groups, prepare_for_groups
from fairctl.metrics.performance import Profile, profiles
from fairctl.metrics.rates import KINDS, decision_kinds
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.scored import Scored
from fairctl.stats.counts import Counts
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.runs import CHUNK, Runs, packed

if TYPE_CHECKING:
    from fairctl.tables.columns.segments import Segments

LEAST_THREADED_ROWS = 200_000
"""With fewer, most of the time is spent in the interpreter, for which threads would only queue."""
MOST_THREADED_ROWS = 20_000_000
"""Above this, two groups at once would strain memory."""
MOST_SEGMENTS_AT_ONCE = 32

GroupKey = tuple[str, int]
"""A grouping's name, and a group's code in it."""


@dataclass
class Split:
    """The groups of one attribute or intersection, measured and compared."""

    grouping: Grouping
    groups: list[Group]
    """Those that have weight."""
    reference: str | None
    """The group that the user chose to compare with. In a segment, it may have no rows."""
    summary: dict[str, Estimate]

    @property
    def absent(self) -> list[str]:
        present = {group.code for group in self.groups}
        return [label for code, label in enumerate(self.grouping.labels) if code not in present] + self.grouping.empty


@dataclass
class Measured:
    score: str
    segment: str | None
    rows: Ints | None
    """For a segment, the position in the table of each of its rows, which are in the order of their scores."""
    scored: Scored
    overall: Profile
    splits: list[Split]

    def metrics(self) -> list[Metric]:
        def at(estimates: dict[str, Estimate], *place: str) -> list[Metric]:
            return placed(estimates, self.score, *place, segment=self.segment)

        found = at(self.overall.estimates)
        for split in self.splits:
            found += at(split.summary, split.grouping.name)
            for group in split.groups:
                found += at(group.profile.estimates, split.grouping.name, group.name)
            for name in split.absent:
                found += at({"count": Estimate(value=0, rows=0, note="no rows with weight")}, split.grouping.name, name)
        return found

    def at_threshold(self, threshold: float, attributes: Sequence[str]) -> "Measured":
        """These attributes' rates, gaps and ratios, if the cut-off were another."""
        scored = replace(self.scored, threshold=threshold)

        def decided(before: Profile, rows: Scored) -> Profile:
            after = replace(before, estimates=dict(before.estimates), rates=dict(before.rates))
            after.add_outcomes(Counts(decision_kinds(rows), KINDS, rows.weights, rows.counts), rows)
            return after

        overall, splits = decided(self.overall, scored), []
        for split in self.splits:
            if split.grouping.name in attributes:
                members = split.grouping.members()
                groups = [replace(g, profile=decided(g.profile, scored.take(members[g.code]))) for g in split.groups]
                splits.append(replace(split, groups=groups, summary=compare_rates(groups, overall, split.reference)))
        return replace(self, scored=scored, overall=overall, splits=splits)


@dataclass
class Measurer:
    groupings: list[Grouping]
    references: Mapping[str, str]
    min_share: float
    runner: Runner

    def measure(self, score: str, scored: Scored, segments: "Segments | None") -> Iterator[Measured]:
        """The whole table, then each segment that has weight. A segment compares the same groups, at the same cut-off.

        The rows are sorted once, so that every group and segment taken from them is sorted already.
        """
        order = scored.rising_order()
        ranked, *groupings = self._each([scored, *self.groupings], methodcaller("take", order), scored)
        if not segments:
            # At 100 million rows, it would add most of a gigabyte to the peak.
            del order
        [(overall, splits)] = self._measured(Batch(ranked, Runs.of_lengths([len(ranked.scores)])), groupings, None)
        scored.distribution = ranked.distribution
        ranked.release()
        for split, grouping in zip(splits, self.groupings, strict=True):
            split.grouping = grouping
        yield Measured(score, None, None, scored, overall, splits)
        if not segments:
            return
        compared = {(split.grouping.name, group.code) for split in splits for group in split.groups if group.compared}
        # One pass puts each segment's rows side by side, which is much kinder to the cache than a pass for each.
        codes = segments.codes.take(order)
        by_segment = methodcaller("take", np.argsort(codes, kind="stable"))
        ranked, order, *groupings = self._each([ranked, order, *groupings], by_segment, scored)
        del by_segment
        lengths = tally(codes, len(segments.labels))
        names, runs = list(compress(segments.labels, lengths)), Runs.of_lengths(lengths[lengths > 0])
        for pack in packed(range(len(runs)), lambda place: max(runs.lengths[place], CHUNK // MOST_SEGMENTS_AT_ONCE)):
            some = slice(pack[0], pack[-1] + 1)
            span = slice(runs.bounds[some.start], runs.bounds[some.stop])
            wholes = Batch(ranked.take(span), Runs.of_lengths(runs.lengths[some]))
            found = self._measured(wholes, [grouping.take(span) for grouping in groupings], compared)
            for place, (name, (overall, splits)) in enumerate(zip(names[some], found, strict=True)):
                yield Measured(score, name, order[span][wholes.runs.slices[place]], wholes.own(place), overall, splits)
            self.runner.report("Measuring segments", some.stop, len(names))

    def _measured(
        self, wholes: Batch, groupings: list[Grouping], compared: set[GroupKey] | None
    ) -> Iterator[tuple[Profile, list[Split]]]:
        """The table, or some segments at once. For these, `compared` holds the groups that the table compares."""
        scores = wholes.distributions
        jobs = [lambda: profiles(wholes, scores.medians, scores.deciles)]
        overalls = self._each([*jobs, *[lambda: prepare_for_groups(wholes)] * bool(groupings)], call, wholes.rows)[0]
        found = self._group_profiles(wholes, groupings, "Measuring groups" if compared is None else None)
        for overall, own, whole, rows in zip(overalls, found, scores.each, wholes.runs.slices, strict=True):
            chance, splits = Chance(whole), []
            for grouping in groupings:
                groups = list(self._groups(grouping, own, compared))
                reference = self.references.get(grouping.name)
                if compared is None:
                    require_reference(reference, grouping.name, [group.name for group in groups if group.compared])
                summary = compare_rates(groups, overall, reference) | compare_distances(groups, overall.mean, chance)
                summary["smd"] = standardised_gap(groups, overall, wholes.rows.outcome)
                splits.append(Split(grouping.take(rows), groups, reference, summary))
            if each_w1 := [split.summary["w1"] for split in splits if len(split.grouping.parts) == 1]:
                overall.estimates["unfairness"] = _total(each_w1)
            yield overall, splits

    def _group_profiles(
        self, wholes: Batch, groupings: list[Grouping], step: str | None
    ) -> list[dict[GroupKey, Profile]]:
        """For each whole, those of the groups that have rows in it."""

        def measure(batch: list[tuple[GroupKey, Ints]]) -> list[tuple[GroupKey, int, Profile]]:
            keys, members = zip(*batch, strict=True)
            return [(keys[group], whole, one) for group, whole, one in measure_groups(members, wholes)]

        found: list[dict[GroupKey, Profile]] = [{} for _ in range(len(wholes.runs))]
        for batch in self.runner.map(measure, _batches(groupings), step, threaded=_threaded(wholes.rows)):
            for key, whole, one in batch:
                found[whole][key] = one
        return found

    def _groups(
        self, grouping: Grouping, profiles: dict[GroupKey, Profile], compared: set[GroupKey] | None
    ) -> Iterator[Group]:
        for code, label in enumerate(grouping.labels):
            if own := profiles.get(key := (grouping.name, code)):
                known = code != grouping.unknown
                large = (own.estimates["share"].value or 0.0) >= self.min_share if compared is None else key in compared
                yield Group(label, own, compared=known and large, known=known, code=code)

    def _each(self, items: Sequence[Any], job: Callable[[Any], Any], scored: Scored) -> list[Any]:
        return list(self.runner.map(job, items, threaded=_threaded(scored)))


def _threaded(scored: Scored) -> bool:
    return LEAST_THREADED_ROWS < len(scored.scores) <= MOST_THREADED_ROWS


def _batches(groupings: list[Grouping]) -> Iterator[list[tuple[GroupKey, Ints]]]:
    """The rows of every group that has some. Small groups go together, and a large one alone."""
    members = (((own.name, code), rows) for own in groupings for code, rows in enumerate(own.members()) if len(rows))
    return packed(members, lambda member: len(member[1]))


def _total(estimates: list[Estimate]) -> Estimate:
    if any(estimate.value is None for estimate in estimates):
        return undefined("an attribute's w1 is undefined")
    value, low, high, chance = np.array([(e.value, e.low, e.high, e.chance) for e in estimates]).sum(axis=0).tolist()
    return Estimate(value=value, low=low, high=high, chance=chance)
