"""Keeping groups and the outcome out of a model whose features were not listed."""

from collections.abc import Iterator, Mapping

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import listed, quoted
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.lookalikes import keys_of, outcomes_among, sounds_protected, tells_group, without_columns

REPAIRED = ("fair_score", "fair_decision")


def screened(
    columns: Columns, labels: Floats, groups: Mapping[str, Categories], notes: Notes, *, use_sensitive: bool
) -> Columns:
    others = {name: values for name, values in columns.items() if name not in groups}
    reasons = dict(outcomes_among(others, labels))
    if not use_sensitive:
        reasons |= {name: "a repair wrote it, and may have read the groups" for name in REPAIRED if name in others}
        reasons |= _twins(others, groups)
        if named := [name for name in others if name not in reasons and sounds_protected(name)]:
            notes.warn(f"The model reads {listed(named)}. Name what is protected in --sensitive or --ignore.")
    return without_columns(columns, reasons, notes, " List it in --features to use it.")


def _twins(columns: Columns, groups: Mapping[str, Categories]) -> Iterator[tuple[str, str]]:
    """Columns that say the group and little else, as a title does. One that says much more is a feature by right."""
    for attribute, found in groups.items():
        for name, values in columns.items():
            if tells_group(values, found) and len(np.unique(keys_of(values))) <= 2 * found.known + 1:
                yield name, f"it is {quoted(attribute)} by another name"
