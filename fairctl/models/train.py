"""Training a model whose scores are close for similar people."""

from dataclasses import replace

from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.models.budget import TRIED_STRENGTHS, strength_within
from fairctl.models.history import Measurements
from fairctl.models.model import Model
from fairctl.models.paper import procedure_for
from fairctl.models.plan import Plan, read_training
from fairctl.models.problem import Problem
from fairctl.models.rows import new_rows, target_weights
from fairctl.models.settings import TrainSettings
from fairctl.models.structure import Structure
from fairctl.tables.columns.feature_rows import FeatureRows
from fairctl.tables.io.source import Data, open_table


def train(data: Data, settings: TrainSettings) -> Model:
    with settings.running() as runner:
        procedure, notes = procedure_for(settings.paper), Notes()
        settings = procedure.settings(settings)
        require(
            settings.method == "ifrt" or settings.target is not None,
            "--method ifda needs the target rows: give --target FILE.",
        )
        metric, budget = _budget(settings)
        source, plan = read_training(data, settings, notes)[1:]
        source, plan = source.with_weight(), replace(plan, method=settings.method)
        structure = procedure.structure(source, plan, runner, notes)
        target = None if settings.target is None else _target_rows(settings.target, structure, plan, settings, notes)
        problem = Problem(source, structure, plan, procedure, runner, notes, target)
        links, delta = problem.links(target if plan.method == "ifda" else None)
        trade_off: list[Measurements] = []
        if budget is not None:
            strength, trade_off = strength_within(budget, metric, problem.regression, links, settings.seed)
            plan = replace(plan, strength=strength)
            if strength == TRIED_STRENGTHS[-1]:
                notes.note(f"The budget allows the cap, strength {strength:g}. Go higher with --strength.")
        model = replace(problem.model(plan, links, delta), trade_off=trade_off)
        if settings.table is not None:
            model.save_scorecard(settings.table)
        return model


def _target_rows(data: Data, structure: Structure, plan: Plan, settings: TrainSettings, notes: Notes) -> FeatureRows:
    table = open_table(data, [*structure.shapes.columns, *settings.weight_columns], notes).read_as(plan.conventions)
    return new_rows(structure.shapes, table, target_weights(table, settings, notes), notes).with_weight()


def _budget(settings: TrainSettings) -> tuple[str, float | None]:
    """The metric by which a budget is set, and the budget."""
    if settings.family == "logistic":
        settings.refuse("is for counts and amounts. Classes have --max-auc-loss", "max_gini_loss")
        metric, budget = "auc", settings.max_auc_loss
    else:
        settings.refuse("is for classes. Counts and amounts have --max-gini-loss", "max_auc_loss")
        metric, budget = "gini", settings.max_gini_loss
    if budget is not None:
        settings.refuse(f"cannot be used with --max-{metric}-loss", "strength", "epsilon")
    return metric, budget
