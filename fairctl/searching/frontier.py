"""The candidates: the given model, adjustments of rising strength, and the score without each of its main drivers."""

from collections.abc import Sequence

from fairctl.base.runner import Runner
from fairctl.models.parity.goals import Goal
from fairctl.models.parity.tuning import Attained
from fairctl.repairs.adjust.adjuster import Adjuster
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.searching.judging import Judge
from fairctl.searching.record import GIVEN, Candidate, Kind, Rule
from fairctl.searching.rule import clears_limits, meets_limits, pick

STEPS = 10
REFINEMENTS = 2
EASINGS = 3
DRIVERS = 3
OVERSHOOT = 0.02
"""How far under its ε a candidate may end. Coming closer takes more fits, and changes no choice."""


class Frontier:
    """An adjustment's depth runs from 0, which keeps all unfairness, to 1, which keeps the `least` share of each."""

    def __init__(self, adjuster: Adjuster, least: dict[str, float], judge: Judge, rule: Rule, runner: Runner) -> None:
        self._adjuster, self._least, self._judge, self._rule, self._runner = adjuster, least, judge, rule, runner
        self.adjustments: dict[str, Adjustment] = {GIVEN: adjuster.unchanged()}
        self._by_depth: dict[float, Candidate] = {0.0: judge.judged(Candidate(name=GIVEN, kind="given"), None)[0]}
        self._eased: list[Candidate] = []
        self._removals: list[Candidate] = []

    @property
    def candidates(self) -> list[Candidate]:
        return [*(self._by_depth[depth] for depth in sorted(self._by_depth)), *self._eased, *self._removals]

    def explore(self) -> None:
        for step in range(1, STEPS + 1):
            self._runner.report("Trying candidates", step, STEPS)
            if not self._try(step / STEPS):
                break
        for adjustment in self._adjuster.without_drivers(DRIVERS):
            feature = adjustment.shapes.columns[0]
            removal = Candidate(name=f"without {feature}", kind="removal", feature=feature)
            self._removals.append(self._judged(removal, adjustment))
        for _ in range(REFINEMENTS):
            self._refine()
        if self._rule.has_limits:
            self._ease()

    def _try(self, depth: float) -> bool:
        """Whether a deeper one could go further."""
        candidate, attained = self._fitted("adjustment", dict.fromkeys(self._least, depth))
        if candidate:
            self._by_depth[depth] = candidate
        return any(own.reached and own.goal.epsilon < 1 for own in attained)

    def _fitted(self, kind: Kind, depths: dict[str, float]) -> tuple[Candidate | None, list[Attained]]:
        """There is no candidate if the fit is one that was tried before."""
        epsilons = {name: round(1 - depths[name] * (1 - least), 4) for name, least in self._least.items()}
        overshoot = OVERSHOOT / max(5 * OVERSHOOT, *epsilons.values())
        adjustment, attained = self._adjuster.reach(list(map(Goal, epsilons.values())), overshoot)
        name = _name(epsilons)
        if name in self.adjustments or any(_same(adjustment, known) for known in self.adjustments.values()):
            return None, attained
        return self._judged(Candidate(name=name, kind=kind, epsilon=epsilons), adjustment), attained

    def _best_depth(self) -> float:
        """That of the best adjustment so far, or 0 if there is none."""
        ladder = dict(sorted(self._by_depth.items()))
        best = pick(self._rule, list(ladder.values()))
        if self._rule.has_limits:
            # With a budget too, all that qualify may lie between two that were tried.
            best = best or next((own for own in ladder.values() if meets_limits(own.checks)), None)
        return next((depth for depth, own in ladder.items() if own is best), 0.0)

    def _refine(self) -> None:
        """Try halfway from the best adjustment to its neighbour: a cheaper one under limits, else a fairer one."""
        depths = sorted(self._by_depth)
        best = depths.index(self._best_depth())
        shallower = best - 1 if self._rule.has_limits else best
        if 0 <= shallower < len(depths) - 1:
            self._try((depths[shallower] + depths[shallower + 1]) / 2)

    def _ease(self) -> None:
        """At one depth for all, the attribute that is furthest from its limits drags the others far past theirs."""
        deepest = self._best_depth()
        depths = {name: self._depth_needed(name, deepest) for name in self._least}
        for _ in range(EASINGS if min(depths.values()) < deepest else 0):
            if not (candidate := self._fitted("eased", depths)[0]):
                return
            self._eased.append(candidate)
            # One attribute's points helped another, which then needs more than it seemed to.
            if not (short := [name for name in depths if not self._clears(candidate, name)]):
                return
            depths |= {name: min(1.0, depths[name] + 0.5 / STEPS) for name in short}

    def _depth_needed(self, attribute: str, deepest: float) -> float:
        """The least depth from which the attribute's limits were clearly met. One with no limit is not eased."""
        needed = deepest
        if any(check.attribute == attribute for check in self._by_depth[0.0].checks):
            for depth in sorted((depth for depth in self._by_depth if depth <= deepest), reverse=True):
                if not self._clears(self._by_depth[depth], attribute):
                    break
                needed = depth
        return needed

    def _clears(self, candidate: Candidate, attribute: str) -> bool:
        return clears_limits([check for check in candidate.checks if check.attribute == attribute], self._judge.margin)

    def _judged(self, candidate: Candidate, adjustment: Adjustment) -> Candidate:
        self.adjustments[candidate.name] = adjustment
        candidate.leaning = adjustment.leaning
        return self._judge.judged(candidate, adjustment)[0]


def _same(first: Adjustment, second: Adjustment) -> bool:
    def content(own: Adjustment) -> Sequence[float]:
        return [own.slope, *own.coefficients[own.coefficients != 0]]

    return content(first) == content(second)


def _name(epsilons: dict[str, float]) -> str:
    alike = set(epsilons.values())
    shown = [f"{alike.pop():g}"] if len(alike) == 1 else [f"{name}={epsilon:g}" for name, epsilon in epsilons.items()]
    return f"epsilon {','.join(shown)}"
