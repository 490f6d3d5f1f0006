"""One stage of a transport: a barycenter map for each cell of some attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, pick
from fairctl.base.errors import require
from fairctl.base.runner import THREADED_ROWS, Runner
from fairctl.repairs.bounds import RANGES
from fairctl.repairs.choices import Bounds
from fairctl.repairs.transport.barycenter import BIN_WIDTH, barycenter, targets
from fairctl.repairs.transport.polyline import Polyline
from fairctl.repairs.transport.thinning import thinned
from fairctl.stats.cells import Cells
from fairctl.stats.distribution import Distribution

TOLERANCE = 1e-3 - BIN_WIDTH
"""Thinning and binning together move no calibration row by more than 0.001 standard deviations."""


def _rising(values: Floats, *, strictly: bool = False) -> bool:
    return bool((np.diff(values) > 0).all() if strictly else (np.diff(values) >= 0).all())


@dataclass(frozen=True)
class Ties:
    """Scores that several rows share, with the ranks that each occupies in its cell."""

    scores: Floats
    lower: Floats
    upper: Floats

    def __post_init__(self) -> None:
        same_length = 0 < len(self.scores) == len(self.lower) == len(self.upper)
        require(same_length and _rising(self.scores, strictly=True), "ties must be rising scores with ranks")


@dataclass(frozen=True)
class Steps:
    """The barycenter's quantile function, over which a tie is spread."""

    values: Floats
    edges: Floats
    """The rank at which each value gives way to the next."""

    def __post_init__(self) -> None:
        fits = len(self.values) == len(self.edges) + 1
        require(fits and _rising(self.values) and _rising(self.edges), "the barycenter's steps must rise")


@dataclass(frozen=True)
class CellMap:
    levels: list[int]
    rows: int
    scores: Floats
    """Empty if the cell was too small to map."""
    targets: Floats
    ties: Ties | None = None

    def __post_init__(self) -> None:
        require(
            len(self.scores) == len(self.targets) and _rising(self.scores, strictly=True) and _rising(self.targets),
            "a cell's knots must pair up and rise",
        )

    def line(self, bounds: Bounds) -> Polyline:
        """The map, run on to each bound."""
        if bounds not in self._lines:
            low, high = RANGES[bounds]
            before = [low] if -np.inf < low < self.scores[0] else []
            after = [high] if self.scores[-1] < high < np.inf else []
            knots, heights = (np.concatenate([before, middle, after]) for middle in (self.scores, self.targets))
            self._lines[bounds] = Polyline(knots, heights)
        return self._lines[bounds]

    @cached_property
    def _lines(self) -> dict[str, Polyline]:
        return {}


@dataclass
class Moved:
    values: Floats
    """NaN where the row's cell has no map."""
    unseen: Bools | None


@dataclass(frozen=True)
class Stage:
    attributes: list[int]
    cells: list[CellMap]
    barycenter: Steps | None = None
    """Kept only if ties are split."""

    @cached_property
    def _by_levels(self) -> dict[tuple[int, ...], CellMap]:
        return {tuple(cell.levels): cell for cell in self.cells}

    def apply(self, scores: Floats, levels: Sequence[Ints], bounds: Bounds, draws: Floats | None) -> Moved:
        cells = Cells.of([levels[attribute] for attribute in self.attributes])
        moved = Moved(np.full(len(scores), np.nan), None)
        for key, rows in zip(cells.keys, cells.rows(), strict=True):
            cell = self._by_levels.get(key)
            if cell is None:
                moved.unseen = np.zeros(len(scores), dtype=bool) if moved.unseen is None else moved.unseen
                moved.unseen[rows] = True
            elif len(cell.scores):
                own = scores[rows]
                moved.values[rows] = cell.line(bounds)(own)
                if cell.ties and self.barycenter and draws is not None:
                    tie = np.minimum(np.searchsorted(cell.ties.scores, own), len(cell.ties.scores) - 1)
                    tied = cell.ties.scores[tie] == own
                    lower, upper = cell.ties.lower[tie[tied]], cell.ties.upper[tie[tied]]
                    ranks = upper - draws[rows[tied]] * (upper - lower)
                    moved.values[rows[tied]] = self.barycenter.values[np.searchsorted(self.barycenter.edges, ranks)]
        return moved


class TooFewCells(Exception):
    def __init__(self, attributes: list[int]) -> None:
        self.attributes = attributes


def fit_stage(
    scores: Floats,
    weights: Floats | None,
    levels: Sequence[Ints],
    attributes: list[int],
    runner: Runner,
    *,
    min_cell: int,
    split_ties: bool,
) -> Stage:
    cells = Cells.of([levels[attribute] for attribute in attributes])

    def describe(rows: Ints) -> Distribution | None:
        own = pick(weights, rows)
        return Distribution.of(scores[rows], own) if own is None or own.any() else None

    threaded = len(scores) > THREADED_ROWS * len(cells.keys)
    described = list(runner.map(describe, cells.rows(), "Sorting cells", threaded=threaded))
    usable = [cell for cell in described if cell and cell.rows >= min_cell]
    if len(usable) < 2:
        raise TooFewCells(attributes)
    deviation = _pooled_deviation([cell for cell in described if cell])
    centre = barycenter(usable, deviation)
    tolerance = TOLERANCE * deviation

    def fit_cell(entry: tuple[tuple[int, ...], Distribution | None]) -> CellMap:
        key, cell = entry
        if cell is None or cell.rows < min_cell:
            return CellMap(list(key), cell.rows if cell else 0, np.empty(0), np.empty(0))
        knots, heights = thinned(cell.values, targets(cell, centre), cell.ranks, tolerance)
        return CellMap(list(key), cell.rows, knots, heights)

    maps = list(runner.map(fit_cell, list(zip(cells.keys, described, strict=True)), "Mapping cells", threaded=threaded))
    if not split_ties:
        return Stage(attributes, maps)
    for position, (rows, cell) in enumerate(zip(cells.rows(), described, strict=True)):
        if cell and cell.rows >= min_cell:
            own = scores[rows] if weights is None else scores[rows][weights[rows] > 0]
            kept = maps[position]
            maps[position] = CellMap(
                kept.levels, kept.rows, kept.scores, kept.targets, _ties(own, cell, centre, tolerance)
            )
    steps = centre.binned(tolerance)
    return Stage(attributes, maps, Steps(steps.values, steps.ranks[1:-1]))


def _pooled_deviation(cells: list[Distribution]) -> float:
    weights = [cell.weight for cell in cells]
    means = np.array([cell.mean for cell in cells])
    between = (means - np.average(means, weights=weights)) ** 2
    return float(np.sqrt(np.average(between + [cell.deviation**2 for cell in cells], weights=weights)))


def _ties(scores: Floats, cell: Distribution, centre: Distribution, tolerance: float) -> Ties | None:
    """The shared scores whose ranks span enough of the barycenter to be worth splitting."""
    shared = np.unique(scores, return_counts=True)[1] > 1
    lower, upper = cell.ranks[:-1], cell.ranks[1:]
    wide = shared & (centre.quantile(upper) - centre.quantile(np.nextafter(lower, 1)) > tolerance)
    return Ties(cell.values[wide], lower[wide], upper[wide]) if wide.any() else None
