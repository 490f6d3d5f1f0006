"""The plain model, IFDA and IFRT side by side, on rows that none of them was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fairctl.base.arrays import Floats
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.comparing.measuring import PLAIN, measured
from fairctl.comparing.pooling import pooled
from fairctl.comparing.result import Comparison
from fairctl.comparing.settings import MOST_FOLDS, CompareSettings
from fairctl.metrics.record import Metric
from fairctl.models.finetune import tuned
from fairctl.models.folds import held_shares
from fairctl.models.paper import procedure_for
from fairctl.models.plain import plain_regression
from fairctl.models.plan import Plan, read_training
from fairctl.models.problem import Problem
from fairctl.models.procedure import Procedure
from fairctl.models.rows import family_labels, new_rows, target_weights
from fairctl.models.structure import Structure
from fairctl.tables.columns.categories import BLANK, categories
from fairctl.tables.columns.feature_rows import FeatureRows
from fairctl.tables.columns.groups import read_attributes
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table


def compare(data: Data, settings: CompareSettings) -> Comparison:
    with settings.running() as runner:
        procedure, notes = procedure_for(settings.paper), Notes()
        settings = procedure.settings(settings)
        if settings.target is not None:
            settings.refuse("cannot be used with --target", "folds", "fold_column")
        table, rows, plan = read_training(data, settings, notes, settings.fold_column)
        structure = procedure.structure(rows.with_weight(), plan, runner, notes)
        contest = _Contest(plan, procedure, runner, notes)
        if settings.target is not None:
            test = _target_rows(settings.target, structure, plan, settings, notes)
            folds = [contest.held(rows.with_weight(), test, structure, shifted=True)]
        else:
            folds = []
            for held in _held_shares(table, rows, settings):
                source, test = rows.portion(1 - held), rows.portion(held)
                own = procedure.structure(source, plan, runner, Notes()) if procedure.SPLITS_FIRST else structure
                folds.append(contest.held(source, test, own, shifted=False))
        metrics, tests = (folds[0], []) if len(folds) == 1 else pooled(folds, as_in_paper=procedure.IS_PAPER)
        return Comparison(
            rows=table.rows,
            input=table.origin.name,
            folds=len(folds),
            paper=procedure.IS_PAPER,
            family=plan.family.name,
            shape=settings.shape,
            strength=plan.strength,
            epsilon=dict(plan.epsilon),
            favourable=settings.favourable,
            where=plan.where,
            seed=plan.linking.seed,
            metrics=metrics,
            tests=tests,
            notes=notes,
        )


@dataclass
class _Contest:
    plan: Plan
    procedure: Procedure
    runner: Runner
    notes: Notes

    def held(self, source: FeatureRows, test: FeatureRows, structure: Structure, *, shifted: bool) -> list[Metric]:
        """Both methods see the test rows' features, as they are meant to, and never their labels or groups."""
        plan, procedure, runner, notes = self.plan, self.procedure, self.runner, self.notes
        require(len(test) >= 2, "A fold has fewer than two rows. Use fewer folds.")
        unlabelled = FeatureRows(
            {name: test.columns[name] for name in structure.shapes.columns}, test.weights, counts=test.counts
        )
        problem = Problem(source, structure, plan, procedure, runner, notes, unlabelled if shifted else None)
        ifda = problem.model(replace(plan, method="ifda"), *problem.links(unlabelled))
        trained = problem.model(plan, *problem.links())
        linking, strength = replace(plan.linking, delta=trained.delta), procedure.tuning_strength(plan)
        ifrt = tuned(trained, unlabelled, problem.rows, strength, linking, procedure, runner, notes)
        unweighted = plain_regression(structure, source, plan, runner, notes) if shifted else problem.regression
        plain = trained.with_terms(unweighted.shapes, procedure.plain_coefficients(unweighted, source))
        return measured({PLAIN: plain, "ifda": ifda, "ifrt": ifrt}, test, plan, runner)


def _target_rows(data: Data, structure: Structure, plan: Plan, settings: CompareSettings, notes: Notes) -> FeatureRows:
    wanted = [plan.label, *structure.shapes.columns, *plan.sensitive_columns]
    table = open_table(data, wanted, notes, settings)
    groups, table = read_attributes(table, plan.sensitive), table.read_as(plan.conventions)
    if plan.exposure:
        # Without it, the labels would be taken for rates.
        table.resolve(plan.exposure)
    weights = target_weights(table, settings, notes)
    labels = family_labels(table, plan.label, plan.positive, plan.family, weights)[0]
    return replace(new_rows(structure.shapes, table, weights, notes), labels=labels, groups=groups).with_weight()


def _held_shares(table: Table, rows: FeatureRows, settings: CompareSettings) -> Iterable[Floats]:
    column = settings.fold_column
    if column is None:
        return held_shares(rows.outcomes, rows.counts, settings.folds, settings.seed)
    settings.refuse("cannot be used with --fold-column", "folds")
    found = categories(table, column, most=MOST_FOLDS)
    if BLANK in found.names:
        raise table.error(column, found.first_row(len(found.names) - 1), "the fold is missing.")
    require(len(found.names) >= 2, f"Column {quoted(column)} names one fold only.")
    return ((found.codes == fold) * 1.0 for fold in range(len(found.names)))
