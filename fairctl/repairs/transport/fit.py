"""Fitting a transport on a table."""

from fairctl.base.errors import InputError, counted, listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.parity.goals import epsilons_for
from fairctl.repairs.grouping import learn_groups
from fairctl.repairs.reading import bounds_of, read_scores, scored_rows
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.transport.fitted import Transport
from fairctl.repairs.transport.fitter import Fitter, TooFewCells
from fairctl.repairs.transport.strata import learn_strata
from fairctl.repairs.transport.target import epsilons_for_target
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.identifiers import require_telling_identifiers
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.table import Table


def columns(settings: MitigateSettings) -> list[str | None]:
    named = [
        attribute.column for attribute in (*parse_attributes(settings.sensitive), *parse_attributes(settings.within))
    ]
    return [settings.score, *named, settings.id]


def fit(table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Transport:
    attributes = parse_attributes(settings.sensitive)
    column, seed = settings.score, settings.seed
    identifier = settings.id if settings.ties == "split" else None
    require(
        identifier or settings.ties != "split",
        "--ties split needs --id COLUMN, so that a row always gets the same result.",
    )
    epsilons = epsilons_for([a.column for a in attributes], settings.epsilon, [0.0] * len(attributes))
    known, levels = learn_groups(table, attributes)
    within, strata, stratum_of_row = learn_strata(table, parse_attributes(settings.within))
    rows = scored_rows(table, read_scores(table, settings), read_weights(table, settings), settings, allow_blank=True)
    if rows.kind == "decision" and settings.task != "regression":
        notes.warn(
            f"{quoted(column)} holds only 0 and 1, which a map turns into fractions. For fair decisions, name the "
            "score behind them, or use --method thresholds --constraint parity with --approve and --id."
        )
    bounds = bounds_of(table, rows, settings)
    if identifier:
        require_telling_identifiers(table, identifier)
    fitter = Fitter(
        rows.scores,
        rows.weights,
        levels,
        [attribute.known for attribute in known],
        runner,
        scheme=settings.scheme,
        bounds=bounds,
        min_cell=settings.min_cell,
        draws=draws_for(table, identifier, seed),
        strata=stratum_of_row,
        level_up=settings.favourable if settings.level_up else None,
        people=rows.counts,
    )
    names = [attribute.column for attribute in known]
    try:
        fitter.require_two_groups_each()
        if (target := settings.target_unfairness) is not None:
            epsilons = epsilons_for_target(fitter, target, names, settings.max_change)
            chosen = ",".join(f"{name}={epsilon:g}" for name, epsilon in zip(names, epsilons, strict=True))
            notes.note(f"The least correction that meets the target on the calibration rows is --epsilon {chosen}")
        chain = fitter.chain(epsilons)
    except TooFewCells as error:
        place = f"any stratum of {table.origin.name}" if within else table.origin.name
        raise InputError(
            f"{listed(names[a] for a in error.attributes)} has fewer than two groups of "
            f"{counted(fitter.min_cell, 'row')} or more in {place}, so there is nothing to equalise. "
            "Use more rows, or lower --min-cell."
        ) from None
    return Transport(
        score=table.resolve(column).strip(),
        attributes=known,
        within=within,
        strata=strata,
        id=identifier,
        seed=seed,
        rows=rows.people,
        weight=settings.weight,
        min_cell=fitter.min_cell,
        chain=chain,
    )
