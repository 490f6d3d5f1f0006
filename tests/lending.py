"""Synthetic applicants, for the tests of adjusting and searching."""

import numpy as np
import polars as pl

FEATURES = ["income", "job", "tenure"]


def applicants(rows, seed=0, *, link=1.0):
    """Income and job go with sex as strongly as `link` says. The score is the true chance of repaying."""
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    income, tenure = rng.normal(link * male).round(2), rng.normal(size=rows).round(2)
    job = np.digitize(rng.normal(1.2 * link * male), [-0.5, 0.5, 1.5])
    score = 1 / (1 + np.exp(-(0.6 * income + 1.3 * tenure + 0.2 * job - 0.5 + 0.3 * rng.normal(size=rows))))
    return pl.DataFrame(
        {
            "sex": np.where(male, "M", "F"),
            "income": income,
            "job": np.array(["care", "desk", "shop", "trade"])[job],
            "tenure": tenure,
            "score": score,
            "repaid": (rng.random(rows) < score).astype(int),
        }
    )


def with_proxy(frame, seed=0):
    """`female` is a calibrated chance of being female, from a noisy sign of it."""
    sign = np.random.default_rng(seed).normal(2.5 * (frame["sex"] == "F").to_numpy())
    return frame.with_columns(female=1 / (1 + 1.5 * np.exp(-2.5 * sign + 2.5**2 / 2)))
