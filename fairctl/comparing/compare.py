"""Plain logistic regression, IFDA and IFRT side by side, on rows that none of them was trained on."""

import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from fairctl.auditing.consistency import prediction_consistency
from fairctl.base.arrays import Ints
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.comparing.findings import Test
from fairctl.comparing.result import Comparison
from fairctl.comparing.settings import MOST_FOLDS, CompareSettings
from fairctl.metrics.individual import GAIN_METRICS, NFG_METRICS, Judged, PairMetrics
from fairctl.metrics.performance import Scored, profile
from fairctl.metrics.record import Metric, placed
from fairctl.models.finetune import tuned
from fairctl.models.fitting import Logistic
from fairctl.models.folds import stratified_folds
from fairctl.models.model import Model
from fairctl.models.plan import Plan, read_training
from fairctl.models.training import Problem
from fairctl.similarity.points import Points
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import finite
from fairctl.tables.columns.categories import BLANK, Categories, categories
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows, target_rows
from fairctl.tables.columns.labels import classes
from fairctl.tables.io.source import Data, open_table
from fairctl.tables.table import Table

COMPARED = ("auc", "accuracy", "log_loss", "fnr", "fpr", "roughness", "flip_rate", *GAIN_METRICS, *NFG_METRICS)
NEARLY_NO_RIDGE = 1e-9
"""The paper's baseline is unpenalised. This much picks one answer where one-hot columns are collinear."""


def compare(data: Data, settings: CompareSettings) -> Comparison:
    with settings.running() as runner:
        notes, target = Notes(), settings.target
        if target is not None:
            settings.refuse("cannot be used with --target", "folds", "fold_column")
        table, examples, plan = read_training(data, settings, notes, settings.fold_column)
        encoding = Encoding.learn(examples.with_weight().columns, notes)
        if target is not None:
            other = open_table(target, [settings.label, *encoding.columns], notes)
            test = target_rows(encoding, other, settings.weight, notes)
            test.classes = classes(other, settings.label, plan.positive).is_positive
            models = _fit_all(examples.with_weight(), test.with_weight(), encoding, plan, runner, notes, shifted=True)
            folds = [_measure(models, test, np.flatnonzero(test.weights), _groups(other, plan), plan, runner)]
        else:
            assigned, groups, folds = _folds(table, examples, settings), _groups(table, plan), []
            for fold in range(int(assigned.max()) + 1):
                held, kept = (
                    np.flatnonzero(side & (examples.weights > 0)) for side in (assigned == fold, assigned != fold)
                )
                source = examples.take(kept)
                # The paper scaled the whole table before it split it.
                own = encoding if plan.linking.paper else Encoding.learn(source.columns, Notes())
                models = _fit_all(source, examples.take(held), own, plan, runner, notes, shifted=False)
                folds.append(_measure(models, examples, held, groups, plan, runner))
        metrics, tests = (folds[0], []) if len(folds) == 1 else _pooled(folds)
        return Comparison(
            rows=table.rows,
            input=table.origin.name,
            folds=len(folds),
            paper=plan.linking.paper,
            strength=plan.strength,
            seed=plan.linking.seed,
            metrics=metrics,
            tests=tests,
            notes=notes,
        )


def _groups(table: Table, plan: Plan) -> dict[str, Categories]:
    return {attribute.column: attribute.read(table) for attribute in plan.sensitive}


def _folds(table: Table, examples: FeatureRows, settings: CompareSettings) -> Ints:
    column, count = settings.fold_column, settings.folds
    if column is None:
        return stratified_folds(examples.labels, count, settings.seed)
    settings.refuse("cannot be used with --fold-column", "folds")
    found = categories(table, column, most=MOST_FOLDS)
    if BLANK in found.names:
        raise table.error(column, found.first_row(len(found.names) - 1), "the fold is missing.")
    require(len(found.names) >= 2, f"Column {quoted(column)} names one fold only.")
    return found.codes


