"""From each fold's metrics to their means, and tests of whether the methods differ."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.comparing.findings import Test
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric, placed
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import finite


def pooled(folds: list[list[Metric]], *, as_in_paper: bool) -> tuple[list[Metric], list[Test]]:
    metrics: list[Metric] = []
    samples: dict[tuple[str, str | None], dict[str, Floats]] = defaultdict(dict)
    for same in zip(*folds, strict=True):
        first, values = same[0], np.array([metric.value for metric in same if metric.value is not None])
        if len(values) < len(same):
            estimate = undefined(f"undefined in a fold: {next(m.note for m in same if m.value is None)}")
        else:
            mean, margin = float(values.mean()), _margin(values, overlapping=not as_in_paper)
            least, most = CATALOGUE[first.metric].range
            estimate = Estimate(
                value=mean,
                low=max(least, mean - margin),
                high=min(most, mean + margin),
                deviation=float(values.std(ddof=1)),
                sampled=any(metric.sampled for metric in same),
                note=first.note,
            )
            samples[first.metric, first.attribute][first.score] = values
        metrics += placed({first.metric: estimate}, first.score, first.attribute)
    tests = _anova_and_tukey if as_in_paper else _paired
    varying = {
        place: found for place, found in samples.items() if len(found) > 1 and np.ptp([*found.values()], axis=1).any()
    }
    return metrics, [test for place, found in varying.items() for test in tests(*place, found)]


def _error(values: Floats, *, overlapping: bool) -> float:
    """Of the mean over folds. They share most training rows, which the second term allows for."""
    count = len(values)
    return float(np.sqrt(values.var(ddof=1) * (1 / count + overlapping / (count - 1))))


def _margin(values: Floats, *, overlapping: bool) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975)) * _error(values, overlapping=overlapping)


def _paired(metric: str, attribute: str | None, by_method: dict[str, Floats]) -> Iterator[Test]:
    from scipy.special import stdtr

    for first, second in combinations(by_method, 2):
        differences = by_method[second] - by_method[first]
        mean, error = float(differences.mean()), _error(differences, overlapping=True)
        p_value = 2 * float(stdtr(len(differences) - 1, -abs(mean) / error)) if error else float(mean == 0)
        margin = _margin(differences, overlapping=True)
        yield Test(
            test="paired",
            metric=metric,
            attribute=attribute,
            methods=[first, second],
            p_value=p_value,
            difference=mean,
            low=mean - margin,
            high=mean + margin,
        )


def _anova_and_tukey(metric: str, attribute: str | None, by_method: dict[str, Floats]) -> Iterator[Test]:
    from scipy import stats

    names, test = list(by_method), partial(Test, metric=metric, attribute=attribute)
    with warnings.catch_warnings(action="ignore"):
        anova, tukey = stats.f_oneway(*by_method.values()).pvalue, stats.tukey_hsd(*by_method.values()).pvalue
    yield test(test="anova", methods=names, p_value=finite(anova))
    for a, b in combinations(range(len(names)), 2):
        yield test(test="tukey", methods=[names[a], names[b]], p_value=finite(tukey[a, b]))
