"""Groups known only as probabilities, such as those that BISG gives for race."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, code_type
from fairctl.base.errors import InputError, listed, quoted, require
from fairctl.base.options import Names, split
from fairctl.tables.columns.categories import BLANK, Categories
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table, name_key

REMAINDER = "+"
ROUNDING = 0.005
"""How far each probability may be off, as when it was rounded to two decimals."""
_FORM = "Write it as race=white,black,asian: the attribute, then a column of probabilities for each group."


@dataclass(frozen=True)
class InferredGroups:
    attribute: str
    groups: list[str]
    probabilities: Floats
    """Rows by groups. A row sums to 1, or to 0 if its group is unknown."""

    @cached_property
    def known(self) -> Bools:
        return np.asarray(self.probabilities.any(axis=1))

    def take(self, rows: Ints) -> Self:
        return replace(self, probabilities=self.probabilities[rows])

    def certain(self) -> Categories | None:
        """The groups as an ordinary attribute, if every probability is 0 or 1."""
        if ((self.probabilities > 0) & (self.probabilities < 1)).any():
            return None
        codes = np.where(self.known, self.probabilities.argmax(axis=1), len(self.groups))
        return Categories([*self.groups, BLANK], codes.astype(code_type(len(self.groups)))).compacted()


@dataclass(frozen=True)
class Proxy:
    """The columns that stand for an attribute."""

    attribute: str
    columns: list[str]
    remainder: str | None = None
    """The group that takes what the columns leave of 1."""

    def read(self, table: Table) -> InferredGroups:
        values = np.array([_probabilities(table, column) for column in self.columns])
        blank = np.isnan(values)
        known = ~blank.all(axis=0)
        if (blank & known).any():
            column, row = np.argwhere(blank & known)[0]
            problem = f"the value is missing. Give all of a row's probabilities of {quoted(self.attribute)}, or none."
            raise table.error(self.columns[column], row, problem)
        require(known.any(), f"Every probability of {quoted(self.attribute)} in {table.origin.name} is missing.")
        values[blank] = 0
        self._check_sums(table, values.sum(axis=0), known)
        groups = [table.resolve(column).strip() for column in self.columns]
        if self.remainder:
            values = np.vstack([values, np.maximum(known - values.sum(axis=0), 0).round(12)])
            groups.append(self.remainder)
        values /= np.where(known, values.sum(axis=0), 1)
        return InferredGroups(self.attribute, groups, values.T)

    def _check_sums(self, table: Table, sums: Floats, known: Bools) -> None:
        tolerance = ROUNDING * len(self.columns) + 1e-9
        over, under = sums > 1 + tolerance, known & (sums < 1 - tolerance) & (self.remainder is None)
        if not (over | under).any():
            return
        row = int((over | under).argmax())
        if over[row]:
            cure = "Name each group's column once, from one set of probabilities."
        elif sums[row] == 0:
            cure = f"Leave them blank if the group is not known. If it is another group, add {REMAINDER}other."
        else:
            whole = f"{self.attribute}={','.join(self.columns)},{REMAINDER}other"
            cure = f"Name every group's column, or give the rest a group of its own: --membership {quoted(whole)}."
        problem = f"the probabilities {listed(self.columns)} sum to {sums[row]:.4g}, and must sum to 1."
        raise table.error(self.columns[0], row, f"{problem} {cure}")


def membership_columns(specs: Names | Mapping[str, Names]) -> list[str]:
    return [column for proxy in parse_memberships(specs) for column in proxy.columns]


def read_memberships(table: Table, specs: Names | Mapping[str, Names], known: Iterable[str]) -> list[InferredGroups]:
    """`known` are the attributes in --sensitive."""
    proxies, taken = parse_memberships(specs), set(map(name_key, known))
    for proxy in proxies:
        require(
            name_key(proxy.attribute) not in taken,
            f"{quoted(proxy.attribute)} is in both --sensitive and --membership. Give the inferred one another name.",
        )
    return [proxy.read(table) for proxy in proxies]


def parse_memberships(specs: Names | Mapping[str, Names]) -> list[Proxy]:
    """From words such as `race=white`, `black`, in which each `=` starts an attribute, or from a mapping."""
    if isinstance(specs, Mapping):
        named = [(name, split([words]) if isinstance(words, str) else list(words)) for name, words in specs.items()]
    else:
        named = []
        for word in specs:
            attribute, equals, column = word.partition("=")
            if equals:
                named.append((attribute.strip(), [column.strip()]))
            else:
                require(named, f"--membership {quoted(word)} names no attribute. {_FORM}")
                named[-1][1].append(word)
    _require_distinct([attribute for attribute, _ in named])
    return [_proxy(attribute, words) for attribute, words in named]


def _proxy(attribute: str, words: list[str]) -> Proxy:
    groups = [word.removeprefix(REMAINDER) for word in words]
    require(attribute and groups and all(groups), f"--membership has an empty name. {_FORM}")
    require(
        len(groups) > 1,
        f"--membership gives {quoted(attribute)} one group. Add the other groups' columns, "
        f"or name the rest, as in sex=female,{REMAINDER}male.",
    )
    require(
        groups[:-1] == words[:-1], f"In --membership, only an attribute's last group can be the {REMAINDER}remainder."
    )
    _require_distinct(groups)
    return Proxy(attribute, groups) if groups == words else Proxy(attribute, groups[:-1], groups[-1])


def _require_distinct(names: list[str]) -> None:
    keys = [name_key(name) for name in names]
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1:
            raise InputError(f"--membership names {quoted(name)} twice.")


def _probabilities(table: Table, column: str) -> Floats:
    values = numbers(table, column, allow_missing=True)
    if (outside := (values < 0) | (values > 1 + ROUNDING)).any():
        row = int(outside.argmax())
        cure = " If the column holds per cents, divide it by 100." if 1 < values[row] <= 100 else ""
        raise table.error(column, row, f"{values[row]:g} is not a probability, from 0 to 1.{cure}")
    return values
