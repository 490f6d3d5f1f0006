"""Adapting a saved model to unlabelled target rows."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from fairctl.errors import require
from fairctl.files import PathLike
from fairctl.fitted.model import Figures, Model, Run
from fairctl.individual import paper
from fairctl.individual.fitting import fine_tuned
from fairctl.individual.objective import Quadratic
from fairctl.notes import Notes
from fairctl.runner import Runner
from fairctl.tables.source import Data, open_table
from fairctl.workflows.options import RunOptions, given, job
from fairctl.workflows.people import People, people_for
from fairctl.workflows.recipe import recipe_of
from fairctl.workflows.training import link, warn_unless_converged

FEW_ROWS = 100


class FinetuneOptions(RunOptions, total=False):
    strength: float | None
    exact: bool | None
    paper: bool | None
    weight: str | None


def finetune(data: Data, *, model: Model | PathLike, **options: Unpack[FinetuneOptions]) -> Model:
    """The model, smoothed over these rows. It starts from the trained coefficients, so reruns do not add up."""
    with job(options, FinetuneOptions) as runner:
        loaded, notes = Model.given(model), Notes()
        as_printed = bool(options.get("paper"))
        require(
            as_printed or not loaded.paper,
            "This model was trained with --paper, so it has no optimum to stay near. Fine-tune it with --paper.",
        )
        table = open_table(data, loaded.encoding.columns, notes)
        people = people_for(loaded.encoding, table, options.get("weight"), notes).with_weight()
        if len(people) < FEW_ROWS:
            notes.warn(f"Only {len(people)} target rows: they may not stand for the people that the model will score.")
        strength, exact = float(given(options.get("strength"), 1.0)), bool(options.get("exact"))
        return tuned(
            loaded,
            people,
            runner,
            notes,
            strength=strength,
            exact=exact,
            as_printed=as_printed,
            seed=options.get("seed") or 0,
        )


def tuned(
    model: Model,
    target: People,
    runner: Runner,
    notes: Notes,
    *,
    strength: float,
    exact: bool,
    as_printed: bool,
    seed: int,
) -> Model:
    matrix = model.encoding.matrix(target.columns, runner)
    recipe = recipe_of(model, exact=exact, paper=as_printed, seed=seed)
    neighbours = link(matrix, target.weights, model.encoding, recipe, runner)
    trained = model.trained.coefficients
    if as_printed:
        solution = paper.fine_tune(trained, neighbours, strength, runner)
        coefficients = solution.theta
    else:
        fit = fine_tuned(
            Quadratic(model.trained.optimum, model.trained.hessian()), trained, neighbours, strength, runner
        )
        solution, coefficients = fit.solution, fit.coefficients
        warn_unless_converged(solution, notes)
    before, after = (model.scores(target.columns, theta) >= 0.5 for theta in (trained, coefficients))

    def figures(theta: np.ndarray, decisions: np.ndarray) -> Figures:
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
        seed=seed,
    )
    return replace(model, coefficients=coefficients, tuning=run, notes=notes)
