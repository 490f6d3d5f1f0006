"""The search: every rule of one or two conditions, and the best of those with a third.

A rule's totals come from a table of the rows by bins, so its cost does not depend on how many rules there are.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.explaining.subgroups.conditions import Conditions
from fairctl.explaining.subgroups.question import FEWEST_PER_GROUP, Contrast, Question
from fairctl.metrics.review.inferred import Unmixing

PENALTY = 6.0
"""What a condition must add to a rule's squared z. The best of many useless conditions adds about this much."""
DISCOUNT = 0.9
"""And it must add a tenth, so that a plain subgroup in a large table is not trimmed for the sake of a few rows."""
LARGEST_SHARE = 0.6
"""A rule that holds for nearly everyone says only that the others are different."""
PROMISING = 3.0
"""The z from which a rule is worth a test. Each test makes the others stricter."""
PAIRED_FEATURES = 40
BEAM = 8
RULES = 3
"""The most that are tested, for each contrast and direction."""


@dataclass(frozen=True)
class Rule:
    parts: tuple[tuple[int, int], ...]
    """Each condition's feature, and its place among that feature's conditions."""
    contrast: Contrast
    sign: int
    merit: float

    @property
    def aim(self) -> tuple[Contrast, int]:
        return self.contrast, self.sign

    def holds(self, features: Sequence[Conditions]) -> Bools:
        return np.logical_and.reduce([features[feature].met(condition) for feature, condition in self.parts])

    def text(self, features: Sequence[Conditions]) -> str:
        return " and ".join(features[feature].texts[condition] for feature, condition in sorted(self.parts))


def _merits(costs: Floats) -> Callable[[Floats], Floats]:
    """The merits of rules with these costs, as a function of their z."""
    discounts, penalties = DISCOUNT**costs, PENALTY * costs
    return lambda z: z * np.abs(z) * discounts - penalties


class _Levels(NamedTuple):
    """One group's figures in each of many subgroups."""

    mean: Floats
    """NaN where the group has too few rows."""
    variance: Floats
    people: Floats


class _Side:
    """One group's rows, with the terms whose totals give its mean and that mean's noise in any subgroup."""

    def __init__(self, question: Question, group: int, unmixing: Unmixing, features: Sequence[Conditions]) -> None:
        row_weights = unmixing.regression.row_weights[:, group]
        self._rows = np.flatnonzero(np.abs(row_weights) > 1e-9 * np.abs(row_weights).max())
        own, weights = question.take(self._rows), row_weights[self._rows]
        # One huge claim would make a subgroup of its own, which the other half could not confirm.
        low, high = np.quantile(own.values, [0.001, 0.999])
        values = np.clip(own.values, low, high) if low < high else own.values
        people = own.counts * own.members[:, group]
        self.mean, self.people = float(weights @ values), float(people.sum())
        self._variance = float(np.average((values - self.mean) ** 2, weights=np.abs(weights)))
        # A term that is the same in every row is kept as one number, and its totals follow from a count.
        terms = weights, weights * values, weights**2 / own.counts, people
        self._terms = [term if np.ptp(term) else term[0] for term in terms]
        self._codes = [feature.codes[self._rows].astype(np.intp) for feature in features]
        self._holds = [feature.holds.astype(float) for feature in features]

    def among(self, inside: Bools) -> _Levels:
        own = inside.take(self._rows).astype(float)
        return self._levels(np.array([term @ own if term.ndim else term * own.sum() for term in self._terms]))

    def by_condition(self, features: Iterable[int], inside: Bools | None = None) -> list[_Levels]:
        """For each of these features, under each of its conditions."""
        rows = slice(None) if inside is None else np.flatnonzero(inside.take(self._rows))
        terms = [term[rows] if term.ndim else term for term in self._terms]
        return [
            self._levels(_totals(terms, self._codes[f][rows], self._holds[f].shape[1]) @ self._holds[f].T)
            for f in features
        ]

    def by_pair(self, first: int, second: int) -> _Levels:
        left, right = self._holds[first], self._holds[second]
        cells = self._codes[first] * right.shape[1] + self._codes[second]
        table = _totals(self._terms, cells, left.shape[1] * right.shape[1])
        return self._levels(left @ table.reshape(-1, left.shape[1], right.shape[1]) @ right.T)

    def _levels(self, totals: Floats) -> _Levels:
        weight, total, squares, people = totals
        enough = (weight > 1e-12) & (squares * (FEWEST_PER_GROUP - 1e-9) <= weight**2)
        weight = np.where(enough, weight, np.nan)
        return _Levels(total / weight, self._variance * squares / weight**2, people)


