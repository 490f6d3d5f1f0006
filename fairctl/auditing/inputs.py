"""What is audited: a table's scores, labels and groups, read once for `audit` and `report`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from fairctl.auditing.settings import AuditSettings
from fairctl.base.arrays import Floats
from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.scored import Scored
from fairctl.tables.columns.categories import BLANK, Categories
from fairctl.tables.columns.groups import Attribute, parse_attributes
from fairctl.tables.columns.labels import classes, outcomes
from fairctl.tables.columns.numbers import checked, read_numbers, stray_error, weights
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table

if TYPE_CHECKING:
    from fairctl.models.model import Model
    from fairctl.repairs.transport.fitted import Transport

USUAL_SCORES = ("score", "fair_score", "fair_decision")


@dataclass
class AuditInputs:
    table: Table
    settings: AuditSettings
    model: "Model | None"
    transport: "Transport | None"
    label: str | None
    attributes: list[Attribute]
    groups: dict[str, Categories]
    scored: dict[str, Scored]
    notes: Notes

    @property
    def last(self) -> Scored:
        return list(self.scored.values())[-1]


def read_inputs(data: Data, settings: AuditSettings) -> AuditInputs:
    notes = Notes()
    model, transport = _fitted(settings)
    attributes, label = parse_attributes(settings.sensitive), settings.label
    hints = [*(settings.score or USUAL_SCORES), label, *(a.column for a in attributes)]
    table = open_table(data, [*hints, *(model.encoding.columns if model else [])], notes)
    expected = settings.expect_rows or 0
    require(
        table.rows >= expected,
        f"{table.origin.name} has {counted(table.rows, 'row')}, and --expect-rows asks for at least {expected:,}.",
    )
    positive = settings.positive
    if model:
        if "sensitive" not in settings.given:
            attributes = [a for a in model.sensitive if _has(table, a.column, notes)]
        label = label or (model.label if _has(table, model.label, notes) else None)
        if label and table.has(model.label) and table.resolve(label) == table.resolve(model.label):
            positive = model.positive if positive is None else positive
    if label is None:
        settings.refuse("needs --label", "positive", "task", "exposure")

    scores = _read_scores(table, settings, model, notes)
    row_weights = weights(table, settings.weight)
    exposure = weights(table, settings.exposure, noun="exposure")
    if exposure is not None:
        row_weights = exposure if row_weights is None else row_weights * exposure
    labels = None
    if label:
        task = settings.task or ("regression" if exposure is not None and positive is None else None)
        labels = outcomes(
            table,
            label,
            positive,
            amounts=None if task is None else task == "regression",
            probabilities=all(map(_are_probabilities, scores.values())),
        )
    scored = {
        name: Scored(
            values,
            row_weights,
            labels,
            exposure,
            _threshold(name, values, settings, notes),
            Outcome(settings.favourable),
        )
        for name, values in scores.items()
    }
    groups = {table.resolve(attribute.column).strip(): attribute.read(table) for attribute in attributes}
    for name, found in groups.items():
        if BLANK in found.names:
            notes.warn(
                f"{quoted(name)} is blank in {counted(int(found.counts[-1]), 'row')}, "
                "shown as unknown and left out of gaps and ratios."
            )
    # Arrow keeps what it has freed, which after 100 million rows is gigabytes.
    pa.default_memory_pool().release_unused()
    return AuditInputs(
        table, settings, model, transport, label and table.resolve(label).strip(), attributes, groups, scored, notes
    )


def _fitted(settings: AuditSettings) -> "tuple[Model | None, Transport | None]":
    model, transport = settings.model, settings.transport
    if model is None:
        settings.refuse("needs --model", "transport")
        return None, None
    from fairctl.models.model import Model
    from fairctl.repairs.transport.fitted import Transport

    return Model.or_loaded(model), None if transport is None else Transport.or_loaded(transport)


def _has(table: Table, column: str, notes: Notes) -> bool:
    if not table.has(column):
        notes.warn(f"The model's column {quoted(column)} is not in the table, so metrics that need it are left out.")
    return table.has(column)


def _read_scores(table: Table, settings: AuditSettings, model: "Model | None", notes: Notes) -> dict[str, Floats]:
    names = list(settings.score)
    if not names:
        names = [name for name in USUAL_SCORES if table.has(name)]
        if "fair_score" in names and "fair_decision" in names:
            names.remove("fair_decision")
            notes.note("'fair_decision' is not audited beside 'fair_score'. To audit it, name it with --score.")
    if not names and model:
        return {"score": model.scores(model.encoding.read(table))}
    require(names, f"{table.origin.name} has no column 'score' or 'fair_score'. Name the scores with --score.")
    return {table.resolve(name).strip(): read_score(table, name, settings.selected) for name in names}


def read_score(table: Table, name: str, selected: object) -> Floats:
    """Numbers, or decisions in words."""
    column = table.column(name)
    reading = read_numbers(table, name, column)
    known = reading.values[~np.isnan(reading.values)]
    only_words = reading.strays is not None and not len(known)
    two_codes = selected is not None and len(np.unique(known)) <= 2
    if only_words or two_codes:
        return classes(table, name, selected, option="--selected").is_positive * 1.0
    if reading.strays is not None:
        raise stray_error(table, name, column, reading.strays)
    return checked(table, name, reading.values, allow_missing=False)


def _are_probabilities(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _threshold(name: str, scores: Floats, settings: AuditSettings, notes: Notes) -> float | None:
    threshold = settings.threshold
    if not _are_probabilities(scores):
        if threshold is None:
            notes.note(f"{quoted(name)} is not a probability, so there are no decision metrics without --threshold.")
        return threshold
    # A threshold meant for amounts must not be applied to the 0/1 decisions beside them.
    if threshold is None or (not 0 < threshold <= 1 and ((scores == 0) | (scores == 1)).all()):
        return 0.5
    return float(threshold)
