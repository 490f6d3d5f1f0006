"""The columns of --control, read and remarked on."""

import numpy as np

from fairctl.auditing.settings import ReviewSettings
from fairctl.base import limits
from fairctl.base.errors import counted, listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import BLANK, Categories
from fairctl.tables.columns.features import FEW_VALUES, Columns, Values, read_features
from fairctl.tables.table import Table


def read_controls(table: Table, settings: ReviewSettings, notes: Notes) -> Columns:
    controls = read_features(
        table, features=settings.control, excluded=[], categorical=settings.categorical, notes=notes
    )
    width = sum(len(values.names) if isinstance(values, Categories) else 1 for values in controls.values())
    require(
        width <= limits.ENCODED_COLUMNS,
        f"--control makes {width:,} levels, and the limit is {limits.ENCODED_COLUMNS:,}. "
        "Leave out identifiers, and merge rare levels.",
    )
    if graded := [name for name, values in controls.items() if _may_be_codes(values)]:
        notes.note(f"Taken as straight lines: {listed(graded)}. Name any that hold codes in --categorical.")
    for name, values in controls.items():
        if blanks := _blanks(values):
            notes.note(f"The control {quoted(name)} is blank in {counted(blanks, 'row')}, taken as a level of its own.")
    return controls


def _may_be_codes(values: Values) -> bool:
    if isinstance(values, Categories):
        return False
    seen = np.unique(values[:5000][~np.isnan(values[:5000])])
    return 2 < len(seen) <= FEW_VALUES and bool((seen == seen.round()).all())


def _blanks(values: Values) -> int:
    if isinstance(values, Categories):
        return int(values.counts[-1]) if BLANK in values.names else 0
    return int(np.isnan(values).sum())
