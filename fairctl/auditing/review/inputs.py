"""What a review reads beyond the audit's own columns: controls, and probabilities of groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairctl.auditing.settings import ReviewSettings
from fairctl.base import limits
from fairctl.base.errors import counted, listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import BLANK, Categories
from fairctl.tables.columns.features import Columns, Values, read_features
from fairctl.tables.columns.membership import InferredGroups, read_memberships
from fairctl.tables.table import Table

FEW_VALUES = 20
"""A control with no more whole numbers than this may be a grade or a code."""


@dataclass
class ReviewInputs:
    controls: Columns
    memberships: list[InferredGroups]
    """The inferred attributes of which some row is uncertain."""
    certain: dict[str, Categories]
    """Those with only probabilities of 0 and 1, which are audited like any other attribute."""


def read_review_inputs(table: Table, settings: ReviewSettings, known: Iterable[str], notes: Notes) -> ReviewInputs:
    """`known` are the attributes in --sensitive."""
    inputs = ReviewInputs(_read_controls(table, settings, notes), [], {})
    for groups in read_memberships(table, settings.membership, known):
        if certain := groups.certain():
            inputs.certain[groups.attribute] = certain
            continue
        inputs.memberships.append(groups)
        if unknown := int((~groups.known).sum()):
            notes.warn(
                f"{quoted(groups.attribute)} has no probabilities in {counted(unknown, 'row')}, "
                "shown as unknown and left out of gaps and ratios."
            )
    return inputs


def _read_controls(table: Table, settings: ReviewSettings, notes: Notes) -> Columns:
    if not settings.control:
        return {}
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
