"""One stage of a transport: a barycenter map for each cell of some attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import require
from fairctl.repairs.bounds import RANGES
from fairctl.repairs.choices import Bounds
from fairctl.repairs.transport.polyline import Polyline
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

    @cached_property
    def _by_key(self) -> dict[tuple[int, ...], CellMap]:
        return {(cell.stratum, *cell.levels): cell for cell in self.cells}

    def apply(
        self, scores: Floats, levels: Sequence[Ints], strata: Ints | None, bounds: Bounds, draws: Floats | None
    ) -> Moved:
        cells = cells_of(levels, self.attributes, strata)
        moved = Moved(np.full(len(scores), np.nan))
        for key, rows in zip(cells.keys, cells.rows(), strict=True):
            cell = self._by_key.get(key)
            if cell is None:
                moved.unseen += len(rows)
            elif len(cell.scores):
                own = scores[rows]
                moved.values[rows] = cell.line(bounds)(own)
                if cell.span:
                    moved.beyond += int(np.count_nonzero((own < cell.span[0]) | (own > cell.span[1])))
                if cell.ties and draws is not None and (steps := self.barycenters[cell.stratum]):
                    tie = np.minimum(np.searchsorted(cell.ties.scores, own), len(cell.ties.scores) - 1)
                    tied = cell.ties.scores[tie] == own
                    lower, upper = cell.ties.lower[tie[tied]], cell.ties.upper[tie[tied]]
                    ranks = upper - draws[rows[tied]] * (upper - lower)
                    moved.values[rows[tied]] = steps.values[np.searchsorted(steps.edges, ranks)]
        return moved
