"""One score measured over some rows: overall, by group, and between groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from operator import call, methodcaller
from typing import Any

import numpy as np

from fairctl.auditing.groupings import Grouping
from fairctl.base.arrays import Ints, rows_by_code, tally
from fairctl.base.errors import quoted, require
from fairctl.base.runner import Runner
from fairctl.metrics.chance import Chance
from fairctl.metrics.disparity import Group, compare_rates, standardised_gap
from fairctl.metrics.groups import compare_distances, measure_group
from fairctl.metrics.performance import Profile, add_rates, counts_of, profile
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.order import sorting_order
from fairctl.tables.columns.segments import Segments

LEAST_THREADED_ROWS = 100_000
"""A smaller group spends most of its time in the interpreter, for which threads would only queue."""
MOST_THREADED_ROWS = 20_000_000
"""Above this, two groups at once would strain memory."""


@dataclass
class Split:
    """The groups of one attribute or intersection, measured and compared."""

    grouping: Grouping
    groups: list[Group]
    """Those that have weight."""
    absent: dict[str, int]
    """The people in each of the others."""
    reference: Group | None
    summary: dict[str, Estimate] = field(default_factory=dict)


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
            for name, people in split.absent.items():
                count = Estimate(value=people, rows=people, note="no rows with weight")
                found += at({"count": count}, split.grouping.name, name)
        return found

    def at_threshold(self, threshold: float, attributes: Sequence[str]) -> "Measured":
        """These attributes' rates, gaps and ratios, if the cut-off were another."""
        scored = replace(self.scored, threshold=threshold)

        def decided(before: Profile, rows: Scored) -> Profile:
            after = replace(before, estimates=dict(before.estimates), rates=dict(before.rates))
            add_rates(after, counts_of(rows), rows)
            return after

        overall, splits = decided(self.overall, scored), []
        for split in self.splits:
            if split.grouping.name in attributes:
                members = rows_by_code(split.grouping.codes, len(split.grouping.labels))
                groups = [replace(g, profile=decided(g.profile, scored.take(members[g.code]))) for g in split.groups]
                reference = next(
                    (new for new, old in zip(groups, split.groups, strict=True) if old is split.reference), None
                )
                splits.append(
                    Split(split.grouping, groups, split.absent, reference, compare_rates(groups, overall, reference))
                )
        return replace(self, scored=scored, overall=overall, splits=splits)


@dataclass
class Measurer:
    groupings: list[Grouping]
    references: Mapping[str, str]
    min_share: float
    runner: Runner

    def measure(self, score: str, scored: Scored, segments: Segments | None) -> Iterator[Measured]:
        """The whole table, then each segment that has weight. A segment compares the same groups, at the same cut-off.

        The rows are sorted once, so that every group and segment taken from them is sorted already.
        """
        order = sorting_order(scored.scores)
        columns = [scored, *(grouping.codes for grouping in self.groupings)]
        ranked, *codes = self._each(columns, methodcaller("take", order), scored)
        if not segments:
            # At 100 million rows, it would add most of a gigabyte to the peak.
            del order
        overall, splits = self._measured(ranked, codes, None)
        scored.distribution = ranked.distribution
        ranked.release()
        whole = Measured(score, None, None, scored, overall, splits)
        yield whole
        if not segments:
            return
        # One pass puts each segment's rows side by side, which is much kinder to the cache than a pass for each.
        by_segment, spans = _runs(segments.codes.take(order), len(segments.labels))
        ranked, order, *codes = self._each([ranked, order, *codes], methodcaller("take", by_segment), scored)
        del by_segment
        for done, (name, span) in enumerate(zip(segments.labels, spans, strict=True), 1):
            own, own_codes = ranked.take(span), [each[span] for each in codes]
            if own.has_weight:
                overall, splits = self._measured(own, own_codes, whole)
                for split, each in zip(splits, own_codes, strict=True):
                    split.grouping = replace(split.grouping, codes=each)
                yield Measured(score, name, order[span], own, overall, splits)
            self.runner.report("Measuring segments", done, len(spans))

    def _measured(self, ranked: Scored, codes: list[Ints], whole: Measured | None) -> tuple[Profile, list[Split]]:
        chance = Chance(ranked.distribution)
        jobs = [lambda: profile(ranked, ranked.distribution), *[ranked.prepare_for_groups] * bool(self.groupings)]
        overall = self._each(jobs, call, ranked)[0]
        overall.estimates["count"] = Estimate(value=ranked.people, rows=ranked.people)
        splits = []
        for place, grouping in enumerate(self.groupings):
            split = self._split(grouping, codes[place], ranked, whole.splits[place] if whole else None)
            split.summary = self._compared(split, overall, ranked, chance)
            splits.append(split)
        if each_w1 := [split.summary["w1"] for split in splits if len(split.grouping.parts) == 1]:
            overall.estimates["unfairness"] = _total(each_w1)
        return overall, splits

    def _each(self, items: Sequence[Any], job: Callable[[Any], Any], scored: Scored) -> list[Any]:
        threaded = 2 * LEAST_THREADED_ROWS < len(scored.scores) <= MOST_THREADED_ROWS
        return list(self.runner.map(job, items, threaded=threaded))

    def _split(self, grouping: Grouping, codes: Ints, scored: Scored, in_whole: Split | None) -> Split:
        def measure(rows: Ints) -> tuple[int, Profile | None]:
            own = scored.take(rows)
            return own.people, measure_group(own, rows, scored) if own.has_weight else None

        members = rows_by_code(codes, len(grouping.labels))
        threaded = LEAST_THREADED_ROWS * len(members) < len(codes) <= MOST_THREADED_ROWS
        step = None if in_whole else f"Measuring {grouping.name}"
        chosen = {group.code for group in in_whole.groups if group.compared} if in_whole else None
        groups, absent = [], {}
        for code, (people, measured) in enumerate(self.runner.map(measure, members, step, threaded=threaded)):
            if measured is None:
                absent[grouping.labels[code]] = people
                continue
            measured.estimates["count"] = Estimate(value=people, rows=people)
            known = code != grouping.unknown
            large = (measured.estimates["share"].value or 0.0) >= self.min_share if chosen is None else code in chosen
            groups.append(Group(grouping.labels[code], measured, compared=known and large, known=known, code=code))
        name = self.references.get(grouping.name)
        reference = next((group for group in groups if group.name == name and group.compared), None)
        require(
            reference or name is None or in_whole,
            f"The reference group {quoted(name)} of {quoted(grouping.name)} has no rows, or is under --min-share.",
        )
        return Split(grouping, groups, absent | dict.fromkeys(grouping.empty, 0), reference)

    def _compared(self, split: Split, overall: Profile, scored: Scored, chance: Chance) -> dict[str, Estimate]:
        return {
            **compare_rates(split.groups, overall, split.reference),
            "smd": standardised_gap(split.groups, overall, scored.outcome),
            **compare_distances(split.groups, overall.mean, chance),
        }


def _runs(codes: Ints, count: int) -> tuple[Ints, list[slice]]:
    """The order that brings equal codes together, and where in it each code lies."""
    ends = accumulate(tally(codes, count).tolist(), initial=0)
    return np.argsort(codes, kind="stable"), [slice(start, stop) for start, stop in pairwise(ends)]


def _total(estimates: list[Estimate]) -> Estimate:
    if any(estimate.value is None for estimate in estimates):
        return undefined("an attribute's w1 is undefined")
    value, low, high, chance = np.array([(e.value, e.low, e.high, e.chance) for e in estimates]).sum(axis=0).tolist()
    return Estimate(value=value, low=low, high=high, chance=chance)
