"""Boosted scores, and the peers that make them fairer without reading the attribute at the time of decision."""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

MOST_LEVELS = 250


def coded(frames, features):
    """Each frame's features as numbers, and which of them are categories."""
    both = pd.concat(frames, ignore_index=True)[features]
    categorical = [both[name].dtype.kind not in "if" for name in features]
    for name in np.array(features)[categorical]:
        both[name] = both[name].map({level: k for k, level in enumerate(both[name].value_counts().index[:MOST_LEVELS])})
    matrix = both.astype(float).fillna(MOST_LEVELS).to_numpy()
    return np.split(matrix, np.cumsum([len(frame) for frame in frames])[:-1]), categorical


def trees(categorical):
    return HistGradientBoostingClassifier(categorical_features=categorical, random_state=0)


def poisson_trees(categorical):
    return HistGradientBoostingRegressor(loss="poisson", categorical_features=categorical, random_state=0)


def exponentiated_gradient(train, labels, groups, categorical, gap, test):
    """Each test row's chance of being selected. `gap` bounds each group's distance from the overall rate."""
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    fitted = ExponentiatedGradient(trees(categorical), DemographicParity(difference_bound=gap))
    fitted.fit(train, labels, sensitive_features=groups)
    return sum(weight * fitted.predictors_[k].predict(test) for k, weight in fitted.weights_.items() if weight)


def oxonfair(train, labels, groups, categorical, model, gaps, test):
    """Decisions for each bound on the parity gap, by thresholds on groups that a second model infers."""
    import oxonfair
    from oxonfair import group_metrics

    codes = pd.factorize(groups, sort=True)[0]
    inferring = trees(categorical).fit(train, codes)
    predictor = oxonfair.FairPredictor(
        model, oxonfair.DataDict(labels.astype(int), train, codes), inferred_groups=inferring
    )
    for gap in gaps:
        predictor.fit(group_metrics.accuracy, group_metrics.pos_pred_rate.max_diff, gap)
        yield np.asarray(predictor.predict({"data": test})) * 1.0


if __name__ == "__main__":
    adult = pd.read_parquet(sys.argv[1])
    (matrix,), kinds = coded([adult], [name for name in adult if name not in ("income", "sex", "race", "score")])
    exponentiated_gradient(matrix, adult["income"] == "high", adult["sex"], kinds, 0.03, matrix)
