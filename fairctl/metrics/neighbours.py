"""One pass of the pair kernel that gathers, for each anchor, all that the individual metrics need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.runner import Runner
from fairctl.similarity.graph import ANCHORS, EXACT_POINTS, require_exact_size
from fairctl.similarity.kernel import Kernel
from fairctl.similarity.points import Points

NEAREST = 5


@dataclass
class Request:
    """Per-point columns to be summed over each anchor's neighbours, in three senses of neighbour."""

    weighted: Floats
    """Summed with the weights K, over the total of the first column."""
    similar: Floats | None
    """Summed over the points within `radius`."""
    radius: float
    nearest: Floats
    """Summed over the nearest rows. The first column counts each point's rows."""
    ranges: Sequence[tuple[Floats, Floats]]
    """For each score, its least and greatest value at each point."""
    importance: Floats
    """How much each point should be favoured as an anchor."""


@dataclass
class Survey:
    """One line per anchor."""

    anchors: Ints
    chances: Floats
    weighted: Floats
    similar: Floats
    nearest: Floats
    copy_share: Floats
    """The part that each of the anchor's own copies has among its nearest rows."""
    steepest: Floats
    """Per score, the largest score gap per unit of distance."""
    partners: Ints
    """Per score, the point with the largest similarity times score gap."""

    @property
    def sampled(self) -> bool:
        return bool((self.chances < 1).any())


def survey(
    points: Points, delta: float, request: Request, runner: Runner, rng: np.random.Generator, *, exact: bool
) -> Survey:
    small = len(points) <= EXACT_POINTS
    if exact:
        require_exact_size(points)
    kernel = points.kernel(delta, np.float64 if small else None, shifted=True)
    anchors, chances = points.sample(len(points) if exact or small else ANCHORS, rng, request.importance)
    ranges = [tuple((end - low.mean()).astype(kernel.dtype) for end in (low, high)) for low, high in request.ranges]

    def visit(strip: slice) -> tuple[np.ndarray, ...]:
        own = anchors[strip]
        distances = kernel.distances(own)
        similar = np.zeros((len(own), 0))
        if request.similar is not None:
            similar = (distances <= request.radius) @ request.similar + request.similar[own]
        nearest, copy_share = _nearest_rows(kernel, own, distances, request.nearest)
        gaps = [_score_gaps(own, low, high) for low, high in ranges]
        with np.errstate(divide="ignore", invalid="ignore"):
            steepest = np.column_stack([np.fmax.reduce(gap / distances, axis=1) for gap in gaps])
        closeness, _ = kernel.closeness(own, distances, coarse=not small)
        partners = np.column_stack([np.multiply(gap, closeness, out=gap).argmax(axis=1) for gap in gaps])
        sums = closeness @ request.weighted
        return sums / sums[:, :1], similar, nearest, copy_share, steepest, partners

    parts = zip(*runner.map(visit, kernel.strips(anchors), "Comparing similar rows"), strict=True)
    return Survey(anchors, chances, *(np.concatenate(part) for part in parts))


def _score_gaps(own: Ints, low: Floats, high: Floats) -> Floats:
    gaps = high - low[own, None]
    return np.abs(gaps, out=gaps) if np.array_equal(low, high) else np.maximum(gaps, high[own, None] - low)


def _nearest_rows(kernel: Kernel, own: Ints, distances: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Sums over the five nearest other rows. Rows tied for the last place share it, so order is immaterial."""
    # The least distance in each of several stretches bounds the fifth least, at a fraction of a full partition.
    stretches = np.unique(np.linspace(0, kernel.size, 64, endpoint=False).astype(int))
    least = np.sort(np.minimum.reduceat(distances, stretches, axis=1), axis=1)
    reach = least[:, min(NEAREST, kernel.size - 1) - 1] * 1.01
    line, other = np.divmod(np.flatnonzero(distances <= reach[:, None]), kernel.size)
    squares = np.concatenate([np.zeros(len(own)), kernel.squares(own[line], other)])
    counts = np.concatenate([columns[own, 0] - 1, columns[other, 0]])
    line, other = np.concatenate([np.arange(len(own)), line]), np.concatenate([own, other])

    order = np.lexsort([squares, line])
    totals = np.cumsum(counts[order])
    before = np.append(0, np.cumsum(np.bincount(line, counts)))[:-1]
    wanted = min(NEAREST, columns[:, 0].sum() - 1)
    edge = squares[order][np.searchsorted(totals, before + wanted)][line]
    inside, tied = squares < edge * (1 - 1e-9), np.abs(squares - edge) <= edge * 1e-9
    places = (wanted - np.bincount(line, counts * inside)) / np.bincount(line, counts * tied)
    shares = (inside + tied * places[line]) / wanted
    sums: np.ndarray = np.column_stack([np.bincount(line, shares * column[other]) for column in columns.T])
    return sums, shares[: len(own)]
