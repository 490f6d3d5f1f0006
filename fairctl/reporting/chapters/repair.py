"""What a repair by transport would do to the audited rows, and what it would cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.result import Audit
from fairctl.base.arrays import Floats, Ints, pick, rows_by_code, sample_rows
from fairctl.base.runner import Runner
from fairctl.metrics.curves import DENSITY_BINS, density
from fairctl.metrics.distances import largest_w1
from fairctl.metrics.performance import cost
from fairctl.models.parity.goals import epsilons_for
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.bounds import natural_bounds
from fairctl.repairs.choices import MIN_CELL, Epsilon
from fairctl.repairs.transport.fitter import Fitter, TooFewCells
from fairctl.reporting.chapters.curves import curve_groups
from fairctl.reporting.charts import Arrows, Chart, Lines, Part, Series, Waterfall
from fairctl.stats.distribution import Distribution
from fairctl.tables.columns.groups import group_label

STUDY_ROWS = 200_000
MOST_ORDERED_ATTRIBUTES = 4
TITLE = "What a repair would cost"
UNFAIRNESS = "unfairness (sum of w1)"
_COSTS = {"auc": "AUC (higher is better)", "mse": "mean squared error (lower is better)"}


@dataclass
class Outcome:
    scores: Floats
    w1: list[float]
    cost: float | None

    @property
    def unfairness(self) -> float:
        return sum(self.w1)


class RepairStudy:
    def __init__(self, inputs: AuditInputs, audit: Audit, epsilon: Epsilon, runner: Runner) -> None:
        self._audit, self._groups = audit, inputs.groups
        self._names = list(inputs.groups)
        self._score, scored = next(iter(inputs.scored.items()))
        weighted = np.arange(audit.rows) if scored.weights is None else np.flatnonzero(scored.weights)
        rows = weighted[sample_rows(len(weighted), STUDY_ROWS, np.random.default_rng(audit.seed))]
        self.sampled = len(rows) < len(weighted)
        self._rows = scored.take(rows)
        levels = [groups.codes[rows] for groups in inputs.groups.values()]
        self._fitter = Fitter(
            self._rows.scores, self._rows.weights, levels, runner, bounds=natural_bounds(self._rows.scores)
        )
        self._fitter.require_two_groups_each()
        self._exact = [0.0] * len(levels)
        self._epsilons = epsilons_for([a.column for a in inputs.attributes], epsilon, self._exact)
        self._cost_name = None if scored.labels is None else cost(self._rows)[0]
        self._outcomes: dict[tuple[object, ...], Outcome] = {}
        self._stages = self._path(self._exact)

    def sentence(self) -> str:
        before, after = self._stages[0], self._stages[-1]
        sentence = (
            f"Giving every group the same distribution of {self._score} would take unfairness, the summed distance "
            f"between groups' scores and everyone's, from {number(before.unfairness)} to "
            f"{number(after.unfairness, beside=before.unfairness)}"
        )
        if self._cost_name and before.cost is not None:
            name = "AUC" if self._cost_name == "auc" else "mean squared error"
            sentence += f", and {name} from {number(before.cost)} to {number(after.cost)}"
        return sentence + ". That is on these rows; on new rows some unfairness would remain."

    def part(self) -> Part:
        part = Part(
            TITLE,
            f"The repair moves {self._score} so that every group has the same distribution, one attribute after "
            "another. It keeps the order of people within each group, and the overall mean. It must read each "
            "person's sensitive attributes, which some law forbids. Figures here are in-sample: the repair was "
            "fitted on the rows that it is measured on.",
        )
        part.charts.append(self._waterfall("waterfall", "Unfairness removed by each step", self._exact))
        if any(self._epsilons):
            part.charts.append(self._waterfall("waterfall-epsilon", "The same with a partial repair", self._epsilons))
        else:
            part.left_out.append("The waterfall for a partial repair needs --epsilon.")
        part.charts += self._trade_off()
        if self._stages[0].cost is None:
            part.left_out.append("The cost in accuracy needs --label.")
        else:
            part.charts.append(
                self._arrows(
                    "arrows",
                    "Fairness against accuracy, step by step",
                    [tuple(range(k)) for k in range(len(self._names) + 1)],
                )
            )
            if 1 < len(self._names) <= MOST_ORDERED_ATTRIBUTES:
                subsets = [
                    s for size in range(len(self._names) + 1) for s in combinations(range(len(self._names)), size)
                ]
                part.charts.append(self._arrows("arrows-all-orders", "The same for every order", subsets))
            elif len(self._names) > 1:
                part.left_out.append(
                    f"The plot of every order needs at most {MOST_ORDERED_ATTRIBUTES} attributes in --sensitive."
                )
        for position, attribute in enumerate(self._names):
            part.charts += self._by_group(position, attribute)
        part.tables.append(self._table())
        return part

    def _outcome(self, attributes: Sequence[int], epsilons: Sequence[float]) -> Outcome:
        """After correcting these attributes. Orders that share a set of attributes share the work."""
        key = tuple((attribute, epsilons[attribute]) for attribute in sorted(attributes))
        if key not in self._outcomes:
            scores = self._fitter.fair_scores(epsilons, attributes)
            price = cost(replace(self._rows, scores=scores))[1] if self._cost_name else None
            self._outcomes[key] = Outcome(scores, largest_w1(scores, self._rows.weights, self._fitter.levels), price)
        return self._outcomes[key]

    def _order(self, epsilons: Sequence[float]) -> list[int]:
        return self._fitter.chain(epsilons).order

    def _path(self, epsilons: Sequence[float]) -> list[Outcome]:
        order = self._order(epsilons)
        return [self._outcome(order[:depth], epsilons) for depth in range(len(order) + 1)]

    def _corrected(self, attributes: Sequence[int]) -> str:
        return (
            "fair for " + " and ".join(self._names[attribute] for attribute in attributes) if attributes else "before"
        )

    def _waterfall(self, name: str, title: str, epsilons: Sequence[float]) -> Chart:
        steps = [self._names[a] + (f" (ε = {epsilons[a]:g})" if any(epsilons) else "") for a in self._order(epsilons)]
        caption = (
            "ε is the share of an attribute's unfairness that is kept."
            if any(epsilons)
            else "Correcting one attribute can also help or harm another."
        )
        return Chart(
            name, title, caption, Waterfall(steps, [outcome.unfairness for outcome in self._path(epsilons)], UNFAIRNESS)
        )

    def _trade_off(self) -> list[Chart]:
        kept, everyone = np.linspace(0, 1, 11), range(len(self._names))
        outcomes = [self._outcome(everyone, [epsilon] * len(everyone)) for epsilon in kept.tolist()]
        if self._cost_name and outcomes[0].cost is not None:
            curve = np.array([(outcome.unfairness, outcome.cost) for outcome in outcomes]).T
            caption = "From a full repair on the left (ε = 0) to none on the right (ε = 1), in steps of 0.1."
            drawing = Lines({"": {"": (curve[0], curve[1])}}, UNFAIRNESS, _COSTS[self._cost_name], markers=True)
        else:
            caption = "ε is the share of unfairness that is kept: 0 is a full repair, and 1 is none."
            series: Series = {
                name: (kept, np.array([outcome.w1[a] for outcome in outcomes])) for a, name in enumerate(self._names)
            }
            drawing = Lines({"": series}, "ε", "w1", markers=True)
        return [Chart("trade-off", "The trade-off over ε", caption, drawing)]

    def _arrows(self, name: str, title: str, subsets: Sequence[tuple[int, ...]]) -> Chart:
        outcomes = {subset: self._outcome(subset, self._exact) for subset in subsets}
        points = {
            self._corrected(subset): (outcome.unfairness, outcome.cost or 0.0) for subset, outcome in outcomes.items()
        }
        arrows = [
            (self._corrected(a), self._corrected(b))
            for a in subsets
            for b in subsets
            if len(b) == len(a) + 1 and set(a) < set(b)
        ]
        caption = "Each arrow corrects one more attribute." + (
            " All orders end at the same place." if len(arrows) > len(self._names) else " Left is fairer."
        )
        return Chart(name, title, caption, Arrows(points, arrows, UNFAIRNESS, _COSTS[self._cost_name or ""]))

    def _by_group(self, position: int, attribute: str) -> list[Chart]:
        labels = list(map(group_label, self._groups[attribute].names))
        members = dict(zip(labels, rows_by_code(self._fitter.levels[position], len(labels)), strict=True))
        shown, remark = curve_groups(self._audit, attribute, members)
        low, high = self._rows.distribution.quantile(np.array([0.005, 0.99]))
        if not shown or not high - low > 1e-9 * abs(high):
            return []
        edges = np.linspace(low, high, DENSITY_BINS + 1)
        middles = (edges[:-1] + edges[1:]) / 2

        def spread(scores: Floats, rows: Ints) -> Distribution:
            return Distribution.of(scores[rows], pick(self._rows.weights, rows))

        panels = {
            self._corrected(range(depth)): {
                group: (middles, density(spread(stage.scores, rows), edges)) for group, rows in shown.items()
            }
            for depth, stage in enumerate(self._stages)
        }
        ranks = np.linspace(0.025, 0.975, 39)
        before, after = self._stages[0].scores, self._stages[-1].scores
        maps = {
            group: (spread(before, rows).quantile(ranks), spread(after, rows).quantile(ranks))
            for group, rows in shown.items()
        }
        return [
            Chart(
                f"densities-{attribute}",
                f"Scores by {attribute}, at each step",
                f"Curves that lie on one another are treated alike.{remark}",
                Lines(panels, self._score, "density"),
            ),
            Chart(
                f"map-{attribute}",
                f"How scores move, by {attribute}",
                f"Each group's scores before and after, rank for rank. Above the grey line they rise.{remark}",
                Lines({"": maps}, f"{self._score} before", "after the repair", diagonal=True),
            ),
        ]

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
            "Each step, in-sample", ["", *(f"w1 {name}" for name in self._names), self._cost_name or ""], rows
        ).without_empty_columns()


def study_repair(
    inputs: AuditInputs, audit: Audit, epsilon: Epsilon, runner: Runner
) -> tuple[Part, RepairStudy | None]:
    if not inputs.groups:
        return Part(TITLE), None
    if len(next(iter(inputs.scored.values())).distribution.values) <= 2:
        return Part(TITLE, left_out=["The cost of a repair needs scores, not decisions, in --score."]), None
    try:
        study = RepairStudy(inputs, audit, epsilon, runner)
        return study.part(), study
    except TooFewCells:
        return Part(
            TITLE,
            left_out=[
                f"The cost of a repair needs two groups of {MIN_CELL} rows or more for each attribute in --sensitive."
            ],
        ), None
