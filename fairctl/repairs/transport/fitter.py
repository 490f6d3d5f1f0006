"""Fitting the stages of a transport on calibration rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick, tally
from fairctl.base.runner import THREADED_ROWS, Runner
from fairctl.metrics.outcome import End
from fairctl.repairs.choices import MIN_CELL, Bounds, Scheme
from fairctl.repairs.transport.barycenter import BIN_WIDTH, barycenter, envelope, targets
from fairctl.repairs.transport.schemes import Chain, Draws, StagedScores
from fairctl.repairs.transport.stage import CellMap, Moved, Stage, Steps, Ties, cells_of
from fairctl.repairs.transport.tails import FEWEST_ROWS, Tails
from fairctl.repairs.transport.thinning import thinned
from fairctl.stats.distribution import Distribution

TOLERANCE = 1e-3 - BIN_WIDTH
"""Thinning and binning together move no calibration row by more than 0.001 standard deviations."""


class TooFewCells(Exception):
    def __init__(self, attributes: list[int]) -> None:
        self.attributes = attributes


@dataclass
class _Cell:
    """The calibration rows of one cell that have weight."""

    stratum: int
    levels: list[int]
    known: bool
    scores: Floats
    weights: Floats | None
    people: Floats | None

    @property
    def size(self) -> int:
        return len(self.scores) if self.people is None else int(self.people.sum())

    def unmapped(self) -> CellMap:
        return CellMap(self.levels, self.size, np.empty(0), np.empty(0), stratum=self.stratum)


@dataclass
class Fitter:
    """Calibration rows, from which chains for any order and ε are fitted. They share their stages."""

    scores: Floats
    weights: Floats | None
    levels: Sequence[Ints]
    known: Sequence[int]
    """How many levels of each attribute are real groups. The level after them holds the unknown rows."""
    runner: Runner
    scheme: Scheme = "nested"
    bounds: Bounds = "none"
    min_cell: int = MIN_CELL
    draws: Draws | None = None
    strata: Ints | None = None
    level_up: End | None = None
    people: Floats | None = None
    """How many each row stands for."""
    _stages: dict[tuple[object, ...], Stage] = field(default_factory=dict)
    _moves: dict[int, Moved] = field(default_factory=dict)

    def chain(self, epsilons: Sequence[float], order: Sequence[int] | None = None) -> Chain:
        """`epsilons` holds one value per attribute. Nested stages go in order of rising ε."""
        order = list(range(len(self.levels)) if order is None else order)
        nested = self.scheme == "nested"
        if nested:
            order.sort(key=lambda attribute: epsilons[attribute])
        chain = Chain(self.scheme, self.bounds, order, [epsilons[attribute] for attribute in order], [], self.level_up)
        staged = self.staged(chain)
        for depth, attribute in enumerate(order):
            attributes = sorted(order[: depth + 1]) if nested else [attribute]
            key = tuple(attributes) if nested else (*order[: depth + 1], tuple(chain.epsilons[:depth]))
            if key not in self._stages:
                self._stages[key] = self._stage(self.scores if nested else staged.blended(depth), attributes)
            chain.stages.append(self._stages[key])
        return chain

    def staged(self, chain: Chain) -> StagedScores:
        return _Remembering(chain, self)

    def fair_scores(self, epsilons: Sequence[float], order: Sequence[int] | None = None) -> Floats:
        """The calibration scores, corrected for the attributes in `order`."""
        chain = self.chain(epsilons, order)
        return self.staged(chain).after(len(chain.stages))

    def require_two_groups_each(self) -> None:
        kept = slice(None) if self.weights is None else self.weights > 0
        for attribute, codes in enumerate(self.levels):
            sizes = tally(codes[kept], int(codes.max()) + 1, pick(self.people, kept))
            if (sizes[: self.known[attribute]] >= self.min_cell).sum() < 2:
                raise TooFewCells([attribute])

    def _stage(self, scores: Floats, attributes: list[int]) -> Stage:
        found = cells_of(self.levels, attributes, self.strata)
        cells = []
        for (stratum, *levels), rows in zip(found.keys, found.rows(), strict=True):
            rows = rows if self.weights is None else rows[self.weights[rows] > 0]
            known = all(level < self.known[a] for a, level in zip(attributes, levels, strict=True))
            cells.append(_Cell(stratum, levels, known, scores[rows], pick(self.weights, rows), pick(self.people, rows)))
        guarded = self.bounds != "probability" and sum(cell.size for cell in cells) >= FEWEST_ROWS
        tails = Tails(low=self.bounds == "none", high=True) if guarded else None
        strata = [self._stratum(list(own), tails) for _, own in groupby(cells, lambda cell: cell.stratum)]
        maps = [cell for own, _ in strata for cell in own]
        if not any(len(cell.scores) for cell in maps):
            raise TooFewCells(attributes)
        return Stage(attributes, maps, [steps for _, steps in strata])

    def _stratum(self, cells: list[_Cell], tails: Tails | None) -> tuple[list[CellMap], Steps | None]:
        """The maps that give these cells one distribution, and that distribution if ties are spread over it."""
        usable = [cell for cell in cells if cell.size >= self.min_cell]
        if sum(cell.known for cell in usable) < 2:
            return [cell.unmapped() for cell in cells], None
        threaded = sum(len(cell.scores) for cell in usable) > THREADED_ROWS * len(usable)
        described = self._described(usable, tails, threaded=threaded)
        deviation = _pooled_deviation(described)
        if self.level_up:
            # Rows of no known group are lifted with the others, and never set the level.
            centre = envelope([own for own, cell in zip(described, usable, strict=True) if cell.known], self.level_up)
        else:
            centre = barycenter(described, deviation)
        tolerance = TOLERANCE * deviation

        def mapped(pair: tuple[_Cell, Distribution]) -> CellMap:
            cell, own = pair
            knots, heights = thinned(own.values, targets(own, centre), own.ranks, tolerance)
            ties = _ties(cell.scores, own, centre, tolerance) if self.draws else None
            span = float(cell.scores.min()), float(cell.scores.max())
            return CellMap(cell.levels, cell.size, knots, heights, ties, cell.stratum, span)

        maps = self.runner.map(mapped, list(zip(usable, described, strict=True)), "Mapping cells", threaded=threaded)
        by_levels = {tuple(cell.levels): cell for cell in maps}
        steps = centre.binned(tolerance) if self.draws else None
        return (
            [by_levels.get(tuple(cell.levels)) or cell.unmapped() for cell in cells],
            Steps(steps.values, steps.ranks[1:-1]) if steps else None,
        )

    def _described(self, cells: list[_Cell], tails: Tails | None, *, threaded: bool) -> list[Distribution]:
        # Cells that already agree have nothing to repair, and pulling in their tails could only set them apart.
        tails = None if tails is None or _alike(cells) else tails

        def describe(cell: _Cell) -> Distribution:
            return Distribution.of(tails.pulled_in(cell.scores, cell.people) if tails else cell.scores, cell.weights)

        return list(self.runner.map(describe, cells, "Sorting cells", threaded=threaded))


class _Remembering(StagedScores):
    """A search tries many ε on the same few stages, so the latest stages' results are kept."""

    def __init__(self, chain: Chain, fitter: Fitter) -> None:
        super().__init__(chain, fitter.scores, fitter.levels, fitter.draws, fitter.strata)
        self._moves, self._most = fitter._moves, 2 * len(fitter.levels)

    def _moved(self, depth: int, start: Floats) -> Moved:
        key = id(self._chain.stages[depth - 1])
        self._moves[key] = self._moves.pop(key) if key in self._moves else super()._moved(depth, start)
        if len(self._moves) > self._most:
            del self._moves[next(iter(self._moves))]
        return self._moves[key]


def _alike(cells: list[_Cell]) -> bool:
    if len({cell.scores.max() for cell in cells}) > 1:
        return False
    first, *others = (Distribution.of(cell.scores, cell.weights) for cell in cells)
    return all(np.array_equal(one.values, first.values) and np.allclose(one.ranks, first.ranks) for one in others)


def _pooled_deviation(cells: list[Distribution]) -> float:
    weights = [cell.weight for cell in cells]
    means = np.array([cell.mean for cell in cells])
    between = (means - np.average(means, weights=weights)) ** 2
    return float(np.sqrt(np.average(between + [cell.deviation**2 for cell in cells], weights=weights)))


def _ties(scores: Floats, cell: Distribution, centre: Distribution, tolerance: float) -> Ties | None:
    """The shared scores whose ranks span enough of the barycenter to be worth splitting."""
    distinct, rows = np.unique(scores, return_counts=True)
    shared = np.isin(cell.values, distinct[rows > 1])
    lower, upper = cell.ranks[:-1], cell.ranks[1:]
    wide = shared & (centre.quantile(upper) - centre.quantile(np.nextafter(lower, 1)) > tolerance)
    return Ties(cell.values[wide], lower[wide], upper[wide]) if wide.any() else None
