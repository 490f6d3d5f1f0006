"""The features that an adjustment may read: never a sensitive column, the label or a score, under any name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from fairctl.base.arrays import Floats, tally
from fairctl.base.errors import InputError, listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.scored import Scored
from fairctl.models.parity.cohorts import Groups
from fairctl.repairs.adjust.layout import Leaning
from fairctl.repairs.adjust.unmeant import unmeant_features
from fairctl.repairs.settings import MitigateSettings
from fairctl.results.settings import decision_name
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_rows import chosen_features, lists_features
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.lookalikes import sounds_protected, tells_group, without_columns
from fairctl.tables.columns.membership import membership_columns
from fairctl.tables.table import Table

LEANED_ON = 0.1
TELLING_ROWS = 100


def adjusting_features(
    table: Table, settings: MitigateSettings, scored: Scored, groups: Mapping[str, Groups], notes: Notes
) -> Columns:
    require(
        settings.features,
        "Name the columns that the adjustment may read with --features, or give --features all for every column "
        "with no other role.",
    )
    everything = not lists_features(table, settings)
    attributes = parse_attributes(settings.sensitive)
    proxies = membership_columns(settings.membership)
    sensitive = {table.resolve(name) for name in [*(attribute.column for attribute in attributes), *proxies]}
    barred = [] if everything else [name for name in settings.features if table.resolve(name) in sensitive]
    require(not barred, f"{listed(barred)} is sensitive, so an adjustment cannot read it. Take it out of --features.")

    roles = [settings.score, settings.label, settings.id, *settings.weight_columns, *proxies]
    roles.append(decision_name(settings.score))
    strata = strata_columns(table, settings)
    chosen = replace(
        settings,
        features=settings.features if everything else (*settings.features, *strata),
        categorical=(*settings.categorical, *strata),
    )

    def meant(found: Columns) -> Columns:
        reasons = dict(unmeant_features(found, scored)) | dict(_attributes_among(found, groups))
        return without_columns(found, reasons, notes)

    columns = chosen_features(table, chosen, roles, attributes, notes, screen=meant)
    if not everything:
        for name, reason in _attributes_among(columns, groups):
            raise InputError(f"{quoted(name)} cannot be a feature: {reason}. Take it out of --features.")
    elif not settings.label:
        notes.warn("No --label is named. If an outcome is among the features, name it with --label or --ignore.")
    return columns


def strata_columns(table: Table, settings: MitigateSettings) -> list[str]:
    """The columns of --within that are not cut. They are features too, so that each level can keep its total.

    One that is joined, or that sounds protected, is a feature only if it is listed as one.
    """
    named = [table.resolve(name) for name in settings.features if table.has(name)]
    uncut = [table.resolve(name) for name in settings.within if table.has(name)]
    return [name.strip() for name in uncut if name in named or (name in table.own_names and not sounds_protected(name))]


def warn_of_telling_levels(
    leaning: Sequence[Leaning], columns: Columns, groups: Mapping[str, Groups], people: Floats | None, notes: Notes
) -> None:
    """To a row with such a level, reading the feature is as good as reading the attribute."""
    for own, (attribute, found) in product(leaning, groups.items()):
        values = columns[own.feature]
        if own.share < LEANED_ON or not isinstance(values, Categories) or not isinstance(found, Categories):
            continue
        pairs = values.codes.astype(np.intp) * len(found.names) + found.codes
        counts = tally(pairs, len(values.names) * len(found.names), people)
        counts = counts.reshape(len(values.names), -1)[:, : found.known]
        sizes, minorities = counts.sum(axis=1), counts.sum(axis=0) < 0.9 * counts.sum()
        telling = (sizes >= TELLING_ROWS) & (counts[:, minorities].max(axis=1, initial=0) >= 0.99 * sizes)
        if levels := [name for name, tells in zip(values.names, telling, strict=True) if tells]:
            notes.warn(
                f"The adjustment leans on {quoted(own.feature)}, where {quoted(attribute)} is all but given away by "
                f"{listed(levels)}. To do without it, leave it out of --features, or name it in --ignore."
            )


def _attributes_among(columns: Columns, groups: Mapping[str, Groups]) -> Iterator[tuple[str, str]]:
    for (name, values), (attribute, found) in product(columns.items(), groups.items()):
        if isinstance(found, Categories) and tells_group(values, found):
            yield name, f"it gives away {quoted(attribute)} for nearly every row"
