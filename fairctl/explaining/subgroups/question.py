"""What a search looks for: rows among which a gap between groups, or a miss of the outcomes, stands out."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.metrics.review.inferred import Unmixing
from fairctl.stats.intervals import critical_value

FEWEST_PER_GROUP = 10


@dataclass(frozen=True)
class Contrast:
    """One group's mean less another's. With no other, the mean itself."""

    group: int
    versus: int | None = None

    @property
    def groups(self) -> list[int]:
        return [self.group] if self.versus is None else [self.group, self.versus]

    def signs(self, groups: int) -> Floats:
        signs = np.zeros(groups)
        signs[self.groups] = [1, -1][: len(self.groups)]
        return signs


@dataclass(frozen=True)
class Question:
    values: Floats
    members: Floats
    """Rows by groups: 0 and 1, or probabilities."""
    weights: Floats
    counts: Floats
    """The people that each row stands for."""

    def overall(self, contrast: Contrast) -> float:
        means = Unmixing(self.members, self.weights, self.counts).regression.values(self.values)
        return float(means @ contrast.signs(len(means)))

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, **{name: array[rows] for name, array in vars(self).items()})

    def part(self, people: Floats) -> Self:
        """Only this many of each row's people."""
        return replace(self, weights=self.weights * people / np.where(people > 0, self.counts, 1), counts=people)


@dataclass(frozen=True)
class Tested:
    value: float
    low: float
    high: float
    people: list[int]
    """In each group of the contrast."""
    share: float
    p_value: float
    """One-sided: that the value is no further out than the overall one, or than 0."""


class Examiner:
    """Tests subgroups on rows that played no part in finding them."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._whole = Unmixing(question.members, question.weights, question.counts)
        self._squares = _squared_residuals(question, self._whole)
        self._variances = self._squares @ self._whole.weighted.row_weights

    def test(self, inside: Bools, contrast: Contrast, sign: int) -> Tested | None:
        """Whether the contrast goes further in the direction of `sign` inside than overall. None for too few rows."""
        question, own = self._question, self._question.take(inside)
        signs = contrast.signs(question.members.shape[1])
        part = Unmixing(own.members, own.weights, own.counts)
        if not (part.estimable & (part.regression.sizes >= FEWEST_PER_GROUP - 1e-9))[signs != 0].all():
            return None
        here, everywhere = np.zeros(len(inside)), self._whole.regression.row_weights @ signs
        here[inside] = part.regression.row_weights @ signs
        value, overall = float(here @ question.values), float(everywhere @ question.values)
        squares = self._squares.copy()
        squares[inside] = _squared_residuals(own, part)
        usual, local = question.members @ self._variances, squares.copy()
        local[inside] = np.average(squares[inside], weights=own.weights * own.members[:, contrast.groups].sum(axis=1))

        def error(row_weights: Floats) -> float:
            # A few rows can look alike by luck, so they are taken to vary as much as their group or subgroup does.
            each = row_weights**2 / np.where(question.counts > 0, question.counts, 1)
            return math.sqrt(max(each @ squares, each @ usual, each @ local))

        tested = here - everywhere if sign * overall > 0 else here
        excess, spread, margin = sign * tested @ question.values, error(tested), critical_value() * error(here)
        p_value = math.erfc(excess / spread / math.sqrt(2)) / 2 if spread > 0 else 1.0
        share = float(own.weights.sum() / question.weights.sum())
        people = [round(part.people[group]) for group in contrast.groups]
        widest = math.inf if contrast.versus is None else max(abs(value), float(np.ptp(question.values)))
        return Tested(value, max(value - margin, -widest), min(value + margin, widest), people, share, p_value)


def _squared_residuals(question: Question, unmixing: Unmixing) -> Floats:
    return (question.values - question.members @ unmixing.regression.values(question.values)) ** 2


def holm(p_values: list[float]) -> list[float]:
    """P-values that hold for all the tests at once."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
