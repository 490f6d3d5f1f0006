"""Training a model whose scores are close for similar people."""

from dataclasses import replace
from typing import Literal, Unpack

from fairctl.errors import refuse_options, require, require_choice, require_range
from fairctl.fitted.model import Figures, Model
from fairctl.notes import Notes
from fairctl.tables.encoding import Encoding
from fairctl.tables.source import Data, open_table
from fairctl.workflows.budget import STRENGTHS, strength_within
from fairctl.workflows.options import job
from fairctl.workflows.people import target_people
from fairctl.workflows.recipe import TrainingOptions, read_training
from fairctl.workflows.training import Problem


class TrainOptions(TrainingOptions, total=False):
    method: Literal["ifrt", "ifda"] | None
    max_auc_loss: float | None


def train(data: Data, *, label: str, **options: Unpack[TrainOptions]) -> Model:
    """A logistic regression with a graph-Laplacian penalty."""
    with job(options, TrainOptions) as runner:
        method, budget, target = (options.get("method") or "ifrt", options.get("max_auc_loss"), options.get("target"))
        require_choice("--method", method, ("ifrt", "ifda"))
        require(method == "ifrt" or target is not None, "--method ifda needs the target rows: give --target FILE.")
        require_range("--max-auc-loss", budget, 0, 0.5)
        if budget is not None:
            refuse_options(
                "cannot be used with --max-auc-loss", strength=options.get("strength"), paper=options.get("paper")
            )
        notes = Notes()
        _, people, recipe = read_training(data, label, options, notes)
        people = people.with_weight()
        encoding = Encoding.learn(people.columns, notes)
        others = None
        if target is not None:
            table = open_table(target, encoding.columns, notes)
            others = target_people(encoding, table, options.get("weight"), notes).with_weight()
        problem = Problem(people, encoding, replace(recipe, method=method), runner, notes, others)
        # The matrix holds the same values now, and a large table should not be in memory twice.
        del people
        trade_off: list[Figures] = []
        if budget is not None:
            strength, trade_off = strength_within(budget, problem)
            problem.recipe = replace(problem.recipe, strength=strength)
            if strength == STRENGTHS[-1]:
                notes.note(f"The budget allows the cap, strength {strength:g}. Go higher with --strength.")
        return replace(problem.model(), trade_off=trade_off)
