"""Fitting per-group thresholds on a table."""

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.base.errors import InputError, quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import THREADED_ROWS, Runner
from fairctl.metrics.direction import check_direction
from fairctl.metrics.kinds import usual_threshold
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.ranking import auc_estimate
from fairctl.metrics.scored import Scored
from fairctl.repairs.choices import Constraint
from fairctl.repairs.grouping import cell_name, learn_groups
from fairctl.repairs.reading import bounds_of, read_scores, scored_rows
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.thresholds.choosing import choose_rules
from fairctl.repairs.thresholds.curve import Curve
from fairctl.repairs.thresholds.fitted import CellRule, Thresholds
from fairctl.repairs.thresholds.rules import Rule
from fairctl.stats.cells import Cells
from fairctl.tables.columns.draws import draws_for
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.identifiers import require_telling_identifiers
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.table import Table


def columns(settings: MitigateSettings) -> list[str | None]:
    return [settings.score, *(attribute.column for attribute in parse_attributes(settings.sensitive)), settings.id]


def fit(table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Thresholds:
    constraint = settings.constraint
    if constraint is None:
        raise InputError("--method thresholds needs a --constraint: equal-opportunity, equalized-odds or parity.")
    attributes, levels = learn_groups(table, parse_attributes(settings.sensitive))
    rows = _read(table, settings, notes)
    weights = np.ones(table.rows) if rows.weights is None else rows.weights
    cells = Cells.of(levels)
    everyone = dict(zip(cells.keys, cells.rows(), strict=True))
    # Rows with no known group at all take no part, as in an audit, and get one threshold that suits everyone.
    unknown = tuple(attribute.known for attribute in attributes)
    members = {key: own for key, own in everyone.items() if key != unknown}
    require(len(members) >= 2, f"{table.origin.name} has one group only, so there is nothing to equalise.")
    named = [(cell_name(attributes, key), own) for key, own in members.items()]
    curves = _curves(rows, weights, named, constraint, runner)

    alike = quota = None
    if settings.approve is not None:
        alike = rows.outcome.cut_off(rows.distribution, settings.approve).threshold
        quota = _quota(rows, weights, settings.approve, everyone.get(unknown, np.empty(0, dtype=int)), alike)
    draws = draws_for(table, settings.lottery_key, settings.seed)
    own_draws = [draws(0)[own] for own in members.values()] if draws else None
    rules = dict(zip(members, choose_rules(curves, settings.tolerance, quota, own_draws, notes), strict=True))
    if alike is None:
        alike = _selecting_as_many(rows, weights, members, rules)
    rules[unknown] = Rule(np.array([alike]), np.ones(1))

    people = np.ones(table.rows) if rows.counts is None else rows.counts
    usual = usual_threshold(rows.kind) if settings.approve is None else None
    return Thresholds(
        score=table.resolve(settings.score).strip(),
        attributes=attributes,
        id=settings.id if any(len(rule.shares) > 1 for rule in rules.values()) else None,
        seed=settings.seed,
        rows=rows.people,
        constraint=constraint,
        tolerance=settings.tolerance,
        bounds=bounds_of(table, rows, settings),
        approve=settings.approve,
        common=usual or alike,
        cells=[CellRule(list(key), round(people[own].sum()), rules[key]) for key, own in everyone.items()],
    )


def _read(table: Table, settings: MitigateSettings, notes: Notes) -> Scored:
    label = settings.label
    require(
        label or (settings.constraint == "parity" and settings.approve is not None),
        "--method thresholds needs --label. Only --constraint parity with --approve can do without.",
    )
    if settings.lottery_key:
        require_telling_identifiers(table, settings.lottery_key)
    rows = scored_rows(table, read_scores(table, settings), read_weights(table, settings), settings)
    require(np.ptp(rows.scores), f"Every {quoted(settings.score)} is the same, so no threshold parts the rows.")
    if label:
        table.resolve(label)
        require(
            rows.classes is not None, f"--method thresholds needs a label of two classes. {quoted(label)} has more."
        )
        check_direction(auc_estimate(rows), settings.score, label, notes, stated=settings.positive is not None)
    if settings.constraint == "equal-opportunity" and settings.favourable is None:
        notes.warn(
            "Equal opportunity is about those whose true outcome is the favourable one, here taken to be a positive "
            "label. For a score of default, fraud or claims, give --favourable low."
        )
    return rows


def _curves(
    rows: Scored, weights: Floats, groups: list[tuple[str, Ints]], constraint: Constraint, runner: Runner
) -> list[Curve]:
    scores = rows.scores
    # Parity at a fixed share needs no outcomes: the scores themselves say whom it is best to select.
    labels = (scores - scores.min()) / np.ptp(scores) if rows.classes is None else rows.classes * 1.0
    among = {what: weights * which for what, which in _compared_among(constraint, rows).items()}

    def curve(group: tuple[str, Ints]) -> Curve:
        name, own = group
        masses = [mass[own] for mass in among.values()]
        for what, mass in zip(among, masses, strict=True):
            require(
                mass.any(),
                f"The group {quoted(name)} has no {what}, so --constraint {constraint} is undefined for it. "
                "Merge small groups, or use fewer attributes.",
            )
        return Curve(name, scores[own], labels[own], weights[own], masses)

    threaded = len(scores) > THREADED_ROWS * len(groups)
    return list(runner.map(curve, groups, "Tracing each group's curve", threaded=threaded))


def _quota(rows: Scored, weights: Floats, approve: float, unknown: Ints, threshold: float) -> float:
    """The weight that the groups are to select, once the `unknown` rows have been decided at their threshold."""
    share = 1 - approve if rows.low_is_favourable else approve
    quota = share * weights.sum() - weights[unknown] @ (rows.scores[unknown] >= threshold)
    return float(np.clip(quota, 0, weights.sum() - weights[unknown].sum()))


def _compared_among(constraint: Constraint, rows: Scored) -> dict[str, Bools]:
    """The rows among which the groups' selection rates must agree, by what a group that lacks them has none of."""
    if constraint == "parity" or rows.classes is None:
        return {"weight": np.ones(len(rows.scores), dtype=bool)}
    if constraint == "equalized-odds":
        return {"positive labels": rows.classes, "negative labels": ~rows.classes}
    return {"negative labels" if rows.low_is_favourable else "positive labels": rows.outcome.deserving(rows.classes)}


def _selecting_as_many(
    rows: Scored, weights: Floats, members: dict[tuple[int, ...], Ints], rules: dict[tuple[int, ...], Rule]
) -> float:
    """The one threshold for everyone that selects the share that the rules do."""
    selected = sum(
        weights[own] @ (rows.scores[own, None] >= rules[key].thresholds) @ rules[key].shares
        for key, own in members.items()
    )
    share = selected / sum(weights[own].sum() for own in members.values())
    return Outcome().cut_off(rows.distribution, float(share)).threshold
