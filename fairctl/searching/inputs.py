"""What a search is given: its rows, and its rule."""

from dataclasses import dataclass, replace
from typing import Any

from fairctl.auditing.limits import limits_of
from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.models.engine.shapes import Shapes
from fairctl.models.parity.goals import epsilons_for
from fairctl.repairs.adjust.fit import check_options
from fairctl.repairs.adjust.population import Population, read_population, wanted_columns
from fairctl.repairs.mitigate import same_rows
from fairctl.repairs.settings import MitigateSettings
from fairctl.searching.parts import one_row_each
from fairctl.searching.record import Rule
from fairctl.searching.rule import rule_for, share_approved
from fairctl.searching.settings import SearchSettings
from fairctl.tables.columns.categories import Categories
from fairctl.tables.io.source import Data, Source, as_source, open_table
from fairctl.tables.table import Table


@dataclass(frozen=True)
class SearchInputs:
    settings: SearchSettings
    adjusting: MitigateSettings
    table: Table
    sha256: str | None
    everyone: Population
    approve: float | None
    rule: Rule
    least: dict[str, float]
    """The least ε to try, for each attribute."""
    notes: Notes

    @property
    def inferred(self) -> list[str]:
        return [name for name, own in self.everyone.groups.items() if not isinstance(own, Categories)]

    def description(self) -> dict[str, Any]:
        """What the record says of them."""
        settings = self.settings
        as_given = ("score", "label", "constraint", "favourable", "min_share", "max_change", "strength", "seed")
        return {name: getattr(settings, name) for name in as_given} | {
            "input": self.table.origin.name,
            "sha256": self.sha256,
            "where": list(settings.where),
            "rows": len(self.everyone),
            "positive": None if settings.positive is None else str(settings.positive),
            "weights": settings.weight_columns,
            "attributes": list(self.everyone.groups),
            "inferred": self.inferred,
            "approve": self.approve,
            "rule": self.rule,
        }


def read_inputs(data: Data, settings: SearchSettings) -> SearchInputs:
    notes, adjusting, source = Notes(), settings.adjusting(), as_source(data)
    check_options(adjusting)
    limits = limits_of(AuditSettings.of({name: getattr(settings, name) for name in ("min", "max", "favourable")}))
    require(
        settings.holdout is None or not same_rows(data, settings.holdout),
        "--holdout is the input itself. It must hold rows that play no part in the search.",
    )
    table = open_table(source, [*wanted_columns(adjusting), settings.id], notes, settings)
    if settings.id and len(table.column(settings.id).unique()) < table.rows:
        notes.warn(
            f"{quoted(settings.id)} repeats, and a search takes rows as independent. A person's rows can fall in "
            "different parts, and the intervals are too narrow. Keep one row for each person."
        )
    everyone = one_row_each(read_population(table, adjusting, notes))
    approve = share_approved(everyone.scored, limits, settings, notes)
    rule = rule_for(everyone.scored, approve, settings)
    attributes = list(everyone.groups)
    least = dict(zip(attributes, epsilons_for(attributes, settings.epsilon, [0.0] * len(attributes)), strict=True))
    sha256 = source.sha256() if isinstance(source, Source) else None
    return SearchInputs(settings, adjusting, table, sha256, everyone, approve, rule, least, notes)


def read_holdout(inputs: SearchInputs, shapes: Shapes) -> tuple[str, Population]:
    """Its name and its rows, with the features read as the input's were."""
    settings, adjusting = inputs.settings, replace(inputs.adjusting, bounds=inputs.everyone.bounds)
    assert settings.holdout is not None
    table = open_table(settings.holdout, [*wanted_columns(adjusting), *shapes.columns], inputs.notes, settings)
    table = table.read_as(inputs.table.conventions())
    rows = one_row_each(read_population(table, adjusting, inputs.notes, shapes))
    # Its groups may be spelled otherwise, and a candidate's figures are found by name.
    return table.origin.name, replace(rows, groups=dict(zip(inputs.least, rows.groups.values(), strict=True)))
