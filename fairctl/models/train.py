"""Training a model whose scores are close for similar people."""

from dataclasses import replace

from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.models.budget import STRENGTHS, strength_within
from fairctl.models.history import Measurements
from fairctl.models.model import Model
from fairctl.models.plan import read_training
from fairctl.models.settings import TrainSettings
from fairctl.models.training import Problem
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import target_rows
from fairctl.tables.io.source import Data, open_table


def train(data: Data, settings: TrainSettings) -> Model:
    with settings.running() as runner:
        method, budget, target = settings.method, settings.max_auc_loss, settings.target
        require(method == "ifrt" or target is not None, "--method ifda needs the target rows: give --target FILE.")
        if budget is not None:
            settings.refuse("cannot be used with --max-auc-loss", "strength", "paper")
        notes = Notes()
        _, examples, plan = read_training(data, settings, notes)
        examples = examples.with_weight()
        encoding = Encoding.learn(examples.columns, notes)
        others = None
        if target is not None:
            table = open_table(target, encoding.columns, notes)
            others = target_rows(encoding, table, settings.weight, notes).with_weight()
        problem = Problem(examples, encoding, replace(plan, method=method), runner, notes, others)
        # The matrix holds the same values now, and a large table should not be in memory twice.
        del examples
        trade_off: list[Measurements] = []
        if budget is not None:
            strength, trade_off = strength_within(budget, problem)
            problem.plan = replace(problem.plan, strength=strength)
            if strength == STRENGTHS[-1]:
                notes.note(f"The budget allows the cap, strength {strength:g}. Go higher with --strength.")
        return replace(problem.model(), trade_off=trade_off)