def _fit_all(
    source: FeatureRows,
    test: FeatureRows,
    encoding: Encoding,
    plan: Plan,
    runner: Runner,
    notes: Notes,
    *,
    shifted: bool,
) -> dict[str, Model]:
    """Both methods see the test rows' features, as they are meant to, and never their labels."""
    require(len(test) >= 2, "A fold has fewer than two rows. Use fewer folds.")
    ifda = Problem(source, encoding, replace(plan, method="ifda"), runner, notes, test, reweight=shifted).model()
    problem = Problem(source, encoding, plan, runner, notes, test if shifted else None)
    strength = 1.0 if plan.linking.paper else plan.strength
    trained = problem.model()
    ifrt = tuned(trained, test, replace(plan.linking, delta=trained.delta), strength, runner, notes)
    plain = ifrt.baseline
    if plan.linking.paper or shifted:
        ridge = NEARLY_NO_RIDGE if plan.linking.paper else None
        plain = Logistic(problem.matrix, source.labels * 1.0, source.weights, runner, ridge).plain.coefficients
    return {"lr": replace(ifrt, coefficients=plain), "ifda": ifda, "ifrt": ifrt}


def _measure(
    models: Mapping[str, Model],
    examples: FeatureRows,
    rows: Ints,
    groups: Mapping[str, Categories],
    plan: Plan,
    runner: Runner,
) -> list[Metric]:
    test, shared = examples.take(rows), models["ifrt"]
    scored = {
        name: Scored(model.scores(test.columns), test.weights, test.labels, threshold=0.5)
        for name, model in models.items()
    }
    pairs = PairMetrics(
        Points.merge(shared.distance_encoding.matrix(test.columns, runner), test.weights),
        shared.delta,
        [Judged(one.scores, one.decisions) for one in scored.values()],
        runner,
        classes=test.labels,
        baseline=shared.scores(test.columns, shared.baseline) >= 0.5,
        exact=plan.linking.exact,
        seed=plan.linking.seed,
    )
    present = {name: found.take(rows).compacted() for name, found in groups.items()}
    metrics = []
    for column, (name, one) in enumerate(scored.items()):
        estimates = profile(one, one.distribution).estimates | pairs.measure(column)
        # A gain is what a penalty adds, and the plain model has none.
        wanted = [metric for metric in COMPARED if name != "lr" or metric not in (*GAIN_METRICS, *NFG_METRICS)]
        metrics += placed({metric: estimates[metric] for metric in wanted}, name)
        for attribute, estimate in prediction_consistency(
            models[name], test.columns, present, test.weights, 0.5, plan.linking.seed
        ).items():
            metrics += placed({"prediction_consistency": estimate}, name, attribute)
    return metrics


def _pooled(folds: list[list[Metric]]) -> tuple[list[Metric], list[Test]]:
    from scipy import stats

    metrics: list[Metric] = []
    samples: dict[tuple[str, str | None], dict[str, list[float]]] = defaultdict(dict)
    for same in zip(*folds, strict=True):
        first, values = same[0], [metric.value for metric in same if metric.value is not None]
        if len(values) < len(same):
            estimate = undefined(f"undefined in a fold: {next(m.note for m in same if m.value is None)}")
        else:
            mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1))
            margin = float(stats.t.ppf(0.975, len(values) - 1)) * deviation / len(values) ** 0.5
            sampled = any(metric.sampled for metric in same)
            estimate = Estimate(
                value=mean, low=mean - margin, high=mean + margin, deviation=deviation, sampled=sampled, note=first.note
            )
            samples[first.metric, first.attribute][first.score] = values
        metrics += placed({first.metric: estimate}, first.score, first.attribute)

    tests = []
    for (metric, attribute), by_method in samples.items():
        names, values_by_method = list(by_method), list(by_method.values())
        if len(names) < 2 or not np.ptp(values_by_method, axis=1).any():
            continue
        with warnings.catch_warnings(action="ignore"):
            anova = stats.f_oneway(*values_by_method).pvalue
            tukey = stats.tukey_hsd(*values_by_method).pvalue
        tests.append(Test(test="anova", metric=metric, attribute=attribute, methods=names, p_value=finite(anova)))
        for a, b in combinations(range(len(names)), 2):
            tests.append(
                Test(
                    test="tukey",
                    metric=metric,
                    attribute=attribute,
                    methods=[names[a], names[b]],
                    p_value=finite(tukey[a, b]),
                )
            )
    return metrics, tests
