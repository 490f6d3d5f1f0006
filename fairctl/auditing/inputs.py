"""What is audited: a table's scores, labels and groups, read once for `audit` and `report`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairctl.auditing.cut_offs import set_cut_offs
from fairctl.auditing.findings import ScoreColumn
from fairctl.auditing.groupings import references
from fairctl.auditing.review.inputs import (
    ReviewInputs,
    probability_columns,
    read_review_inputs,
    review_columns,
    segments_of,
)
from fairctl.auditing.scores import USUAL_SCORES, read_scores
from fairctl.auditing.settings import AuditSettings
from fairctl.base.arrays import Floats
from fairctl.base.errors import counted, quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.kinds import kind_of
from fairctl.metrics.scored import Scored
from fairctl.results.settings import decision_name
from fairctl.tables.columns.categories import BLANK, Categories
from fairctl.tables.columns.groups import Attribute, parse_attributes, read_attributes
from fairctl.tables.columns.labels import Labels, read_labels
from fairctl.tables.columns.weights import Weights, read_weights
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table, name_key

if TYPE_CHECKING:
    from fairctl.models.model import Model
    from fairctl.repairs.repair import SavedRepair
    from fairctl.tables.columns.segments import Segments


@dataclass
class AuditInputs:
    table: Table
    settings: AuditSettings
    """With what the model or the repair knows filled in."""
    model: "Model | None"
    repair: "SavedRepair | None"
    label: str | None
    positive: str | None
    attributes: list[Attribute]
    groups: dict[str, Categories]
    references: dict[str, str]
    """The group that the user chose to compare with, for each attribute or intersection that has one."""
    weights: Weights
    scored: dict[str, Scored]
    columns: dict[str, ScoreColumn]
    segments: "Segments | None"
    review: ReviewInputs
    notes: Notes

    @property
    def last(self) -> Scored:
        return list(self.scored.values())[-1]

    @property
    def roles(self) -> list[str]:
        """The columns that are no features, apart from the sensitive ones."""
        settings = self.settings
        named = [self.label, settings.id, settings.baseline, *settings.weight_columns]
        named += probability_columns(settings)
        return [name for name in (*named, *self.scored, *map(decision_name, self.scored)) if name]


def read_inputs(data: Data, settings: AuditSettings) -> AuditInputs:
    notes = Notes()
    model, repair = _fitted(settings)
    table = open_table(data, _wanted(settings, model, repair), notes, settings)
    if settings.features == ("all",):
        table.load(table.own_names)
    expected = settings.expect_rows or 0
    require(
        table.rows >= expected,
        f"{table.origin.name} has {counted(table.rows, 'row')}, and --expect-rows asks for at least {expected:,}.",
    )
    attributes = parse_attributes(settings.sensitive)
    if "sensitive" not in settings.given:
        fitted = model.sensitive if model else repair.attributes if repair else []
        attributes = [Attribute(a.column, list(a.cuts)) for a in fitted if _has(table, a.column, notes)]
    settings = settings.of(_known_from(model, repair, table, settings, notes) | dict(settings.given))
    settings.require_consistent(has_groups=bool(attributes or settings.membership))
    if settings.id:
        table.resolve(settings.id)

    weights = read_weights(table, settings)
    scores = read_scores(table, settings, model, repair, notes)
    labels = _read_labels(table, settings, scores)
    amounts = settings.of_amounts or bool(repair and not repair.DECIDES and repair.ceiling() is None)
    scored = {
        name: Scored.read(values, weights, labels, settings.favourable, amounts=amounts)
        for name, values in scores.items()
    }
    columns = set_cut_offs(table, scored, settings, notes)
    groups = read_attributes(table, attributes)
    review = read_review_inputs(table, settings, groups, notes)
    groups |= review.certain
    _warn_of_unknown(groups, notes)
    names = {name: found.names for name, found in groups.items()}
    names |= {inferred.attribute: inferred.groups for inferred in review.memberships}
    inputs = AuditInputs(
        table=table,
        settings=settings,
        model=model,
        repair=repair,
        label=settings.label and table.resolve(settings.label).strip(),
        positive=labels.positive if labels else None,
        attributes=attributes,
        groups=groups,
        references=references(settings.reference, names),
        weights=weights,
        scored=scored,
        columns=columns,
        segments=segments_of(table, settings),
        review=review,
        notes=notes,
    )
    table.release()
    return inputs


def _fitted(settings: AuditSettings) -> "tuple[Model | None, SavedRepair | None]":
    model = repair = None
    if settings.model is not None:
        from fairctl.models.model import Model

        model = Model.or_loaded(settings.model)
    if settings.transport is not None:
        from fairctl.repairs.saved import load_repair

        repair = load_repair(settings.transport)
    return model, repair


def _wanted(settings: AuditSettings, model: "Model | None", repair: "SavedRepair | None") -> list[str | None]:
    scores = settings.score or USUAL_SCORES
    attributes = [*parse_attributes(settings.sensitive), *(model.sensitive if model else [])]
    return [
        *scores,
        *(map(decision_name, scores) if settings.threshold is None and settings.approve is None else []),
        settings.label,
        *(attribute.column for attribute in attributes),
        *settings.features,
        *review_columns(settings),
        *([model.label, model.exposure, *model.columns] if model else []),
        *(repair.columns() if repair else []),
    ]


def _known_from(
    model: "Model | None", repair: "SavedRepair | None", table: Table, settings: AuditSettings, notes: Notes
) -> dict[str, object]:
    """The options that were settled when the model or the repair was fitted."""
    known: dict[str, object] = {"favourable": repair.favourable if repair else None}
    if model is None:
        return known
    label = settings.label or (model.label if _has(table, model.label, notes) else None)
    own_label = label is not None and name_key(label) == name_key(model.label)
    known |= {"favourable": known["favourable"] or model.favourable, "label": label}
    if model.kind == "probability":
        return known | {"positive": model.positive if own_label else None}
    if model.exposure and settings.exposure is None:
        require(
            table.has(model.exposure) or not own_label,
            f"The model gives rates per unit of {quoted(model.exposure)}, which the table lacks. Give --exposure.",
        )
        known["exposure"] = model.exposure if table.has(model.exposure) else None
    if own_label and settings.family is None:
        known |= {"family": model.family.name, "power": model.family.power if model.family.name == "tweedie" else None}
    return known | {"task": "regression" if own_label or label is None else None}


def _has(table: Table, column: str, notes: Notes) -> bool:
    if not table.has(column):
        notes.warn(f"The fitted column {quoted(column)} is not in the table, so metrics that need it are left out.")
    return table.has(column)


def _read_labels(table: Table, settings: AuditSettings, scores: dict[str, Floats]) -> Labels | None:
    if settings.label is None:
        return None
    amounts = settings.of_amounts or (settings.exposure is not None and settings.positive is None)
    labels = read_labels(
        table,
        settings.label,
        settings.positive,
        amounts=False if settings.task == "classification" else amounts or None,
        probabilities=all(kind_of(values) != "amount" for values in scores.values()),
        allow_blank=True,
    )
    if labels.known is not None and not labels.known.any():
        raise table.error(settings.label, None, "every label is blank. Leave --label out.")
    return labels


def _warn_of_unknown(groups: dict[str, Categories], notes: Notes) -> None:
    for name, found in groups.items():
        if BLANK in found.names:
            notes.warn(
                f"{quoted(name)} is not known in {counted(int(found.counts[-1]), 'row')}, "
                "shown as unknown and left out of gaps and ratios."
            )
