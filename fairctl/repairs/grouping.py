"""The groups that a fit saw, and how later rows are matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fairctl.base.arrays import Floats, Ints, relabelled
from fairctl.base.errors import listed, quoted, require
from fairctl.repairs.bounds import require_within
from fairctl.repairs.choices import Bounds
from fairctl.tables.columns.categories import BLANK
from fairctl.tables.columns.groups import Attribute, group_label
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table


@dataclass(frozen=True)
class KnownAttribute(Attribute):
    levels: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.levels, "an attribute must list its levels")
        require(not self.cuts or set(self.levels) <= {*self.band_names(), ""}, "the bands do not match the cuts")

    @property
    def known(self) -> int:
        """How many levels are real groups. The level of the unknown rows comes after them."""
        return len(self.levels) - (BLANK in self.levels)

    def match(self, table: Table) -> Ints:
        """Each row's level. A level that the fit never saw is an error."""
        groups = self.read(table)
        places = groups.positions_in(self.levels)
        if (unseen := places == len(self.levels)).any():
            row = int(unseen[groups.codes].argmax())
            name = quoted(group_label(groups.names[groups.codes[row]]))
            known = listed(map(group_label, self.levels), 12)
            problem = f"group {name} was not in the calibration rows. The known groups are {known}."
            raise table.error(self.column, row, f"{problem} Fit again on rows that include it.")
        return relabelled(groups.codes, places)


def learn_groups(table: Table, attributes: Sequence[Attribute]) -> tuple[list[KnownAttribute], list[Ints]]:
    found = [attribute.read(table) for attribute in attributes]
    known = [
        KnownAttribute(table.resolve(attribute.column).strip(), attribute.cuts, groups.names)
        for attribute, groups in zip(attributes, found, strict=True)
    ]
    return known, [groups.codes for groups in found]


def read_matched(
    table: Table, score: str, bounds: Bounds, attributes: Sequence[KnownAttribute]
) -> tuple[Floats, list[Ints]]:
    """New rows' scores and levels, checked against what the fit saw."""
    scores = numbers(table, score)
    require_within(table, score, scores, bounds)
    return scores, [attribute.match(table) for attribute in attributes]


def cell_name(attributes: Sequence[KnownAttribute], levels: Sequence[int]) -> str:
    pairs = zip(attributes, levels, strict=True)
    return ", ".join(f"{attribute.column}={group_label(attribute.levels[level])}" for attribute, level in pairs)


def require_levels(attributes: Sequence[KnownAttribute], cells: Sequence[Sequence[int]]) -> None:
    """Check the cells of a loaded file."""
    for levels in cells:
        fits = len(levels) == len(attributes)
        require(
            fits and all(0 <= level < len(a.levels) for a, level in zip(attributes, levels, strict=True)),
            "a cell names a level that its attribute does not have",
        )
    require(len(set(map(tuple, cells))) == len(cells) >= 2, "there must be two cells or more, each listed once")