def _totals(terms: Sequence[Floats], codes: Ints, bins: int) -> Floats:
    """Terms by bins."""
    sizes = 0 if all(term.ndim for term in terms) else np.bincount(codes, minlength=bins)
    return np.array([np.bincount(codes, term, bins) if term.ndim else term * sizes for term in terms])


class Search:
    def __init__(
        self, question: Question, features: Sequence[Conditions], contrasts: Sequence[Contrast], min_rows: int
    ) -> None:
        self._features, self._min_rows = features, min_rows
        unmixing = Unmixing(question.members, question.weights, question.counts)
        self._contrasts = [contrast for contrast in contrasts if unmixing.estimable[contrast.groups].all()]
        groups = {group for contrast in self._contrasts for group in contrast.groups}
        self._sides = {group: _Side(question, group, unmixing, features) for group in groups}

    def promising(self) -> list[Rule]:
        """For each contrast and direction, a few rules that are not about the same rows."""
        places = range(len(self._features))
        each = {group: side.by_condition(places) for group, side in self._sides.items()}
        rules = [rule for f in places for rule in self._best({group: each[group][f] for group in each}, f)]
        strongest = dict.fromkeys(rule.parts[0][0] for rule in sorted(rules, key=lambda rule: -rule.merit))
        for pair in combinations(list(strongest)[:PAIRED_FEATURES], 2):
            rules += self._best({group: side.by_pair(*pair) for group, side in self._sides.items()}, *pair)
        chosen = []
        for aim in dict.fromkeys(rule.aim for rule in rules):
            own = sorted((rule for rule in rules if rule.aim == aim), key=lambda rule: -rule.merit)
            longer = [extended for rule in own[:BEAM] for extended in self._extended(rule)]
            chosen += self._apart(sorted(own + longer, key=lambda rule: -rule.merit))
        return chosen

    def _best(self, levels: dict[int, _Levels], *features: int) -> list[Rule]:
        """For each contrast and direction, the best rule with one condition on each of these features."""
        costs = np.asarray(sum(np.ix_(*(self._features[feature].costs for feature in features))))
        merits_of, rules = _merits(costs), []
        for contrast in self._contrasts:
            for sign, z in self._z([levels[group] for group in contrast.groups], contrast).items():
                merits = merits_of(z)
                best = np.unravel_index(merits.argmax(), merits.shape)
                if z[best] > 0:
                    rules.append(Rule(tuple(zip(features, map(int, best), strict=True)), contrast, sign, merits[best]))
        return rules

    def _extended(self, rule: Rule) -> list[Rule]:
        """The rule with one more condition, on each feature that it does not use yet."""
        inside, used = rule.holds(self._features), dict(rule.parts)
        unused = [place for place in range(len(self._features)) if place not in used]
        cost = sum(self._features[feature].costs[condition] for feature, condition in rule.parts)
        each = [self._sides[group].by_condition(unused, inside) for group in rule.contrast.groups]
        rules = []
        for place, *levels in zip(unused, *each, strict=True):
            merits = _merits(cost + self._features[place].costs)(self._z(levels, rule.contrast)[rule.sign])
            best = int(merits.argmax())
            if merits[best] > rule.merit:
                rules.append(Rule((*rule.parts, (place, best)), rule.contrast, rule.sign, merits[best]))
        return rules

    def _apart(self, ranked: list[Rule]) -> list[Rule]:
        """The best rules that still stand out without the rows of those before them."""
        chosen: list[Rule] = []
        taken = np.zeros(len(self._features[0].codes), dtype=bool)
        for rule in ranked[: 10 * BEAM]:
            fresh = rule.holds(self._features) & ~taken
            levels = [self._sides[group].among(fresh) for group in rule.contrast.groups]
            if self._z(levels, rule.contrast)[rule.sign] >= PROMISING:
                chosen.append(rule)
                taken |= fresh
                if len(chosen) == RULES:
                    break
        return chosen

    def _z(self, levels: Sequence[_Levels], contrast: Contrast) -> dict[int, Floats]:
        """By sign: how far below, and how far above, both the overall value and 0 each subgroup's value is."""
        side, (value, variance, people) = self._sides[contrast.group], levels[0]
        overall, everyone = side.mean, side.people
        if contrast.versus is not None:
            side, other = self._sides[contrast.versus], levels[1]
            value, variance, people = value - other.mean, variance + other.variance, people + other.people
            overall, everyone = overall - side.mean, everyone + side.people
        enough = (people >= self._min_rows) & (people <= LARGEST_SHARE * everyone) & (variance > 0)
        found, error = np.where(enough, value, 0), np.sqrt(np.where(enough, variance, np.inf))
        return {-1: (min(overall, 0) - found) / error, 1: (found - max(overall, 0)) / error}
