"""The search: every rule of one or two conditions, and the best of those with a third.

A rule's totals come from a table of the rows by bins, so its cost does not depend on how many rules there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairctl.base.arrays import Bools, Floats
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
        return np.logical_and.reduce([features[f].holds[c][features[f].codes] for f, c in self.parts])

    def text(self, features: Sequence[Conditions]) -> str:
        return " and ".join(features[feature].texts[condition] for feature, condition in sorted(self.parts))


def _merits(z: Floats, costs: Floats) -> Floats:
    return z * np.abs(z) * DISCOUNT**costs - PENALTY * costs


class _Side:
    """One group's rows, with the terms whose totals give its mean and that mean's noise in any subgroup."""

    def __init__(self, question: Question, group: int, unmixing: Unmixing, features: Sequence[Conditions]) -> None:
        row_weights = unmixing.regression.row_weights[:, group]
        self.rows = np.flatnonzero(np.abs(row_weights) > 1e-9 * np.abs(row_weights).max())
        own, weights = question.take(self.rows), row_weights[self.rows]
        # One huge claim would make a subgroup of its own, which the other half could not confirm.
        low, high = np.quantile(own.values, [0.001, 0.999])
        values = np.clip(own.values, low, high) if low < high else own.values
        self.mean = float(weights @ values)
        self.variance = float(np.average((values - self.mean) ** 2, weights=np.abs(weights)))
        self.terms = np.array([weights, weights * values, weights**2 / own.counts, own.counts * own.members[:, group]])
        self.people = float(self.terms[3].sum())
        self._alike = not np.ptp(self.terms[[0, 2, 3]], axis=1).any()
        self._codes = [feature.codes[self.rows].astype(np.intp) for feature in features]
        self._holds = [feature.holds.astype(float) for feature in features]

    def by_condition(self, feature: int, inside: Bools | None = None) -> Floats:
        rows = slice(None) if inside is None else np.flatnonzero(inside[self.rows])
        holds = self._holds[feature]
        return self._by_bin(self._codes[feature][rows], self.terms[:, rows], holds.shape[1]) @ holds.T

    def by_pair(self, first: int, second: int) -> Floats:
        left, right = self._holds[first], self._holds[second]
        cells = self._codes[first] * right.shape[1] + self._codes[second]
        table = self._by_bin(cells, self.terms, left.shape[1] * right.shape[1])
        return left @ table.reshape(-1, left.shape[1], right.shape[1]) @ right.T

    def _by_bin(self, codes: np.ndarray, terms: Floats, bins: int) -> Floats:
        if not self._alike:
            return np.array([np.bincount(codes, term, bins) for term in terms])
        totals = np.bincount(codes, minlength=bins).astype(float) * self.terms[:, :1]
        totals[1] = np.bincount(codes, terms[1], bins)
        return totals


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
        rules = [rule for f in places for rule in self._best({g: s.by_condition(f) for g, s in self._sides.items()}, f)]
        strongest = dict.fromkeys(rule.parts[0][0] for rule in sorted(rules, key=lambda rule: -rule.merit))
        for pair in combinations(list(strongest)[:PAIRED_FEATURES], 2):
            rules += self._best({group: side.by_pair(*pair) for group, side in self._sides.items()}, *pair)
        chosen = []
        for aim in dict.fromkeys(rule.aim for rule in rules):
            own = sorted((rule for rule in rules if rule.aim == aim), key=lambda rule: -rule.merit)
            longer = [extended for rule in own[:BEAM] for extended in self._extended(rule)]
            chosen += self._apart(sorted(own + longer, key=lambda rule: -rule.merit))
        return chosen

    def _best(self, totals: dict[int, Floats], *features: int) -> list[Rule]:
        """For each contrast and direction, the best rule with one condition on each of these features."""
        costs = np.asarray(sum(np.ix_(*(self._features[feature].costs for feature in features))))
        rules = []
        for contrast in self._contrasts:
            for sign, z in zip((-1, 1), self._z(totals, contrast), strict=True):
                merits = _merits(z, costs)
                best = np.unravel_index(merits.argmax(), merits.shape)
                if z[best] > 0:
                    rules.append(Rule(tuple(zip(features, map(int, best), strict=True)), contrast, sign, merits[best]))
        return rules

    def _extended(self, rule: Rule) -> list[Rule]:
        """The rule with one more condition, on each feature that it does not use yet."""
        inside, used = rule.holds(self._features), dict(rule.parts)
        cost = sum(self._features[feature].costs[condition] for feature, condition in rule.parts)
        rules = []
        for place, feature in enumerate(self._features):
            if place not in used:
                totals = {group: self._sides[group].by_condition(place, inside) for group in rule.contrast.groups}
                z = self._z(totals, rule.contrast)[rule.sign > 0]
                merits = _merits(z, cost + feature.costs)
                if merits.max() > rule.merit:
                    rules.append(
                        Rule((*rule.parts, (place, int(merits.argmax()))), rule.contrast, rule.sign, merits.max())
                    )
        return rules

    def _apart(self, ranked: list[Rule]) -> list[Rule]:
        """The best rules that still stand out without the rows of those before them."""
        chosen: list[Rule] = []
        taken = np.zeros(len(self._features[0].codes), dtype=bool)
        for rule in ranked[: 10 * BEAM]:
            fresh = rule.holds(self._features) & ~taken
            sides = {group: self._sides[group] for group in rule.contrast.groups}
            totals = {group: side.terms @ fresh[side.rows] for group, side in sides.items()}
            if self._z(totals, rule.contrast)[rule.sign > 0] >= PROMISING:
                chosen.append(rule)
                taken |= fresh
                if len(chosen) == RULES:
                    break
        return chosen

    def _z(self, totals: dict[int, Floats], contrast: Contrast) -> tuple[Floats, Floats]:
        """How far below, and how far above, both the overall value and 0 each subgroup's value is."""
        value, variance, people, overall, everyone = np.zeros(5)
        enough = np.array(True)
        with np.errstate(divide="ignore", invalid="ignore"):
            for group, sign in zip(contrast.groups, (1, -1), strict=False):
                side, (weight, total, squares, members) = self._sides[group], totals[group]
                noise = squares / weight**2
                enough = enough & (weight > 1e-12) & (noise <= 1 / FEWEST_PER_GROUP)
                value, variance = value + sign * total / weight, variance + side.variance * noise
                people, everyone, overall = people + members, everyone + side.people, overall + sign * side.mean
            enough = enough & (people >= self._min_rows) & (people <= LARGEST_SHARE * everyone) & (variance > 0)
            found, precision = np.where(enough, value, 0), np.where(enough, 1 / np.sqrt(variance), 0)
        return (min(overall, 0) - found) * precision, (found - max(overall, 0)) * precision
