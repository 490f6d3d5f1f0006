"""Repairing any model's scores or decisions."""

import os
from dataclasses import replace

from fairctl.base.document import load_one_of
from fairctl.base.errors import listed, require
from fairctl.base.files import same_file
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.repairs.layout import repair_sections
from fairctl.repairs.settings import Method, MitigateSettings
from fairctl.repairs.thresholds.fitted import Thresholds
from fairctl.repairs.thresholds.run import apply_thresholds, fit_thresholds
from fairctl.repairs.transport.fitted import Transport
from fairctl.repairs.transport.run import apply_transport, fit_transport
from fairctl.results.rows import Rows
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.io.source import Data, Source, as_source, open_table
from fairctl.tables.table import name_key


def mitigate(data: Data, settings: MitigateSettings) -> Rows:
    with settings.running() as runner:
        rows = _repaired(data, settings, runner)
    return replace(rows, summary_sections=repair_sections(rows.summary, in_sample=rows.in_sample))


def _repaired(data: Data, settings: MitigateSettings, runner: Runner) -> Rows:
    saved, notes = settings.transport, Notes()
    fitted = load_one_of(saved, Transport, Thresholds) if isinstance(saved, str | os.PathLike) else saved
    natural: Method = "thresholds" if isinstance(fitted, Thresholds) else "transport"
    method = settings.method if "method" in settings.given else natural
    require(fitted is None or method == natural, f"The --transport file is for --method {natural}.")
    settings.check_for(method)
    if method == "smooth":
        from fairctl.repairs.smooth.run import smooth

        return smooth(data, settings, runner)

    attributes, score = parse_attributes(settings.sensitive), settings.score
    if fitted is not None:
        columns = [attribute.column for attribute in fitted.attributes]
        require(
            {name_key(a.column): a.cuts for a in attributes}
            in ({}, {name_key(a.column): a.cuts for a in fitted.attributes}),
            f"--sensitive differs from the attributes of the --transport file, {listed(columns)}. Leave it out.",
        )
        fitted = replace(
            fitted, score=settings.given.get("score", fitted.score), id=fitted.id and (settings.id or fitted.id)
        )
        table, in_sample = open_table(data, [fitted.score, *columns], notes), False
    else:
        require(attributes, "Name the sensitive columns with --sensitive, or a saved map with --transport.")
        wanted = [score, *(attribute.column for attribute in attributes)]
        table, calibration = open_table(data, wanted, notes), settings.calibration
        in_sample = calibration is None or _same_rows(data, calibration)
        rows = table if in_sample or calibration is None else open_table(calibration, wanted, notes)
        fitted = (fit_transport if method == "transport" else fit_thresholds)(rows, attributes, settings, runner, notes)
    if isinstance(fitted, Thresholds):
        return replace(apply_thresholds(table, fitted, settings, runner, notes), in_sample=in_sample)
    return replace(
        apply_transport(table, fitted.with_epsilon(settings.epsilon), settings, runner, notes), in_sample=in_sample
    )


def _same_rows(data: Data, other: Data) -> bool:
    first, second = as_source(data), as_source(other)
    if isinstance(first, Source) and isinstance(second, Source):
        return same_file(first.path, second.path)
    return first is second
