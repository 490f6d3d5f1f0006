"""Paths, and the dense float64 references that several tests share."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

import fairctl

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
GERMAN = SAMPLES / "german_credit.csv"
GERMAN_ENCODED = SAMPLES / "german_credit_encoded.csv"
ADULT_TRAIN = SAMPLES / "adult_train.parquet"
ADULT_TEST = SAMPLES / "adult_test.parquet"
MOTOR = SAMPLES / "synthetic_motor.csv"
GERMAN_ROLES = {"label": "credit", "positive": "good", "sensitive": "sex,age_group"}
ADULT_ROLES = {"label": "income", "positive": "high", "sensitive": "sex,race", "ignore": "married"}


def grouped(**groups):
    """A frame of scores, from each group's own."""
    return pl.DataFrame(
        {"g": [g for g, own in groups.items() for _ in own], "score": [s for own in groups.values() for s in own]},
        strict=False,
    )


def selections(**groups):
    """A frame of 0/1 decisions, from each group's (selected, rows)."""
    return grouped(**{name: [1] * hits + [0] * (rows - hits) for name, (hits, rows) in groups.items()})


def fair(data, **options):
    return fairctl.mitigate(data, summary=False, **options).table()["fair_score"].to_numpy()


def scores_of(data, model):
    return fairctl.predict(data, model=model, name="p").table()["p"].to_numpy()


def dense_neighbours(matrix, delta, weights=None):
    """P, in which a row and its exact copies are not neighbours."""
    distances = cdist(matrix, matrix)
    distances[distances == 0] = np.inf
    closeness = np.exp(-delta * (distances - distances.min(axis=1, keepdims=True))) * (
        1 if weights is None else weights
    )
    return closeness / closeness.sum(axis=1, keepdims=True)


def dense_gap(matrix, delta, scores, weights=None):
    return np.average(
        (dense_neighbours(matrix, delta, weights) * (scores[:, None] - scores) ** 2).sum(axis=1), weights=weights
    )


def clumpy(rng, rows, columns):
    """Rows in [0, 1], with duplicates and near-duplicates."""
    matrix = rng.random((rows, columns))
    third = rows // 3
    matrix[:third] = matrix[rng.integers(third, rows, third)]
    matrix[: third // 2] += rng.normal(size=(third // 2, columns)) * 10.0 ** rng.integers(-9, -1, (third // 2, 1))
    return matrix
