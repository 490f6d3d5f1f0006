"""Columns that a deployed result should not read by accident: a group or the outcome under another name."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Columns, Values

GLANCE_ROWS = 5000
FEWEST_ROWS = 20
SAME_GROUPS = 0.02
"""A feature gives away an attribute if, in its order, the group changes less than this often beside chance."""
SAME_ROWS = 0.99
_PROTECTED = re.compile(r"(^|[\W_])(sex|gender|race|ethnicity|religion)($|[\W_])", re.IGNORECASE)


def glance(count: int) -> Ints:
    """Enough rows to judge by, in random order."""
    return np.random.default_rng(0).choice(count, min(count, GLANCE_ROWS), replace=False)


def keys_of(values: Values) -> Floats:
    """A number for each row, equal where the values are. All missing numbers are one value."""
    return values.codes * 1.0 if isinstance(values, Categories) else np.where(np.isnan(values), np.inf, values)


def sounds_protected(name: str) -> bool:
    return bool(_PROTECTED.search(name))


def tells_group(values: Values, groups: Categories) -> bool:
    """Whether a row's value says which group it is in."""
    rows = glance(len(groups.codes))
    rows = rows[groups.codes[rows] < groups.known]
    # The rows' random order breaks the ties.
    codes = groups.codes[rows][np.argsort(keys_of(values.take(rows)), kind="stable")]
    by_chance = len(codes) - float((np.bincount(codes) ** 2).sum()) / max(1, len(codes))
    changes = int((codes[1:] != codes[:-1]).sum())
    return by_chance >= FEWEST_ROWS and changes <= max(groups.known - 1, SAME_GROUPS * by_chance)


def outcomes_among(columns: Columns, labels: Floats | Bools, known: Bools | None = None) -> Iterator[tuple[str, str]]:
    """The columns that hold one value just where the label is 0, or just where it is not, as a claim's cost does."""
    sides = [np.flatnonzero(side if known is None else side & known) for side in (labels == 0, labels != 0)]
    if min(map(len, sides)) < FEWEST_ROWS:
        return
    sides = [rows[glance(len(rows))] for rows in sides]
    for name, values in columns.items():
        without, having = (keys_of(values.take(rows)) for rows in sides)
        if _marks(without, having) or _marks(having, without):
            yield name, "it tells whether the label is 0 in nearly every row, so it looks like part of the outcome"


def _marks(these: Floats, others: Floats) -> bool:
    usual = np.partition(these, len(these) // 2)[len(these) // 2]
    return bool((these == usual).mean() >= SAME_ROWS and (others != usual).mean() >= SAME_ROWS)


def without_columns(columns: Columns, reasons: Mapping[str, str], notes: Notes, cure: str = "") -> Columns:
    kept = {name: values for name, values in columns.items() if name not in reasons}
    for name, reason in reasons.items():
        require(kept, f"No feature is left. Column {quoted(name)} is not used as one: {reason}.{cure}")
        notes.warn(f"Column {quoted(name)} is not used as a feature: {reason}.{cure}")
    return kept
