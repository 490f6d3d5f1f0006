"""Several attributes: how stages follow one another, and are blended by ε.

nested    Stage k maps the original score over the cells of the first k attributes, giving T_k, and
          fair = T₀ + Σ (1 - ε_k)(T_k - T_{k-1}).
marginal  Stage k maps the last stage's output over attribute k alone, and keeps ε_k of its input.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.metrics.outcome import End
from fairctl.repairs.choices import Bounds, Scheme
from fairctl.repairs.transport.stage import Moved, Stage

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
    level_up: End | None = None
    """The end that scores may move towards, if they may move one way only."""

    def shares(self, depth: int) -> list[float]:
        """The nested formula as an average of T₀..T_depth, so that ε = 0 and ε = 1 are exact."""
        return np.diff([0.0, *self.epsilons[:depth], 1.0]).tolist()


class StagedScores:
    """Rows on their way through a chain. A stage is computed only if some result needs it."""

    def __init__(
        self, chain: Chain, scores: Floats, levels: Sequence[Ints], draws: Draws | None, strata: Ints | None = None
    ) -> None:
        self._chain, self._levels, self._draws, self._strata = chain, levels, draws, strata
        self._reached = {0: scores}
        self.unseen = 0
        """Rows whose combination of groups a stage never saw."""
        self.beyond = 0
        """Rows whose score lies outside those that a stage was fitted on."""

    def after(self, depth: int) -> Floats:
        """The fair score if only the first `depth` attributes are corrected."""
        values = self.blended(depth)
        if self._chain.level_up is None:
            return values
        # Thinned knots and split ties could otherwise leave a row a hair worse off.
        return (np.maximum if self._chain.level_up == "high" else np.minimum)(values, self._reached[0])

    def blended(self, depth: int) -> Floats:
        if self._chain.scheme == "marginal":
            return self._full(depth)
        return _average([(share, partial(self._full, k)) for k, share in enumerate(self._chain.shares(depth))])

    def _full(self, depth: int) -> Floats:
        if depth not in self._reached:
            nested = self._chain.scheme == "nested"
            start = self._full(0 if nested else depth - 1)
            moved = self._moved(depth, start)
            values = moved.values
            if (unmapped := np.isnan(values)).any():
                values = np.where(unmapped, self._full(depth - 1), values)
            self.unseen, self.beyond = max(self.unseen, moved.unseen), max(self.beyond, moved.beyond)
            kept = 0.0 if nested else self._chain.epsilons[depth - 1]
            self._reached[depth] = _average([(kept, lambda: start), (1 - kept, lambda: values)])
        return self._reached[depth]

    def _moved(self, depth: int, start: Floats) -> Moved:
        # A marginal stage splits ties that the last one made, so it needs draws of its own.
        salt = depth if self._chain.scheme == "marginal" else 0
        draws = self._draws(salt) if self._draws else None
        return self._chain.stages[depth - 1].apply(start, self._levels, self._strata, self._chain.bounds, draws)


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
