"""Plain logistic regression, IFDA and IFRT side by side, on rows that none of them was trained on."""

import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Unpack

import numpy as np

from fairctl.arrays import Ints
from fairctl.errors import quoted, refuse_options, require, require_range
from fairctl.fitted.model import Model
from fairctl.individual.fitting import Logistic
from fairctl.individual.points import Points
from fairctl.metrics.estimate import Estimate, undefined
from fairctl.metrics.individual import GAIN_METRICS, NFG_METRICS, Judged, PairMetrics
from fairctl.metrics.intervals import finite
from fairctl.metrics.performance import Scored, profile
from fairctl.notes import Notes
from fairctl.results import Comparison, Metric, Test, placed
from fairctl.runner import Runner
from fairctl.tables.categories import BLANK, Categories, categories
from fairctl.tables.encoding import Encoding
from fairctl.tables.labels import classes
from fairctl.tables.source import Data, open_table
from fairctl.tables.table import Table
from fairctl.workflows.finetune import tuned
from fairctl.workflows.folds import stratified_folds
from fairctl.workflows.options import given, job
from fairctl.workflows.people import People, target_people
from fairctl.workflows.recipe import Recipe, TrainingOptions, read_training
from fairctl.workflows.swapping import prediction_consistency
from fairctl.workflows.training import Problem

MOST_FOLDS = 100
COMPARED = ("auc", "accuracy", "log_loss", "fnr", "fpr", "roughness", "flip_rate", *GAIN_METRICS, *NFG_METRICS)
NEARLY_NO_RIDGE = 1e-9
"""The paper's baseline is unpenalised. This much picks one answer where one-hot columns are collinear."""


class CompareOptions(TrainingOptions, total=False):
    folds: int | None
    fold_column: str | None


def compare(data: Data, *, label: str, **options: Unpack[CompareOptions]) -> Comparison:
    """Stratified cross-validation or, with a labelled `target`, the covariate-shift experiment."""
    with job(options, CompareOptions) as runner:
        notes, target = Notes(), options.get("target")
        if target is not None:
            refuse_options(
                "cannot be used with --target", folds=options.get("folds"), fold_column=options.get("fold_column")
            )
        table, people, recipe = read_training(data, label, options, notes, options.get("fold_column"))
        encoding = Encoding.learn(people.with_weight().columns, notes)
        if target is not None:
            other = open_table(target, [label, *encoding.columns], notes)
            test = target_people(encoding, other, options.get("weight"), notes)
            test.classes = classes(other, label, recipe.positive).is_positive
            models = _fit_all(people.with_weight(), test.with_weight(), encoding, recipe, runner, notes, shifted=True)
            folds = [_measure(models, test, np.flatnonzero(test.weights), _groups(other, recipe), recipe, runner)]
        else:
            assigned, groups, folds = _folds(table, people, options), _groups(table, recipe), []
            for fold in range(int(assigned.max()) + 1):
                held, kept = (
                    np.flatnonzero(side & (people.weights > 0)) for side in (assigned == fold, assigned != fold)
                )
                source = people.take(kept)
                # The paper scaled the whole table before it split it.
                own = encoding if recipe.paper else Encoding.learn(source.columns, Notes())
                models = _fit_all(source, people.take(held), own, recipe, runner, notes, shifted=False)
                folds.append(_measure(models, people, held, groups, recipe, runner))
        metrics, tests = (folds[0], []) if len(folds) == 1 else _pooled(folds)
        return Comparison(
            rows=table.rows,
            input=table.origin.name,
            folds=len(folds),
            paper=recipe.paper,
            strength=recipe.strength,
            seed=recipe.seed,
            metrics=metrics,
            tests=tests,
            notes=notes,
        )


def _groups(table: Table, recipe: Recipe) -> dict[str, Categories]:
    return {attribute.column: attribute.read(table) for attribute in recipe.sensitive}


def _folds(table: Table, people: People, options: CompareOptions) -> Ints:
    column, count = options.get("fold_column"), given(options.get("folds"), 5)
    if column is None:
        require_range("--folds", count, 2, MOST_FOLDS)
        return stratified_folds(people.labels, count, options.get("seed") or 0)
    refuse_options("cannot be used with --fold-column", folds=options.get("folds"))
    found = categories(table, column, most=MOST_FOLDS)
    if BLANK in found.names:
        raise table.error(column, found.first_row(len(found.names) - 1), "the fold is missing.")
    require(len(found.names) >= 2, f"Column {quoted(column)} names one fold only.")
    return found.codes


def _fit_all(
    source: People, test: People, encoding: Encoding, recipe: Recipe, runner: Runner, notes: Notes, *, shifted: bool
) -> dict[str, Model]:
    """Both methods see the test rows' features, as they are meant to, and never their labels."""
    require(len(test) >= 2, "A fold has fewer than two rows. Use fewer folds.")
    ifda = Problem(source, encoding, replace(recipe, method="ifda"), runner, notes, test, reweight=shifted).model()
    problem = Problem(source, encoding, recipe, runner, notes, test if shifted else None)
    strength = 1.0 if recipe.paper else recipe.strength
    ifrt = tuned(
        problem.model(),
        test,
        runner,
        notes,
        strength=strength,
        exact=recipe.exact,
        as_printed=recipe.paper,
        seed=recipe.seed,
    )
    plain = ifrt.baseline
    if recipe.paper or shifted:
        ridge = NEARLY_NO_RIDGE if recipe.paper else None
        plain = Logistic(problem.matrix, source.labels * 1.0, source.weights, runner, ridge).plain.coefficients
    return {"lr": replace(ifrt, coefficients=plain), "ifda": ifda, "ifrt": ifrt}


def _measure(
    models: Mapping[str, Model],
    people: People,
    rows: Ints,
    groups: Mapping[str, Categories],
    recipe: Recipe,
    runner: Runner,
) -> list[Metric]:
    test, shared = people.take(rows), models["ifrt"]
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
        exact=recipe.exact,
        seed=recipe.seed,
    )
    present = {name: found.take(rows).compacted() for name, found in groups.items()}
    metrics = []
    for column, (name, one) in enumerate(scored.items()):
        estimates = profile(one, one.distribution).estimates | pairs.measure(column)
        # A gain is what a penalty adds, and the plain model has none.
        wanted = [metric for metric in COMPARED if name != "lr" or metric not in (*GAIN_METRICS, *NFG_METRICS)]
        metrics += placed({metric: estimates[metric] for metric in wanted}, name)
        for attribute, estimate in prediction_consistency(
            models[name], test.columns, present, test.weights, 0.5, recipe.seed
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
