"""Distances from groups' scores to all scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.stats.distribution import Distribution, Distributions
from fairctl.stats.runs import Piece

if TYPE_CHECKING:
    from fairctl.stats.membership import Members, Membership

DISTANCES = ("w1", "ks", "quantile_gap")


@dataclass
class Subsets:
    """Groups, each of the rows behind one of some wholes."""

    wholes: Distributions
    groups: Distributions
    owners: Ints
    """Each group's whole."""
    places: Ints
    """Where each of the groups' values stands among those of `wholes`, so that no distance needs a search."""

    def w1(self) -> Floats:
        """∫|F_group - F_whole|, exactly. Between two of a group's scores, F_whole crosses F_group at most once."""
        wholes, runs = self.wholes, self.groups.runs
        nexts = np.empty_like(self.places)
        nexts[:-1] = self.places[1:]
        nexts[runs.bounds[1:] - 1] = wholes.runs.bounds[self.owners + 1] - 1

        def areas_in(piece: Piece) -> Floats:
            starts, stops = self.places[piece.rows].astype(np.intp), nexts[piece.rows].astype(np.intp)
            levels = self.groups.upper[piece.rows]
            areas = self._area_above(levels, starts, stops)
            crossed = ((wholes.upper.take(starts) < levels) & (levels < wholes.lower.take(stops))).nonzero()[0]
            levels, starts = levels[crossed], starts[crossed]
            areas[crossed] -= 2 * self._area_above(levels, starts, wholes.step_at(levels, starts))
            return piece.sums(np.abs(areas))

        before_first = wholes.area[self.places[runs.bounds[:-1]]]
        totals = before_first + runs.added(areas_in)
        rounding = 1e-12 * np.array([whole.deviation for whole in wholes.each])
        return np.where(totals > rounding[self.owners], totals, 0.0)

    def _area_above(self, levels: Floats, starts: Ints, stops: Ints) -> Floats:
        """∫(F_whole - level), from one of its values to another."""
        area, values = self.wholes.area, self.wholes.values
        return area.take(stops) - area.take(starts) - levels * (values.take(stops) - values.take(starts))

    def ks(self) -> Floats:
        wholes, groups = self.wholes, self.groups
        largest = np.zeros(len(groups.runs))
        for piece in groups.runs.pieces:
            places = self.places[piece.rows].astype(np.intp)
            ahead = groups.upper[piece.rows] - wholes.upper.take(places)
            behind = wholes.lower.take(places) - groups.lower[piece.rows]
            largest[piece.runs] = np.maximum(largest[piece.runs], piece.largest(np.maximum(ahead, behind)))
        return largest

    def quantile_gap(self) -> Floats:
        return np.abs(self.groups.percentiles - self.wholes.percentiles[self.owners]).max(axis=1)


class Subset:
    """One group, from its rows' places in the whole, in any order."""

    def __init__(self, whole: Distribution, places: Ints, weights: Floats | None) -> None:
        placed: Any = Distribution.of(places, weights)  # type: ignore[arg-type]
        self._alone = Subsets(Distributions([whole]), Distributions([placed]), np.zeros(1, int), placed.values)

    def w1(self) -> float:
        return self._alone.w1().item()

    def ks(self) -> float:
        return self._alone.ks().item()


def largest_w1(scores: Floats, weights: Floats | None, attributes: Sequence["Membership"]) -> list[float]:
    """Each attribute's `w1`, as an audit has it: the largest over its known groups."""
    whole = Distribution.of(scores, weights)
    places = whole.places_of(scores)

    def own(group: "Members") -> float:
        return Subset(whole, places[group.rows], group.weights).w1() if group.present else 0.0

    return [max(map(own, attribute.groups), default=0.0) for attribute in attributes]
