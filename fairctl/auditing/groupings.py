"""The ways an audit splits rows: by each attribute, and by their intersections."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Ints, code_type, rows_by_code
from fairctl.base.errors import InputError, listed, quoted, require, suggestion
from fairctl.base.options import Level, Names
from fairctl.stats.cells import Cells
from fairctl.tables.columns.categories import BLANK, Categories, level_key
from fairctl.tables.columns.groups import JOIN, UNKNOWN, group_label, joined
from fairctl.tables.table import name_key


@dataclass
class Grouping:
    parts: list[str]
    """One attribute, or those of an intersection."""
    labels: list[str]
    codes: Ints
    unknown: int | None
    """The group of rows with a blank."""
    empty: list[str] = field(default_factory=list)
    """Combinations that no row has."""

    @property
    def name(self) -> str:
        return JOIN.join(self.parts)

    def members(self) -> list[Ints]:
        """Each group's rows."""
        return rows_by_code(self.codes, len(self.labels))

    def take(self, rows: Ints | slice) -> "Grouping":
        return replace(self, codes=self.codes[rows])


def attribute_sets(names: Sequence[str]) -> list[list[str]]:
    """Each attribute, each pair, and all together."""
    sizes = sorted({1, 2, len(names)} - {0})
    return [list(parts) for size in sizes for parts in combinations(names, size)]


def groupings(attributes: Mapping[str, Categories]) -> list[Grouping]:
    return [_grouping(parts, [attributes[name] for name in parts]) for parts in attribute_sets(list(attributes))]


def _grouping(parts: list[str], groups: list[Categories]) -> Grouping:
    if len(groups) == 1:
        names = groups[0].names
        return Grouping(
            parts, list(map(group_label, names)), groups[0].codes, names.index(BLANK) if BLANK in names else None
        )
    cells = Cells.of([group.codes for group in groups])
    named = [tuple(group.names[level] for group, level in zip(groups, key, strict=True)) for key in cells.keys]
    places = {names: place for place, names in enumerate(names for names in named if BLANK not in names)}
    grouping = Grouping(parts, [joined(names) for names in places], cells.codes, None)
    if len(places) < len(named):
        lookup = np.array([places.get(names, len(places)) for names in named], dtype=code_type(len(places)))
        grouping.codes, grouping.unknown = lookup[cells.codes], len(places)
        grouping.labels.append(UNKNOWN)
    known = [[name for name in group.names if name != BLANK] for group in groups]
    if math.prod(map(len, known)) <= limits.GROUPS:
        grouping.empty = [joined(names) for names in product(*known) if names not in places]
    return grouping


def references(reference: Names | Mapping[str, Level], groups: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The reference group of each grouping that has one, from `sex=male` or a bare `male`."""
    specs = [f"{k}={v}" for k, v in reference.items()] if isinstance(reference, Mapping) else reference
    chosen: dict[str, str] = {}
    for spec in specs:
        scope, value = _scope_of(spec, list(groups))
        found = {a: name for a in scope for name in groups[a] if name and level_key(name) == level_key(value)}
        if not found:
            names = [name for a in scope for name in groups[a] if name]
            raise InputError(
                f"--reference {quoted(spec)} names no group of {listed(scope)}. {suggestion(value, names)}"
            )
        require(len(found) == 1, f"--reference {quoted(spec)} fits {listed(found)}. Write it as ATTRIBUTE={value}.")
        require(not found.keys() & chosen.keys(), f"--reference names two groups of {listed(found)}.")
        chosen |= found
    sets = [parts for parts in attribute_sets(list(groups)) if all(part in chosen for part in parts)]
    return {JOIN.join(parts): joined([chosen[p] for p in parts]) if parts[1:] else chosen[parts[0]] for parts in sets}


def require_reference(reference: str | None, attribute: str, compared: Collection[str]) -> None:
    require(
        reference is None or reference in compared,
        f"The reference group {quoted(reference)} of {quoted(attribute)} has no rows, or is under --min-share.",
    )


def _scope_of(spec: str, attributes: list[str]) -> tuple[list[str], str]:
    """The attributes that a reference may belong to, and its group. Either name may hold an equals sign."""
    by_key = {name_key(name): name for name in attributes}
    for place in reversed(range(len(spec))):
        if spec[place] == "=" and name_key(spec[:place]) in by_key:
            return [by_key[name_key(spec[:place])]], spec[place + 1 :]
    return attributes, spec
