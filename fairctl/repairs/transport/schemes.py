"""Several attributes: how stages are fitted one after another, and blended by ε.

nested    Stage k maps the original score over the cells of the first k attributes, giving T_k, and
          fair = T₀ + Σ (1 - ε_k)(T_k - T_{k-1}).
marginal  Stage k maps the last stage's output over attribute k alone, and keeps ε_k of its input.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from fairctl.base.arrays import Floats, Ints, tally
from fairctl.base.runner import Runner
from fairctl.repairs.choices import MIN_CELL, Bounds, Scheme
from fairctl.repairs.transport.stage import Moved, Stage, TooFewCells, fit_stage

Draws: TypeAlias = Callable[[int], Floats]
"""Each row's fixed random number, for a given salt."""


@dataclass(frozen=True)
class Chain:
    scheme: Scheme
    bounds: Bounds
    order: list[int]
    epsilons: list[float]
    """One per stage."""
    stages: list[Stage]

    def shares(self, depth: int) -> list[float]:
        """The nested formula as an average of T₀..T_depth, so that ε = 0 and ε = 1 are exact."""
        return np.diff([0.0, *self.epsilons[:depth], 1.0]).tolist()


class StagedScores:
    """Rows on their way through a chain. A stage is computed only if some result needs it."""

    def __init__(self, chain: Chain, scores: Floats, levels: Sequence[Ints], draws: Draws | None) -> None:
        self._chain, self._levels, self._draws = chain, levels, draws
        self._reached = {0: scores}
        self.unseen = 0
        """Rows whose combination of groups the last stage never saw."""

    def after(self, depth: int) -> Floats:
        """The fair score if only the first `depth` attributes are corrected."""
        if self._chain.scheme == "marginal":
            return self._full(depth)
        return _average([(share, partial(self._full, k)) for k, share in enumerate(self._chain.shares(depth))])

    def take(self, rows: Ints) -> "StagedScores":
        levels = [codes[rows] for codes in self._levels]
        return StagedScores(self._chain, self._reached[0][rows], levels, draws_of(self._draws, rows))

    def _full(self, depth: int) -> Floats:
        if depth not in self._reached:
            nested = self._chain.scheme == "nested"
            start = self._full(0 if nested else depth - 1)
            moved = self._moved(depth, start)
            values = moved.values
            if (unmapped := np.isnan(values)).any():
                values = np.where(unmapped, self._full(depth - 1), values)
            if depth == len(self._chain.stages) and moved.unseen is not None:
                self.unseen = int(moved.unseen.sum())
            kept = 0.0 if nested else self._chain.epsilons[depth - 1]
            self._reached[depth] = _average([(kept, lambda: start), (1 - kept, lambda: values)])
        return self._reached[depth]

    def _moved(self, depth: int, start: Floats) -> Moved:
        # A marginal stage splits ties that the last one made, so it needs draws of its own.
        salt = depth if self._chain.scheme == "marginal" else 0
        draws = self._draws(salt) if self._draws else None
        return self._chain.stages[depth - 1].apply(start, self._levels, self._chain.bounds, draws)


def draws_of(draws: Draws | None, rows: Ints) -> Draws | None:
    return (lambda salt: draws(salt)[rows]) if draws else None


def _average(parts: list[tuple[float, Callable[[], Floats]]]) -> Floats:
    terms = [(share, values()) for share, values in parts if share]
    if len(terms) == 1:
        return terms[0][1]
    arrays = [values for _, values in terms]
    # Shares that sum to 1 only after rounding must not push a probability past 1.
    mean = sum(share * values for share, values in terms)
    return np.clip(mean, np.minimum.reduce(arrays), np.maximum.reduce(arrays))


@dataclass
class Fitter:
    """Calibration rows, from which chains for any order and ε are fitted. They share their stages."""

    scores: Floats
    weights: Floats | None
    levels: Sequence[Ints]
    runner: Runner
    scheme: Scheme = "nested"
    bounds: Bounds = "none"
    min_cell: int = MIN_CELL
    draws: Draws | None = None
    _stages: dict[tuple[object, ...], Stage] = field(default_factory=dict)

    def chain(self, epsilons: Sequence[float], order: Sequence[int] | None = None) -> Chain:
        """`epsilons` holds one value per attribute. Nested stages go in order of rising ε."""
        order = list(range(len(self.levels)) if order is None else order)
        if self.scheme == "nested":
            order.sort(key=lambda attribute: epsilons[attribute])
        chain = Chain(self.scheme, self.bounds, order, [epsilons[attribute] for attribute in order], [])
        staged = self.staged(chain)
        for depth, attribute in enumerate(order):
            nested = self.scheme == "nested"
            attributes = sorted(order[: depth + 1]) if nested else [attribute]
            key = tuple(attributes) if nested else (*order[: depth + 1], tuple(chain.epsilons[:depth]))
            if key not in self._stages:
                self._stages[key] = fit_stage(
                    self.scores if nested else staged.after(depth),
                    self.weights,
                    self.levels,
                    attributes,
                    self.runner,
                    min_cell=self.min_cell,
                    split_ties=self.draws is not None,
                )
            chain.stages.append(self._stages[key])
        return chain

    def staged(self, chain: Chain) -> StagedScores:
        return StagedScores(chain, self.scores, self.levels, self.draws)

    def fair_scores(self, epsilons: Sequence[float], order: Sequence[int] | None = None) -> Floats:
        """The calibration scores, corrected for the attributes in `order`."""
        chain = self.chain(epsilons, order)
        return self.staged(chain).after(len(chain.stages))

    def require_two_groups_each(self) -> None:
        for attribute, codes in enumerate(self.levels):
            weighted = codes if self.weights is None else codes[self.weights > 0]
            if (tally(weighted, int(codes.max()) + 1) >= self.min_cell).sum() < 2:
                raise TooFewCells([attribute])
