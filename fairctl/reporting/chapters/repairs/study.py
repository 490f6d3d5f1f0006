"""What a repair by transport would do to the audited rows, and what it would cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.models.parity.goals import epsilons_for
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.bounds import natural_bounds
from fairctl.repairs.choices import MIN_CELL
from fairctl.repairs.effects.changes import Changes
from fairctl.repairs.effects.figures import accuracy, group_subsets
from fairctl.repairs.transport.fitter import Fitter, TooFewCells
from fairctl.reporting.chapters.repairs.effects import (
    FIGURES,
    STUDY_ROWS,
    UNFAIRNESS,
    changes_of,
    repair_sentence,
    sample_of,
    score_charts,
    winners_chart,
)
from fairctl.reporting.charts import Arrows, Chart, Lines, Series, Waterfall
from fairctl.reporting.contents import Examined, Part

MOST_ORDERED_ATTRIBUTES = 4
TITLE = "What a repair would cost"
INTRO = (
    "This trial moves {score} so that every group has the same distribution. It keeps the overall mean, and {order}. "
    "It must read each person's sensitive attributes, which some law forbids: the search command looks for a repair "
    "that does not. Figures here are in-sample: the repair was fitted on the rows that it is measured on."
)
ORDER_KEPT = "the order of people within each group"
ORDER_KEPT_IN_CELLS = (
    "the order of people within each combination of groups; people of one group who differ in another attribute can "
    "change places"
)
UNCONTROLLED = (
    " It ignores the controls, so it also closes the part of the gap that they explain. To repair inside each level or "
    "product, give mitigate --within."
)


@dataclass
class Trial:
    scores: Floats
    w1: list[float]
    cost: float | None

    @property
    def unfairness(self) -> float:
        return sum(self.w1)


def study_part(examined: Examined) -> Part:
    if not examined.inputs.groups:
        examined.settings.refuse("needs --sensitive", "epsilon")
        return Part(TITLE)
    if len(next(iter(examined.inputs.scored.values())).distribution.values) <= 2:
        need = "needs scores, not decisions, in --score"
    else:
        try:
            return Study(examined).part()
        except TooFewCells:
            need = f"needs two groups of {MIN_CELL} rows or more for each attribute in --sensitive"
    examined.settings.refuse(need, "epsilon")
    return Part(TITLE, left_out=[f"The cost of a repair {need}."])


class Study:
    def __init__(self, examined: Examined) -> None:
        self._examined, self._names = examined, list(examined.inputs.groups)
        self._score, scored = next(iter(examined.inputs.scored.items()))
        self._sample = sample_of(examined, scored, scored.scores)
        rows, groups = self._sample.scored, self._sample.groups.values()
        self._fitter = Fitter(
            rows.scores,
            rows.weights,
            [found.codes for found in groups],
            [found.known for found in groups],
            examined.runner,
            bounds=natural_bounds(rows.scores, rows.kind),
            people=rows.counts,
        )
        self._fitter.require_two_groups_each()
        self._exact = [0.0] * len(self._names)
        self._epsilons = epsilons_for(self._names, examined.settings.epsilon, self._exact)
        self._cost_name = next((name for name, value in accuracy(rows).items() if value is not None), "")
        self._trials: dict[tuple[object, ...], Trial] = {}
        self._stages = self._path(self._exact)
        self._sample.after = self._stages[-1].scores

    def part(self) -> Part:
        sample = self._sample
        changes = changes_of(self._examined, sample, self._selected())
        intro = INTRO.format(score=self._score, order=ORDER_KEPT_IN_CELLS if self._names[1:] else ORDER_KEPT)
        intro += UNCONTROLLED if self._examined.audit.controls else ""
        part = Part(TITLE, intro, winners_chart("winners-trial", changes, self._score))
        part.charts.append(self._waterfall("waterfall", "Unfairness removed by each step", self._exact))
        if any(self._epsilons):
            part.charts.append(self._waterfall("waterfall-epsilon", "The same with a partial repair", self._epsilons))
        else:
            part.left_out.append("The waterfall for a partial repair needs --epsilon.")
        part.charts += self._trade_off()
        if self._cost_name:
            self._add_arrows(part)
        else:
            part.left_out.append("The cost in accuracy needs --label.")
        stages = {self._corrected(range(depth)): stage.scores for depth, stage in enumerate(self._stages)}
        part.charts += score_charts(self._examined, sample, stages, self._score, "")
        part.tables = [self._table(), *changes.sections()]
        part.sentences, part.in_sample = [self._sentence(changes)], ["the repair study"]
        part.sampled = [f"the repair study, on {STUDY_ROWS:,} rows"] if sample.partial else []
        return part

    def _add_arrows(self, part: Part) -> None:
        count = len(self._names)
        in_order = [tuple(range(depth)) for depth in range(count + 1)]
        part.charts.append(self._arrows("arrows", "Fairness against accuracy, step by step", in_order))
        if count > MOST_ORDERED_ATTRIBUTES:
            most = f"at most {MOST_ORDERED_ATTRIBUTES} attributes"
            part.left_out.append(f"The plot of every order needs {most} in --sensitive.")
        elif count > 1:
            every = [some for size in range(count + 1) for some in combinations(range(count), size)]
            part.charts.append(self._arrows("arrows-all-orders", "The same for every order", every))

    def _sentence(self, changes: Changes) -> str:
        before, after = self._stages[0], self._stages[-1]
        name = UNFAIRNESS if self._names[1:] else "unfairness (w1)"
        clauses = [f"{name} from {number(before.unfairness)} to {number(after.unfairness, beside=before.unfairness)}"]
        if self._cost_name:
            clauses.append(f"{FIGURES[self._cost_name]} from {number(before.cost)} to {number(after.cost)}")
        caveat = " that ignores the controls" if self._examined.audit.controls else ""
        return repair_sentence(f"On these rows, a full repair{caveat} would take", clauses, changes)

    def _selected(self) -> tuple[Bools, Bools] | None:
        rows, share = self._sample.scored, self._examined.inputs.settings.approve
        if rows.threshold is None:
            return None
        after = replace(rows, scores=self._sample.after)
        threshold = rows.threshold if share is None else rows.outcome.cut_off(after.distribution, share).threshold
        return rows.scores >= rows.threshold, after.scores >= threshold

    def _trial(self, attributes: Sequence[int], epsilons: Sequence[float]) -> Trial:
        """After correcting these attributes. Orders that share a set of attributes share the work."""
        key = tuple((attribute, epsilons[attribute]) for attribute in sorted(attributes))
        if key not in self._trials:
            rows = replace(self._sample.scored, scores=self._fitter.fair_scores(epsilons, attributes))
            groups = group_subsets(self._sample, rows.scores)
            w1 = [max((group.w1() for group in groups.get(name, ())), default=0.0) for name in self._names]
            self._trials[key] = Trial(rows.scores, w1, accuracy(rows).get(self._cost_name))
        return self._trials[key]

    def _order(self, epsilons: Sequence[float]) -> list[int]:
        return self._fitter.chain(epsilons).order

    def _path(self, epsilons: Sequence[float]) -> list[Trial]:
        order = self._order(epsilons)
        return [self._trial(order[:depth], epsilons) for depth in range(len(order) + 1)]

    def _corrected(self, attributes: Sequence[int]) -> str:
        return (
            "fair for " + " and ".join(self._names[attribute] for attribute in attributes) if attributes else "before"
        )

    def _waterfall(self, name: str, title: str, epsilons: Sequence[float]) -> Chart:
        steps = [self._names[a] + (f" (ε = {epsilons[a]:g})" if any(epsilons) else "") for a in self._order(epsilons)]
        caption = "Correcting one attribute can also help or harm another." if steps[1:] else ""
        caption = "ε is the share of an attribute's unfairness that is kept." if any(epsilons) else caption
        return Chart(
            name, title, caption, Waterfall(steps, [trial.unfairness for trial in self._path(epsilons)], UNFAIRNESS)
        )

    def _trade_off(self) -> list[Chart]:
        kept, everyone = np.linspace(0, 1, 11), range(len(self._names))
        trials = [self._trial(everyone, [epsilon] * len(everyone)) for epsilon in kept.tolist()]
        if self._cost_name:
            curve = np.array([(trial.unfairness, trial.cost) for trial in trials]).T
            caption = "From a full repair on the left (ε = 0) to none on the right (ε = 1), in steps of 0.1."
            drawing = Lines({"": {"": (curve[0], curve[1])}}, UNFAIRNESS, self._cost_axis, markers=True)
        else:
            caption = "ε is the share of unfairness that is kept: 0 is a full repair, and 1 is none."
            series: Series = {
                name: (kept, np.array([trial.w1[a] for trial in trials])) for a, name in enumerate(self._names)
            }
            drawing = Lines({"": series}, "ε", "w1", markers=True)
        return [Chart("trade-off", "The trade-off over ε", caption, drawing)]

    def _arrows(self, name: str, title: str, corrected: Sequence[tuple[int, ...]]) -> Chart:
        trials = {subset: self._trial(subset, self._exact) for subset in corrected}
        points = {self._corrected(subset): (trial.unfairness, trial.cost or 0.0) for subset, trial in trials.items()}
        arrows = [
            (self._corrected(a), self._corrected(b))
            for a in corrected
            for b in corrected
            if len(b) == len(a) + 1 and set(a) < set(b)
        ]
        caption = "Each arrow corrects one more attribute." + (
            " All orders end at the same place." if len(arrows) > len(self._names) else " Left is fairer."
        )
        return Chart(name, title, caption, Arrows(points, arrows, UNFAIRNESS, self._cost_axis))

    @property
    def _cost_axis(self) -> str:
        better = "lower" if self._cost_name == "mse" else "higher"
        return f"{FIGURES[self._cost_name].removeprefix('the ')} ({better} is better)"

    def _table(self) -> Section:
        rows = [
            [
                self._corrected(range(depth)),
                *(number(w1, beside=self._stages[0].unfairness) for w1 in stage.w1),
                "" if stage.cost is None else number(stage.cost),
            ]
            for depth, stage in enumerate(self._stages)
        ]
        return Section(
            "Each step, in-sample", ["", *(f"w1 {name}" for name in self._names), self._cost_name], rows
        ).without_empty_columns()
