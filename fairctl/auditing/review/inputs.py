"""What a review reads beyond the audit's own columns. The code for each is imported only if it is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairctl.auditing.settings import ReviewSettings
from fairctl.base.errors import counted, quoted
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import Categories
from fairctl.tables.table import Table

if TYPE_CHECKING:
    from fairctl.tables.columns.features import Columns
    from fairctl.tables.columns.membership import InferredGroups
    from fairctl.tables.columns.segments import Segments


@dataclass
class ReviewInputs:
    controls: "Columns"
    memberships: "list[InferredGroups]"
    """The inferred attributes of which some row is uncertain."""
    certain: dict[str, Categories]
    """Those with only probabilities of 0 and 1, which are audited like any other attribute."""


def probability_columns(settings: ReviewSettings) -> list[str]:
    if not settings.membership:
        return []
    from fairctl.tables.columns.membership import membership_columns

    return membership_columns(settings.membership)


def review_columns(settings: ReviewSettings) -> list[str]:
    columns = [*settings.control, *probability_columns(settings)]
    if settings.by:
        from fairctl.tables.columns.segments import segment_columns

        columns += segment_columns(settings.by)
    return columns


def segments_of(table: Table, settings: ReviewSettings) -> "Segments | None":
    if not settings.by:
        return None
    from fairctl.tables.columns.segments import read_segments

    return read_segments(table, settings.by)


def read_review_inputs(table: Table, settings: ReviewSettings, known: Iterable[str], notes: Notes) -> ReviewInputs:
    """`known` are the attributes in --sensitive."""
    inputs = ReviewInputs({}, [], {})
    if settings.control:
        from fairctl.auditing.review.control_columns import read_controls

        inputs.controls = read_controls(table, settings, notes)
    if not settings.membership:
        return inputs
    from fairctl.tables.columns.membership import read_memberships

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
