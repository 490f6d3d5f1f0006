"""The figures of several models on rows that none of them was trained on."""

from collections.abc import Mapping

import numpy as np

from fairctl.auditing.consistency import prediction_consistency
from fairctl.base.runner import Runner
from fairctl.metrics.individual import GAIN_METRICS, NFG_METRICS, Judged, PairMetrics
from fairctl.metrics.kinds import usual_threshold
from fairctl.metrics.performance import profile
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.scored import Scored
from fairctl.models.figures import performance, unfairness
from fairctl.models.history import Measurements
from fairctl.models.model import Model
from fairctl.models.plan import Plan
from fairctl.similarity.points import Points
from fairctl.stats.estimate import Estimate, undefined
from fairctl.tables.columns.feature_rows import FeatureRows

PLAIN = "lr"
GAINS = (*GAIN_METRICS, *NFG_METRICS)
OF_CLASSES = ("auc", "accuracy", "log_loss", "fnr", "fpr", "roughness", "flip_rate", *GAINS)
OF_AMOUNTS = ("gini", "deviance", "actual_to_expected", "roughness")


def measured(models: Mapping[str, Model], test: FeatureRows, plan: Plan, runner: Runner) -> list[Metric]:
    shared = models["ifrt"]
    threshold, coordinates, seed = usual_threshold(shared.kind), shared.coordinates, plan.linking.seed
    classes = None if threshold is None else test.outcomes > 0
    labels = test.outcomes if classes is None else classes
    scored = {
        name: Scored(
            model.scores(test.columns),
            test.weights,
            labels,
            threshold=threshold,
            outcome=plan.outcome,
            counts=test.counts,
        )
        for name, model in models.items()
    }
    pairs = PairMetrics(
        Points.merge(coordinates.matrix(test.columns, runner), test.weights, coded=coordinates.coded),
        shared.delta,
        [Judged(one.scores, one.decisions) for one in scored.values()],
        runner,
        classes=classes,
        baseline=None if threshold is None else shared.scores(test.columns, shared.baseline) >= threshold,
        exact=plan.linking.exact,
        seed=seed,
    )
    metrics = []
    for column, (name, one) in enumerate(scored.items()):
        estimates = profile(one, one.distribution).estimates | pairs.measure(column)
        if classes is None:
            figures = performance(plan.family, one.scores, test.outcomes, test.weights)
            estimates |= _estimates(figures, "the labels do not vary")
        # A gain is what a penalty adds, and the plain model has none.
        wanted = [m for m in (OF_AMOUNTS if classes is None else OF_CLASSES) if name != PLAIN or m not in GAINS]
        metrics += placed({metric: estimates[metric] for metric in wanted}, name)
        for attribute, groups in test.groups.items():
            figures = unfairness(plan.family, plan.outcome, one.scores, test.weights, groups)
            metrics += placed(_estimates(figures, "one group only, or 0.5 treats nearly all alike"), name, attribute)
        if threshold is not None:
            swaps = prediction_consistency(models[name], test.columns, test.groups, test.weights, threshold, seed)
            for attribute, estimate in swaps.items():
                metrics += placed({"prediction_consistency": estimate}, name, attribute)
    return metrics


def _estimates(figures: Measurements, reason: str) -> dict[str, Estimate]:
    return {
        name: undefined(reason) if value is None or not np.isfinite(value) else Estimate(value=value)
        for name, value in figures.items()
    }
