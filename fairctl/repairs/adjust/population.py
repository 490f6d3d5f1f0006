"""The rows that an adjustment is fitted or judged on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.direction import check_direction
from fairctl.metrics.ranking import auc_estimate
from fairctl.metrics.scored import Scored
from fairctl.models.engine.shapes import Shapes
from fairctl.models.parity.cohorts import Cohorts, Groups
from fairctl.repairs.adjust.features import adjusting_features
from fairctl.repairs.choices import Bounds
from fairctl.repairs.reading import bounds_of, read_scores, scored_rows
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.columns.encoding import warn_of_surprises
from fairctl.tables.columns.feature_rows import feature_hints
from fairctl.tables.columns.features import Columns, take_rows
from fairctl.tables.columns.groups import parse_attributes, read_attributes
from fairctl.tables.columns.membership import membership_columns, read_memberships
from fairctl.tables.columns.segments import Segments, read_segments, segment_columns
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.table import Table


@dataclass(frozen=True)
class Population:
    """Every row has weight."""

    scored: Scored
    bounds: Bounds
    columns: Columns
    groups: dict[str, Groups]
    cohorts: list[Cohorts]
    """For each attribute, whose scores should be alike."""
    strata: Segments | None = None

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def scores(self) -> Floats:
        return self.scored.scores

    @cached_property
    def weights(self) -> Floats:
        return _weights(self.scored)

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            scored=self.scored.take(rows),
            columns=take_rows(self.columns, rows),
            groups={name: groups.take(rows) for name, groups in self.groups.items()},
            cohorts=[own.take(rows) for own in self.cohorts],
            strata=self.strata and replace(self.strata, codes=self.strata.codes[rows]),
        )

    def portions(self, rows: Ints, people: Floats) -> Self:
        """With --count: for each of these rows, which may repeat, so many of its people."""
        part = self.take(rows)
        assert part.scored.counts is not None
        scored = replace(part.scored, weights=part.weights * people / part.scored.counts, counts=people)
        cohorts = [replace(own.scaled(people / part.scored.counts), counts=people) for own in part.cohorts]
        return replace(part, scored=scored, cohorts=cohorts)

    def thinned(self, most: int, seed: int) -> Self:
        """About this many rows, weighted to stand for all. Half are drawn by group, to keep small groups."""
        if len(self) <= most:
            return self
        claims = [own.masses / np.maximum(own.totals.sum(axis=0), 1e-300)[own.groups] for own in self.cohorts]
        by_group = sum(own.sum(axis=1) / own.sum() for own in claims) / max(1, len(claims))
        favour = by_group + self.weights / self.weights.sum()
        chances = np.minimum(1, most * favour / favour.sum())
        rows = np.flatnonzero(np.random.default_rng(seed).random(len(self)) < chances)
        part, factors = self.take(rows), 1 / chances[rows]
        scored = replace(part.scored, weights=part.weights * factors)
        return replace(part, scored=scored, cohorts=[own.scaled(factors) for own in part.cohorts])


def wanted_columns(settings: MitigateSettings) -> list[str | None]:
    return [
        settings.score,
        settings.label,
        *(attribute.column for attribute in parse_attributes(settings.sensitive)),
        *membership_columns(settings.membership),
        *segment_columns(settings.within),
        *feature_hints(settings),
    ]


def read_population(table: Table, settings: MitigateSettings, notes: Notes, like: Shapes | None = None) -> Population:
    """With `like`, the features are those of a fit on other rows."""
    scored, groups = _read_scored(table, settings, notes), _read_groups(table, settings)
    strata = read_segments(table, settings.within)
    cohorts = _cohorts(scored, groups, strata, settings, notes)
    if like is None:
        columns = adjusting_features(table, settings, scored, groups, notes)
    else:
        columns = like.read(table)
        warn_of_surprises([like.surprises(columns)], notes)
    population = Population(scored, bounds_of(table, scored, settings), columns, groups, cohorts, strata)
    return population if population.weights.all() else population.take(np.flatnonzero(population.weights))


def _read_scored(table: Table, settings: MitigateSettings, notes: Notes) -> Scored:
    scores = read_scores(table, settings)
    label = settings.label and table.resolve(settings.label)
    scored = scored_rows(table, scores, read_weights(table, settings), settings, allow_blank=True)
    name = quoted(settings.score)
    require(np.ptp(scores), f"{name} is the same in every row, so there is nothing to adjust.")
    require(
        scored.kind != "decision",
        f"{name} holds 0/1 decisions, and an adjustment moves scores. Give the scores behind them with --score.",
    )
    if label and scored.classes is not None:
        check_direction(auc_estimate(scored), settings.score, label, notes, stated=settings.positive is not None)
    return scored


def _read_groups(table: Table, settings: MitigateSettings) -> dict[str, Groups]:
    groups: dict[str, Groups] = dict(read_attributes(table, parse_attributes(settings.sensitive)))
    for inferred in read_memberships(table, settings.membership, groups):
        groups[inferred.attribute] = inferred.certain() or inferred
    return groups


def _cohorts(
    scored: Scored, groups: dict[str, Groups], strata: Segments | None, settings: MitigateSettings, notes: Notes
) -> list[Cohorts]:
    constraint, weights = settings.constraint or "parity", _weights(scored)
    deserving = None if scored.classes is None else scored.outcome.deserving(scored.classes)
    require(
        constraint == "parity" or deserving is not None,
        f"--constraint {constraint} compares error rates, so it needs a --label with two classes.",
    )
    require(
        constraint != "equal-opportunity" or settings.favourable,
        "--constraint equal-opportunity needs --favourable high or low, to know which true outcome is the good one.",
    )
    if constraint != "parity" and scored.labelled is not None:
        weights = weights * scored.labelled
    cohorts = []
    for name, found in groups.items():
        own = Cohorts.of(name, found, weights, scored.counts).under(constraint, deserving)
        own = (own if strata is None else own.within(strata.codes)).large_enough(notes)
        cohorts.append(own if settings.target_unfairness is None else own.among_all(weights))
    return cohorts


def _weights(scored: Scored) -> Floats:
    return np.ones(len(scored.scores)) if scored.weights is None else scored.weights
