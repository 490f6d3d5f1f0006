"""Fitting per-group thresholds on a table, and applying them."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.base.errors import InputError, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.record import Metric
from fairctl.repairs.bounds import natural_bounds
from fairctl.repairs.grouping import cell_name, learn_groups
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.summary import AFTER, BEFORE, Sample
from fairctl.repairs.thresholds.fitted import CellRule, Thresholds
from fairctl.repairs.thresholds.rules import RATES, WORTH_A_LOTTERY, Curve, best_mixed, best_plain, settled
from fairctl.results.rows import Rows, with_columns
from fairctl.stats.cells import Cells
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.feature_rows import weights_or_ones
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.columns.labels import classes
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table


def fit_thresholds(
    table: Table, attributes: Sequence[Attribute], settings: MitigateSettings, runner: Runner, notes: Notes
) -> Thresholds:
    label, constraint, positive = settings.label, settings.constraint, settings.positive
    if label is None or constraint is None:
        raise InputError(f"--method thresholds needs --label, and a --constraint: one of {', '.join(RATES)}.")
    column, identifier, seed = settings.score, settings.id, settings.seed
    tolerance = settings.tolerance
    known, levels = learn_groups(table, attributes)
    scores, weights = numbers(table, column), weights_or_ones(table, settings.weight)
    labels = classes(table, label, positive).is_positive
    cells = Cells.of(levels)
    require(len(cells.keys) >= 2, f"{table.origin.name} has one group only, so there is nothing to equalise.")
    members = cells.rows()
    needs = {
        "tpr": (labels, "positive labels"),
        "fpr": (~labels, "negative labels"),
        "selection_rate": (weights > 0, "weight"),
    }
    for key, rows in zip(cells.keys, members, strict=True):
        for which, lacking in (needs[rate] for rate in RATES[constraint]):
            require(
                weights[rows] @ which[rows],
                f"The group {quoted(cell_name(known, key))} has no {lacking}, "
                f"so --constraint {constraint} is "
                "undefined for it. Merge small groups, or use fewer attributes.",
            )

    def curve(rows: Ints) -> Curve:
        return Curve(scores[rows], labels[rows], weights[rows], constraint)

    curves = list(runner.map(curve, members, "Tracing each group's curve"))
    plain, (mixed, floors) = best_plain(curves, tolerance), best_mixed(curves, tolerance)
    rules, gain = plain.rules, (mixed.correct - plain.correct) / weights.sum()
    draws = draws_for(table, identifier, seed)
    if gain > WORTH_A_LOTTERY:
        trivial = (
            len({rule.thresholds[0] for rule in rules}) == 1 and abs(rules[0].thresholds[0]) > np.abs(scores).max()
        )
        advice = f"A lottery between thresholds would be more accurate by {gain:.3f}: give --id COLUMN to key it"
        if draws is None:
            require(
                not trivial,
                f"No plain thresholds meet the tolerance, short of treating everyone alike. {advice}, "
                "or raise --tolerance.",
            )
            notes.warn(f"These are the best plain thresholds. {advice}.")
        else:
            own = [draws(0)[rows] for rows in members]
            rules = [
                settled(c, rule, d, floors, tolerance) for c, rule, d in zip(curves, mixed.rules, own, strict=True)
            ]
            gap = np.ptp(
                [c.realised_rates(rule, d) for c, rule, d in zip(curves, rules, own, strict=True)], axis=0
            ).max()
            if gap > tolerance + 1e-9:
                notes.warn(
                    f"The lottery meets the tolerance on average, but on these rows the gap is {gap:.4f}: "
                    "a group is too small for it."
                )
    return Thresholds(
        score=table.resolve(column).strip(),
        attributes=known,
        id=identifier if any(len(rule.shares) > 1 for rule in rules) else None,
        seed=seed,
        rows=table.rows,
        constraint=constraint,
        tolerance=tolerance,
        bounds=settings.bounds or natural_bounds(scores),
        cells=[
            CellRule(list(key), len(rows), rule) for key, rows, rule in zip(cells.keys, members, rules, strict=True)
        ],
    )


def apply_thresholds(
    table: Table, fitted: Thresholds, settings: MitigateSettings, runner: Runner, notes: Notes
) -> Rows:
    sample = Sample(table, settings)

    def compute(batch: Table) -> list[np.ndarray]:
        scores, levels = fitted.read(batch)
        decisions = fitted.decide(batch, scores, levels)
        rows = sample.within(batch)
        sample.keep(batch, [values[rows] for values in (scores, decisions, *levels)])
        return [decisions]

    name, save = settings.new_name("fair_decision"), settings.save
    data = with_columns(table, [name], compute, settings, runner, lambda: fitted.save(save) if save else None)
    if fitted.id:
        notes.note(f"Some decisions are settled by a lottery, fixed for each value of {quoted(fitted.id)}.")
    return Rows(data, notes, fitted, _summary(fitted, sample) if sample.wanted else [])


def _summary(fitted: Thresholds, sample: Sample) -> list[Metric]:
    scores, decisions, *levels = sample.columns()
    cells = Cells.of(levels)
    attribute = "*".join(known.column for known in fitted.attributes)
    labels = [cell_name(fitted.attributes, key) for key in cells.keys]
    stages = {BEFORE: scores >= 0.5} if fitted.bounds == "probability" else {}
    metrics = []
    for stage, selected in (stages | {AFTER: decisions == 1}).items():
        among: dict[str, np.ndarray | None] = {"selection_rate": None}
        if sample.labels is not None and sample.labels.dtype == bool:
            among |= {"tpr": sample.labels, "fpr": np.logical_not(sample.labels)}
            metrics += sample.metric(
                stage, "accuracy", float(np.average(selected == sample.labels, weights=sample.weights))
            )
        for rate, rows in among.items():
            metrics += sample.by_group(stage, rate, selected * 1.0, attribute, labels, cells.codes, rows)
    return metrics
