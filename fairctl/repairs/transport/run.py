"""Fitting a transport on a table, and applying one."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats, pick
from fairctl.base.errors import InputError, counted, listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.distances import largest_w1
from fairctl.metrics.record import Metric, placed
from fairctl.repairs.bounds import natural_bounds, require_within
from fairctl.repairs.grouping import learn_groups
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.summary import AFTER, BEFORE, Sample
from fairctl.repairs.transport.fitted import Transport, epsilons_for
from fairctl.repairs.transport.schemes import Fitter
from fairctl.repairs.transport.search import least_correction
from fairctl.repairs.transport.stage import TooFewCells
from fairctl.results.rows import Rows, with_columns
from fairctl.stats.estimate import Estimate
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.groups import Attribute, group_label
from fairctl.tables.columns.numbers import numbers, weights
from fairctl.tables.table import Table


def fit_transport(
    table: Table, attributes: Sequence[Attribute], settings: MitigateSettings, runner: Runner, notes: Notes
) -> Transport:
    column, seed = settings.score, settings.seed
    identifier = settings.id if settings.ties == "split" else None
    require(
        identifier or settings.ties != "split",
        "--ties split needs --id COLUMN, so that a row always gets the same result.",
    )
    epsilons = epsilons_for(attributes, settings.epsilon, [0.0] * len(attributes))
    known, levels = learn_groups(table, attributes)
    scores = numbers(table, column)
    bounds = settings.bounds or natural_bounds(scores)
    require_within(table, column, scores, bounds)
    fitter = Fitter(
        scores,
        weights(table, settings.weight),
        levels,
        runner,
        scheme=settings.scheme,
        bounds=bounds,
        min_cell=settings.min_cell,
        draws=draws_for(table, identifier, seed),
    )
    names = [attribute.column for attribute in known]
    try:
        fitter.require_two_groups_each()
        if (target := settings.target_unfairness) is not None:
            epsilons = _epsilons_for_target(fitter, target, names)
            chosen = ",".join(f"{name}={epsilon:g}" for name, epsilon in zip(names, epsilons, strict=True))
            notes.note(f"The least correction that meets the target on the calibration rows is --epsilon {chosen}")
        chain = fitter.chain(epsilons)
    except TooFewCells as error:
        raise InputError(
            f"{listed(names[a] for a in error.attributes)} has fewer than two groups of "
            f"{counted(fitter.min_cell, 'row')} "
            f"or more in {table.origin.name}, so there is nothing to equalise. Use more rows, "
            "or lower --min-cell."
        ) from None
    return Transport(
        score=table.resolve(column).strip(),
        attributes=known,
        id=identifier,
        seed=seed,
        rows=table.rows,
        weight=settings.weight,
        min_cell=fitter.min_cell,
        chain=chain,
    )


def _epsilons_for_target(fitter: Fitter, target: float, names: list[str]) -> list[float]:
    def unfairness(epsilons: Sequence[float]) -> list[float]:
        return largest_w1(fitter.fair_scores(epsilons), fitter.weights, fitter.levels)

    def movement(epsilons: Sequence[float]) -> float:
        return float(np.average((fitter.fair_scores(epsilons) - fitter.scores) ** 2, weights=fitter.weights))

    least, name = max(zip(unfairness([0.0] * len(names)), names, strict=True))
    require(
        least <= target,
        f"--target-unfairness {target:g} cannot be met: "
        f"full correction leaves w1 at {least:.3g} for {quoted(name)}. "
        "Tied scores and small cells set that floor. Raise the target, or try --ties split.",
    )
    return least_correction(len(names), lambda epsilons: max(unfairness(epsilons)) <= target, movement)


def apply_transport(
    table: Table, transport: Transport, settings: MitigateSettings, runner: Runner, notes: Notes
) -> Rows:
    name, last = settings.new_name("fair_score"), len(transport.attributes)
    sample = Sample(table, settings)
    depths = [*(range(1, last + 1) if settings.stages else []), last]
    names = [*(f"{name}_{transport.stage_columns[depth - 1]}" for depth in depths[:-1]), name]
    totals: dict[int, Floats] = {}

    def compute(batch: Table) -> list[np.ndarray]:
        scores, levels = transport.read(batch)
        staged = transport.staged(batch, scores, levels)
        columns = [staged.after(depth) for depth in depths]
        own = pick(sample.all_weights, slice(batch.first_row, batch.first_row + batch.rows))
        sums = [values.sum() if own is None else own @ values for values in (scores, columns[-1])]
        totals[batch.first_row] = np.array([staged.unseen, *sums])
        if len(rows := sample.within(batch)):
            part = staged if len(rows) == batch.rows else staged.take(rows)
            sample.keep(batch, [*(part.after(depth) for depth in range(last + 1)), *(codes[rows] for codes in levels)])
        return columns

    save = settings.save
    data = with_columns(table, names, compute, settings, runner, lambda: transport.save(save) if save else None)
    unseen, *sums = np.sum([totals[start] for start in sorted(totals)], axis=0).tolist()
    if small := transport.small_cells():
        shown = listed((f"{cell} ({counted(rows, 'row')})" for cell, rows in small.items()), 5)
        notes.warn(
            f"Cells under --min-cell {transport.min_cell} are not mapped, "
            f"and keep the score of the stage before: {shown}."
        )
    if unseen:
        notes.warn(
            f"{counted(int(unseen), 'row')} with a combination of groups unseen at fit: "
            "corrected only as far as the last stage that knows it."
        )
    summary: list[Metric] = []
    if sample.wanted:
        weight = table.rows if sample.all_weights is None else float(sample.all_weights.sum())
        for stage, total in zip((BEFORE, AFTER), sums, strict=True):
            summary += placed({"mean": Estimate(value=total / weight, rows=table.rows)}, stage)
        summary += _summary(transport, sample, notes)
    return Rows(data, notes, transport, summary)


def _summary(transport: Transport, sample: Sample, notes: Notes) -> list[Metric]:
    columns, count = sample.columns(), len(transport.attributes)
    values, levels = columns[: count + 1], columns[count + 1 :]
    stages = [BEFORE, *(f"after {column}" for column in transport.stage_columns[:-1]), AFTER]
    metrics = []
    for stage, scores in zip(stages, values, strict=True):
        each = largest_w1(scores, sample.weights, levels)
        for attribute, codes, distance in zip(transport.attributes, levels, each, strict=True):
            metrics += sample.metric(stage, "w1", distance, attribute.column)
            if stage in (BEFORE, AFTER):
                metrics += sample.by_group(
                    stage, "mean", scores, attribute.column, list(map(group_label, attribute.levels)), codes
                )
        metrics += sample.performance(stage, scores)
    distinct = len(np.unique(values[0]))
    if transport.id is None and max(each) > 0 and distinct <= min(100, len(values[0]) / 2):
        notes.note(
            f"With {distinct} distinct scores, equal scores move together and some w1 remains. "
            "--ties split --id COLUMN removes it."
        )
    return metrics
