"""Adapting a saved model to unlabelled target rows."""

from dataclasses import replace

import numpy as np

from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models import paper
from fairctl.models.fitting import fine_tuned
from fairctl.models.history import Measurements, Run
from fairctl.models.model import Model
from fairctl.models.objective import Quadratic
from fairctl.models.plan import Linking
from fairctl.models.settings import FinetuneSettings
from fairctl.models.training import link, warn_unless_converged
from fairctl.tables.columns.feature_rows import FeatureRows, rows_for
from fairctl.tables.io.source import Data, open_table

FEW_ROWS = 100


def finetune(data: Data, settings: FinetuneSettings) -> Model:
    with settings.running() as runner:
        loaded, notes, as_printed = Model.or_loaded(settings.model), Notes(), settings.paper
        require(
            as_printed or not loaded.paper,
            "This model was trained with --paper, so it has no optimum to stay near. Fine-tune it with --paper.",
        )
        table = open_table(data, loaded.encoding.columns, notes)
        examples = rows_for(loaded.encoding, table, settings.weight, notes).with_weight()
        if len(examples) < FEW_ROWS:
            notes.warn(
                f"Only {len(examples)} target rows: they may not stand for the people that the model will score."
            )
        linking = Linking(
            sensitive=loaded.sensitive, delta=loaded.delta, exact=settings.exact, paper=as_printed, seed=settings.seed
        )
        return tuned(loaded, examples, linking, settings.strength, runner, notes)


def tuned(model: Model, target: FeatureRows, linking: Linking, strength: float, runner: Runner, notes: Notes) -> Model:
    matrix = model.encoding.matrix(target.columns, runner)
    neighbours = link(matrix, target.weights, model.encoding, linking, runner)
    trained = model.trained.coefficients
    if linking.paper:
        solution = paper.fine_tune(trained, neighbours, strength, runner)
        coefficients = solution.theta
    else:
        fit = fine_tuned(
            Quadratic(model.trained.optimum, model.trained.hessian()), trained, neighbours, strength, runner
        )
        solution, coefficients = fit.solution, fit.coefficients
        warn_unless_converged(solution, notes)
    before, after = (model.scores(target.columns, theta) >= 0.5 for theta in (trained, coefficients))

    def figures(theta: np.ndarray, decisions: np.ndarray) -> Measurements:
        return {
            "roughness": neighbours.roughness(theta),
            "selection_rate": float(np.average(decisions, weights=target.weights)),
            "decisions_changed": float((decisions != before).sum()),
        }

    run = Run(
        rows=len(target),
        strength=strength,
        sampled=neighbours.graph.sampled,
        converged=solution.converged,
        before=figures(trained, before),
        after=figures(coefficients, after),
        history=[{"loss": loss} for loss in solution.losses],
        seed=linking.seed,
    )
    return replace(model, coefficients=coefficients, tuning=run, notes=notes)
