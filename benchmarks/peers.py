"""The peers' side of each job, as a user would script it: `python peers.py JOB ARGUMENTS...`.

Each job prints an answer as JSON, so that it can be checked against fairctl's before times are compared.
"""

import json
import sys


def read(path):
    import pandas as pd

    return pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)


def encoded(frame):
    import pandas as pd
    from sklearn.preprocessing import minmax_scale

    return minmax_scale(pd.get_dummies(frame, dummy_na=True, dtype=float))


def logistic(path, label, positive, *dropped):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    frame = read(path)
    labels = frame.pop(label).astype(str) == positive
    matrix = encoded(frame.drop(columns=list(dropped)))
    model = LogisticRegression(max_iter=1000).fit(matrix, labels)
    return roc_auc_score(labels, model.decision_function(matrix))


def paper_arrays(path):
    frame = read(path).drop(columns="fold")
    labels = frame.pop("bad").to_numpy(float)
    return frame.to_numpy(float), labels


def dense_paper(features, labels):
    """Algorithm 1 in dense float64."""
    import numpy as np
    from scipy.spatial.distance import cdist

    matrix = np.column_stack([np.ones(len(features)), features])
    similarity = np.exp(-5 * cdist(matrix, matrix))
    laplacian = np.diag(similarity.sum(axis=1)) - similarity
    theta = np.zeros(matrix.shape[1])
    for _ in range(200):
        scores = 1 / (1 + np.exp(-matrix @ theta))
        theta -= 0.1 * matrix.T @ ((scores - labels) / len(labels) + 10 * scores * (1 - scores) * (laplacian @ scores))
    return theta.tolist()


def equipy(calibration, path, output):
    from equipy.fairness import MultiWasserstein

    fitting, frame, mapper = read(calibration), read(path), MultiWasserstein()
    mapper.fit(fitting["score"].to_numpy(), fitting[["sex", "region"]])
    frame["fair_score"] = mapper.transform(frame["score"].to_numpy(), frame[["sex", "region"]])
    frame.to_parquet(output)
    return frame["fair_score"][:20].tolist()


def polars_copy(path, output):
    import polars as pl

    pl.scan_parquet(path).with_columns(new=pl.col("score") * 0.5).sink_parquet(output)


def metric_frame(path, resamples):
    from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate

    frame = read(path)
    intervals = {"n_boot": int(resamples), "ci_quantiles": [0.025, 0.975], "random_state": 0} if int(resamples) else {}
    result = MetricFrame(
        metrics={"selection_rate": selection_rate, "tpr": true_positive_rate, "fpr": false_positive_rate},
        y_true=frame["label"],
        y_pred=(frame["score"] >= 0.5).astype(int),
        sensitive_features=frame[["sex", "region"]],
        **intervals,
    )
    return result.difference()["selection_rate"]


def threshold_optimizer(path, output):
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.base import BaseEstimator

    class Scores(BaseEstimator):
        def fit(self, *_):
            self.fitted_ = True
            return self

        def predict(self, table):
            return table["score"].to_numpy()

    frame = read(path)
    optimizer = ThresholdOptimizer(
        estimator=Scores().fit(), constraints="equalized_odds", prefit=True, predict_method="predict"
    )
    optimizer.fit(frame[["score"]], frame["label"], sensitive_features=frame["sex"])
    frame["decision"] = optimizer.predict(frame[["score"]], sensitive_features=frame["sex"], random_state=0)
    frame.to_parquet(output)
    return (frame["decision"] == frame["label"]).mean()


def consistency(path, *dropped):
    from aif360.sklearn.metrics import consistency_score

    frame = read(path)
    decisions = (frame.pop("score") >= 0.5).to_numpy(float)
    return consistency_score(encoded(frame.drop(columns=list(dropped))), decisions)


def imports():
    import numpy  # noqa: F401
    import polars  # noqa: F401
    import typer  # noqa: F401


def typer_help():
    import typer

    def greet(name: str = "world"):
        """Say hello."""

    sys.argv[1:] = ["--help"]
    typer.run(greet)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
