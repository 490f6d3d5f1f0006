"""One stage of a transport: a barycenter map for each cell of some attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats, Ints, code_type, relabelled
from fairctl.base.errors import require
from fairctl.repairs.bounds import RANGES
from fairctl.repairs.choices import Bounds
from fairctl.repairs.transport.polylines import Polylines
from fairctl.stats.cells import Cells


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
    stratum: int = 0
    span: tuple[float, float] | None = None
    """The lowest and highest calibration score, which can lie past the knots."""

    def __post_init__(self) -> None:
        require(
            len(self.scores) == len(self.targets) and _rising(self.scores, strictly=True) and _rising(self.targets),
            "a cell's knots must pair up and rise",
        )

    def line(self, bounds: Bounds) -> tuple[Floats, Floats]:
        """The map's knots and heights, run on to each bound."""
        if not len(self.scores):
            return self.scores, self.targets
        low, high = RANGES[bounds]
        before = [low] if -np.inf < low < self.scores[0] else []
        after = [high] if self.scores[-1] < high < np.inf else []
        return np.concatenate([before, self.scores, after]), np.concatenate([before, self.targets, after])


@dataclass
class Moved:
    values: Floats
    """NaN where the row's cell has no map."""
    unseen: int = 0
    """Rows of a cell that the fit never saw."""
    beyond: int = 0
    """Rows outside their cell's calibration scores."""


def cells_of(levels: Sequence[Ints], attributes: Sequence[int], strata: Ints | None) -> Cells:
    """Keyed by the stratum, and then the level of each of these attributes."""
    own = [levels[attribute] for attribute in attributes]
    if strata is not None:
        return Cells.of([strata, *own])
    cells = Cells.of(own)
    return Cells([(0, *key) for key in cells.keys], cells.codes)


@dataclass(frozen=True)
class Stage:
    attributes: list[int]
    cells: list[CellMap]
    barycenters: list[Steps | None]
    """One per stratum. Each is kept only if ties are split."""

    def apply(
        self, scores: Floats, levels: Sequence[Ints], strata: Ints | None, bounds: Bounds, draws: Floats | None
    ) -> Moved:
        found, unseen = cells_of(levels, self.attributes, strata), len(self.cells)
        places = [self._places.get(key, unseen) for key in found.keys]
        cells = relabelled(found.codes, np.array(places, dtype=code_type(unseen)))
        if bounds not in self._lines:
            self._lines[bounds] = Polylines([*(cell.line(bounds) for cell in self.cells), (np.empty(0), np.empty(0))])
        values = self._lines[bounds](scores, cells)
        if draws is not None:
            for place, rows in zip(places, found.rows(), strict=True):
                if place != unseen:
                    self._split_ties(self.cells[place], rows, scores, draws, values)
        return Moved(values, int(np.count_nonzero(cells == unseen)), self._beyond(scores, cells))

    def _split_ties(self, cell: CellMap, rows: Ints, scores: Floats, draws: Floats, values: Floats) -> None:
        if cell.ties and (steps := self.barycenters[cell.stratum]):
            tie = np.minimum(np.searchsorted(cell.ties.scores, scores[rows]), len(cell.ties.scores) - 1)
            tied = cell.ties.scores[tie] == scores[rows]
            lower, upper = cell.ties.lower[tie[tied]], cell.ties.upper[tie[tied]]
            ranks = upper - draws[rows[tied]] * (upper - lower)
            values[rows[tied]] = steps.values[np.searchsorted(steps.edges, ranks)]

    def _beyond(self, scores: Floats, cells: Ints) -> int:
        lowest, highest = self._spans
        rows = np.flatnonzero((scores < lowest.max()) | (scores > highest.min()))
        return int(np.count_nonzero((scores[rows] < lowest[cells[rows]]) | (scores[rows] > highest[cells[rows]])))

    @cached_property
    def _places(self) -> dict[tuple[int, ...], int]:
        """Each cell's place in `cells`. The place after the last stands for any other."""
        return {(cell.stratum, *cell.levels): place for place, cell in enumerate(self.cells)}

    @cached_property
    def _spans(self) -> Floats:
        unbounded = (-np.inf, np.inf)
        return np.array([*(cell.span or unbounded for cell in self.cells), unbounded]).T

    @cached_property
    def _lines(self) -> dict[Bounds, Polylines]:
        return {}
