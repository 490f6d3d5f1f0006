"""Adapting a saved model to unlabelled target rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Bools, Floats
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.kinds import EVEN_ODDS
from fairctl.metrics.outcome import Outcome
from fairctl.models.engine.laplacian import Links, Neighbourhood
from fairctl.models.engine.objective import Predictor
from fairctl.models.figures import group_changes
from fairctl.models.history import Measurements, Run
from fairctl.models.model import Model
from fairctl.models.paper import procedure_for
from fairctl.models.plan import Linking
from fairctl.models.procedure import Procedure, losses
from fairctl.models.rows import new_rows
from fairctl.models.settings import FinetuneSettings
from fairctl.stats.families import LOGISTIC
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_rows import FeatureRows
from fairctl.tables.columns.features import take_rows
from fairctl.tables.columns.groups import parse_attributes, read_attributes
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table

FEW_ROWS = 100


def finetune(data: Data, settings: FinetuneSettings) -> Model:
    with settings.running() as runner:
        model, procedure, notes = Model.or_loaded(settings.model), procedure_for(settings.paper), Notes()
        procedure.require_tunable(model, settings)
        require(
            model.exposure or not settings.exposure,
            "--exposure needs a model of rates, and this one was trained without it.",
        )
        if settings.join is None:
            settings.refuse("needs --join", "id")
        rows, even = _target_rows(data, model, settings, notes)
        model = replace(model, favourable=settings.favourable or model.favourable)
        linking = Linking(delta=model.delta, exact=settings.exact, seed=settings.seed)
        model = tuned(model, rows, even, settings.strength, linking, procedure, runner, notes, settings.where)
        if settings.table is not None:
            model.save_scorecard(settings.table)
        return model


def _target_rows(data: Data, model: Model, settings: FinetuneSettings, notes: Notes) -> tuple[FeatureRows, FeatureRows]:
    """The rows twice: with the groups that the summary shows, and with those whose ε is kept."""
    attributes = parse_attributes(settings.sensitive) or model.sensitive
    if not attributes:
        settings.refuse("needs --sensitive", "unknown")
    wanted = [*model.columns, model.exposure, *(attribute.column for attribute in (*attributes, *model.sensitive))]
    table = open_table(data, wanted, notes, settings)
    shown = read_attributes(table, [one for one in attributes if settings.sensitive or table.has(one.column)])
    evened = _evened_groups(model, table) if settings.strength else {}
    table = table.read_as(model.conventions)
    if model.exposure and not settings.exposure:
        if table.has(model.exposure):
            settings = replace(settings, exposure=model.exposure)
        else:
            notes.note(f"There is no column {quoted(model.exposure)}, so every row counts as equally exposed.")
    rows = new_rows(model.shapes, table, read_weights(table, settings), notes)
    summarised = replace(rows, groups=shown).with_weight()
    if summarised.people < FEW_ROWS:
        notes.warn(
            f"Only {summarised.people} target rows: they may not stand for the people that the model will score."
        )
    return summarised, replace(rows, groups=evened).with_weight()


def _evened_groups(model: Model, table: Table) -> dict[str, Categories]:
    """The groups for which the model was trained with --epsilon."""
    cure = "train again with these rows as --target"
    for own in model.parity:
        undone = f"This model was trained with --epsilon for {quoted(own.attribute)}, which fine-tuning would undo"
        require(own.constraint == "parity", f"{undone}: {own.constraint} needs labels. Instead, {cure}.")
        require(table.has(own.attribute), f"{undone} without that column. Add it, as with --join, or {cure}.")
    names = {own.attribute for own in model.parity}
    return {attribute.column: attribute.read(table) for attribute in model.sensitive if attribute.column in names}


def tuned(
    model: Model,
    target: FeatureRows,
    even: FeatureRows,
    strength: float,
    linking: Linking,
    procedure: Procedure,
    runner: Runner,
    notes: Notes,
    where: Sequence[str] = (),
) -> Model:
    """`even` holds the rows, with their groups, on which any ε of the model is kept."""
    near = procedure.neighbourhood(model.coordinates, target, linking, runner)
    design = model.shapes.design(take_rows(target.columns, near.rows), runner)
    links = Links(near.graph, Predictor(design, model.family, model.trained.unit))
    coefficients, solution = procedure.fine_tune(model, links, target, strength, even, notes)
    procedure.remark(solution.converged, len(solution.losses) - 1, notes)
    before, after = (model.scores(target.columns, theta) for theta in (model.trained.coefficients, coefficients))
    run = Run(
        rows=target.people,
        strength=strength,
        sampled=near.graph.sampled,
        converged=solution.converged,
        before=_figures(model, near, target, before, before),
        after=_figures(model, near, target, after, before),
        history=losses(solution),
        seed=linking.seed,
        groups=group_changes(model.family, Outcome(model.favourable), before, after, target),
        where=list(where),
    )
    return replace(model, coefficients=coefficients, tuning=run, notes=notes)


def _figures(model: Model, near: Neighbourhood, rows: FeatureRows, scores: Floats, trained: Floats) -> Measurements:
    def mean(values: Floats | Bools) -> float:
        return float(np.average(values, weights=rows.weights))

    roughness = near.roughness(scores)
    if model.family != LOGISTIC:
        return {"roughness": roughness, "mean": mean(scores), "mean_move": mean(np.abs(scores - trained))}
    decisions = scores >= EVEN_ODDS
    changed = decisions != (trained >= EVEN_ODDS)
    people = changed.sum() if rows.counts is None else rows.counts @ changed
    return {"roughness": roughness, "selection_rate": mean(decisions), "decisions_changed": float(people)}
