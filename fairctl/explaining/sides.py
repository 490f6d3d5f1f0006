"""An attribute's groups, known or inferred, as drivers and subgroups need them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.review.compared import most_favoured
from fairctl.auditing.views.small import is_hidden
from fairctl.base.arrays import Floats, Ints, pick, rows_by_code
from fairctl.base.errors import listed, quoted
from fairctl.metrics.review.comparison import Comparison
from fairctl.metrics.review.inferred import Unmixing
from fairctl.metrics.scored import Scored
from fairctl.stats.intervals import Mean
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Values
from fairctl.tables.columns.groups import group_label
from fairctl.tables.columns.membership import InferredGroups


class Groups(Protocol):
    names: list[str]
    shares: Floats
    people: Floats
    estimable: list[bool]

    def mean(self, values: Floats, group: int) -> Mean: ...

    def members(self, rows: Ints, first: list[int]) -> Floats:
        """Rows by groups, with these groups first."""
        ...

    def row_weights(self, rows: Ints, group: int) -> Floats:
        """In proportion to these rows' parts in the group's mean."""
        ...

    def as_columns(self) -> list[Values]: ...


class KnownGroups:
    def __init__(self, groups: Categories, scored: Scored) -> None:
        self._groups, self._scored = groups, scored
        self._rows = rows_by_code(groups.codes, len(groups.names))[: groups.known]
        self.names = [group_label(name) for name in groups.names[: groups.known]]
        self.people = np.bincount(groups.codes, scored.counts, len(groups.names)).astype(float)
        weights = np.bincount(groups.codes, scored.weights, len(groups.names))
        self.shares = weights / weights.sum()
        self.estimable = [True] * groups.known

    def mean(self, values: Floats, group: int) -> Mean:
        rows, scored = self._rows[group], self._scored
        return Mean.of(values[rows].__getitem__, len(rows), pick(scored.weights, rows), pick(scored.counts, rows))

    def members(self, rows: Ints, first: list[int]) -> Floats:
        return (self._groups.codes[rows] == np.array(first)[:, None]).astype(float).T

    def row_weights(self, rows: Ints, group: int) -> Floats:
        return (self._groups.codes[rows] == group) * (
            1.0 if self._scored.weights is None else self._scored.weights[rows]
        )

    def as_columns(self) -> list[Values]:
        return [self._groups]


class UnmixedGroups:
    def __init__(self, groups: InferredGroups, scored: Scored) -> None:
        self._groups, self._unmixing = groups, Unmixing(groups.probabilities, scored.weights, scored.counts)
        self.names, self.people, self.estimable = (
            groups.groups,
            self._unmixing.people,
            self._unmixing.estimable.tolist(),
        )
        self.shares = self._unmixing.totals / (len(scored.scores) if scored.weights is None else scored.weights.sum())

    def mean(self, values: Floats, group: int) -> Mean:
        return self._unmixing.regression.mean(values, group)

    def members(self, rows: Ints, first: list[int]) -> Floats:
        """The others follow, since a regression on only some of the probabilities would blend the rest in."""
        others = [group for group in range(len(self.names)) if group not in first]
        return self._groups.probabilities[rows][:, first + others]

    def row_weights(self, rows: Ints, group: int) -> Floats:
        return self._unmixing.regression.row_weights[rows, group]

    def as_columns(self) -> list[Values]:
        return list(self._groups.probabilities.T[1:])


@dataclass
class Sides:
    """The groups that are explained, and the one that they are set against."""

    attribute: str
    groups: Groups
    codes: list[int]
    comparison: Comparison

    def means(self, values: Floats) -> list[Mean]:
        return [self.groups.mean(values, code) for code in self.codes]


def all_groups(inputs: AuditInputs) -> dict[str, Groups]:
    scored = inputs.last
    known: dict[str, Groups] = {name: KnownGroups(groups, scored) for name, groups in inputs.groups.items()}
    return known | {groups.attribute: UnmixedGroups(groups, scored) for groups in inputs.review.memberships}


def sides_of(attribute: str, groups: Groups, scored: Scored, inputs: AuditInputs) -> Sides | None:
    """None if there are not two groups to compare. The reference is the one that the audit takes."""
    present = [code for code in range(len(groups.names)) if groups.shares[code] > 0]
    large = [code for code in present if groups.shares[code] >= inputs.settings.min_share]
    codes = [code for code in large if groups.estimable[code] and not is_hidden(round(groups.people[code]))]
    if left_out := [groups.names[code] for code in large if code not in codes]:
        inputs.notes.note(f"Too little is known of {listed(left_out)} in {quoted(attribute)} to explain a gap.")
    names, stated = [groups.names[code] for code in codes], inputs.references.get(attribute)
    if len(codes) < 2:
        inputs.notes.warn(f"{quoted(attribute)} has fewer than two groups to compare, so there is no gap to explain.")
        return None
    if stated is not None and stated not in names:
        inputs.notes.warn(
            f"The reference group {quoted(stated)} is too small, so {quoted(attribute)} is not explained."
        )
        return None
    levels = [groups.mean(favoured_values(scored), code) for code in codes]
    reference = most_favoured(levels, range(len(codes)), scored) if stated is None else names.index(stated)
    return Sides(attribute, groups, codes, Comparison(names, [True] * len(codes), reference, stated is not None))


def favoured_values(scored: Scored) -> Floats:
    """What a disparity is measured in: the favourable decision if there is one, and else the score."""
    return scored.scores if (favoured := scored.favoured) is None else favoured * 1.0
