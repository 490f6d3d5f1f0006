"""Repairing any model's scores or decisions: fit or load a repair, then apply it."""

from dataclasses import replace

from fairctl.base.errors import listed, quoted, require
from fairctl.base.files import same_file
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.repairs.applying import RepairedRows, apply_repair
from fairctl.repairs.cap import fit_cap
from fairctl.repairs.methods import method_named
from fairctl.repairs.repair import Repair
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.io.source import Data, Source, as_source, open_table
from fairctl.tables.table import Table, name_key


def mitigate(data: Data, settings: MitigateSettings) -> RepairedRows:
    notes = Notes()
    with settings.running() as runner:
        if settings.transport is not None:
            from fairctl.repairs.saved import load_repair

            repair = _loaded(load_repair(settings.transport), settings)
            table = _new_rows(data, repair, settings, notes)
            _require_named_columns(settings, table)
            return apply_repair(table, repair, settings, runner, notes, in_sample=False)

        settings.check_for(settings.method)
        calibration = data if settings.calibration is None else settings.calibration
        in_sample = same_rows(data, calibration)
        wanted = [*method_named(settings.method).columns(settings), settings.label]
        table = open_table(data if in_sample else calibration, wanted, notes, settings)
        repair = fit_repair(table, settings, runner, notes)
        new = table if in_sample else _new_rows(data, repair, settings, notes)
        _require_named_columns(settings, new, table)
        return apply_repair(new, repair, settings, runner, notes, in_sample=in_sample)


def fit_repair(table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Repair:
    """The method's own fit, and then what all methods share."""
    sensitive = {name_key(attribute.column) for attribute in parse_attributes(settings.sensitive)}
    for column in (attribute.column for attribute in parse_attributes(settings.within)):
        require(name_key(column) not in sensitive, f"{quoted(column)} is in both --sensitive and --within.")
    repair = method_named(settings.method).fit(table, settings, runner, notes)
    repair = replace(repair, favourable=settings.favourable, conventions=table.conventions())
    if settings.max_change is None or repair.cap is not None:
        return repair
    rows, weights = repair.uncapped(table), read_weights(table, settings).mass
    cap = fit_cap(
        settings.max_change,
        rows.scores,
        rows.values,
        weights,
        ceiling=repair.ceiling(),
        strata=rows.strata,
        keep_total=not settings.level_up,
    )
    return replace(repair, cap=cap)


def _loaded(repair: Repair, settings: MitigateSettings) -> Repair:
    method = settings.given.get("method", repair.METHOD)
    require(method == repair.METHOD, f"The --transport file is for --method {repair.METHOD}.")
    settings.check_for(repair.METHOD, fitted_direction=repair.favourable)
    named, fitted = (
        {name_key(a.column): a.cuts for a in own} for own in (parse_attributes(settings.sensitive), repair.attributes)
    )
    columns = listed(attribute.column for attribute in repair.attributes)
    require(
        named in ({}, fitted),
        f"--sensitive differs from the attributes of the --transport file, {columns}. Leave it out.",
    )
    return repair.with_options(settings.given)


def _new_rows(data: Data, repair: Repair, settings: MitigateSettings, notes: Notes) -> Table:
    """--where chooses the rows of a fit, so it does not reach these."""
    return open_table(data, repair.columns(), notes, replace(settings, where=()))


def _require_named_columns(settings: MitigateSettings, *tables: Table) -> None:
    """New rows need not have the label and weights that the calibration rows were fitted with, but some rows must."""
    for name in (settings.label, settings.id, *settings.weight_columns):
        if name and not any(table.has(name) for table in tables):
            tables[0].resolve(name)


def same_rows(data: Data, other: Data) -> bool:
    first, second = as_source(data), as_source(other)
    if isinstance(first, Source) and isinstance(second, Source):
        return data is other or same_file(first.path, second.path)
    return first is second
