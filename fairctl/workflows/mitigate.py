"""Repairing any model's scores or decisions."""

import os
from dataclasses import replace
from typing import Unpack

from fairctl.errors import listed, require
from fairctl.files import same_file
from fairctl.fitted.document import load_one_of
from fairctl.fitted.thresholds import Thresholds
from fairctl.fitted.transport import Transport
from fairctl.notes import Notes
from fairctl.tables.groups import parse_attributes
from fairctl.tables.source import Data, Source, as_source, open_table
from fairctl.tables.table import name_key
from fairctl.workflows.mitigate_options import MitigateOptions, check_options
from fairctl.workflows.options import job
from fairctl.workflows.rows import Rows
from fairctl.workflows.thresholding import apply_thresholds, fit_thresholds
from fairctl.workflows.transporting import apply_transport, fit_transport


def mitigate(data: Data, **options: Unpack[MitigateOptions]) -> Rows:
    """The rows with a `fair_score` column or, for the thresholds method, a `fair_decision` column."""
    with job(options, MitigateOptions) as runner:
        saved, notes = options.get("transport"), Notes()
        fitted = load_one_of(saved, Transport, Thresholds) if isinstance(saved, str | os.PathLike) else saved
        natural = "thresholds" if isinstance(fitted, Thresholds) else "transport"
        method = options.get("method") or natural
        require(fitted is None or method == natural, f"The --transport file is for --method {natural}.")
        check_options(method, options)
        if method == "smooth":
            from fairctl.workflows.smoothing import smooth

            return smooth(data, options, runner)

        attributes, score = parse_attributes(options.get("sensitive")), options.get("score")
        if fitted is not None:
            columns = [attribute.column for attribute in fitted.attributes]
            require(
                {name_key(a.column): a.cuts for a in attributes}
                in ({}, {name_key(a.column): a.cuts for a in fitted.attributes}),
                f"--sensitive differs from the attributes of the --transport file, {listed(columns)}. Leave it out.",
            )
            fitted = replace(fitted, score=score or fitted.score, id=fitted.id and (options.get("id") or fitted.id))
            table, in_sample = open_table(data, [fitted.score, *columns], notes), False
        else:
            require(attributes, "Name the sensitive columns with --sensitive, or a saved map with --transport.")
            wanted = [score or "score", *(attribute.column for attribute in attributes)]
            table, calibration = open_table(data, wanted, notes), options.get("calibration")
            in_sample = calibration is None or _same_rows(data, calibration)
            rows = table if in_sample or calibration is None else open_table(calibration, wanted, notes)
            fitted = (fit_transport if method == "transport" else fit_thresholds)(
                rows, attributes, options, runner, notes
            )
        if isinstance(fitted, Thresholds):
            return replace(apply_thresholds(table, fitted, options, runner, notes), in_sample=in_sample)
        return replace(
            apply_transport(table, fitted.with_epsilon(options.get("epsilon")), options, runner, notes),
            in_sample=in_sample,
        )


def _same_rows(data: Data, other: Data) -> bool:
    first, second = as_source(data), as_source(other)
    if isinstance(first, Source) and isinstance(second, Source):
        return same_file(first.path, second.path)
    return first is second
