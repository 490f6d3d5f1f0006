"""Fitting per-group thresholds on a table."""

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.base.errors import InputError, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.repairs.bounds import natural_bounds
from fairctl.repairs.grouping import cell_name, learn_groups
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.thresholds.fitted import CellRule, Thresholds
from fairctl.repairs.thresholds.rules import RATES, WORTH_A_LOTTERY, Curve, best_mixed, best_plain, settled
from fairctl.stats.cells import Cells
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.feature_rows import weights_or_ones
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.labels import classes
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.table import Table


def columns(settings: MitigateSettings) -> list[str | None]:
    return [settings.score, *(a.column for a in parse_attributes(settings.sensitive)), settings.label, settings.id]


def fit(table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Thresholds:
    attributes = parse_attributes(settings.sensitive)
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
        approve=None,
        common=0.5 if natural_bounds(scores) == "probability" else None,
        cells=[
            CellRule(list(key), len(rows), rule) for key, rows, rule in zip(cells.keys, members, rules, strict=True)
        ],
    )
