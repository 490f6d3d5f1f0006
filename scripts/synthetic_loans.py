"""Writes sample_data/synthetic_loans.parquet. Every application in it is invented."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

APPLICATIONS = 16_000

rng = np.random.default_rng(2027)
woman = rng.random(APPLICATIONS) < 0.46
income = rng.lognormal(10.7 - 0.12 * woman, 0.45).round(-2)
debt_ratio = rng.beta(2.5, 6, APPLICATIONS).round(2)
late_payments = rng.poisson(0.3 + debt_ratio)
years_in_job = rng.gamma(2, 3.6 - 1.3 * woman).round(1)
part_time = rng.random(APPLICATIONS) < 0.07 + 0.38 * woman
risk = -2.1 + 3.2 * (debt_ratio - 0.3) + 0.65 * late_payments - 0.9 * np.log(income / 42_000) - 0.02 * years_in_job
# The lender's model never reads sex. It overrates two features that go with it, and that say little of risk.
predicted = expit(risk + 0.75 * (part_time - 0.25) - 0.05 * (years_in_job - 6))
pl.DataFrame(
    {
        "loan": [f"SYN{number:05}" for number in range(1, APPLICATIONS + 1)],
        "year": np.where(np.arange(APPLICATIONS) < 0.75 * APPLICATIONS, 2025, 2026),
        "product": rng.choice(["car", "card", "personal"], APPLICATIONS),
        "sex": np.where(woman, "female", "male"),
        "income": income.astype(int),
        "debt_ratio": debt_ratio,
        "late_payments": late_payments,
        "years_in_job": years_in_job,
        "hours": np.where(part_time, "part-time", "full-time"),
        "pd": predicted.round(4),
        "default": rng.binomial(1, expit(risk)),
    }
).write_parquet(Path(__file__).parent.parent / "sample_data" / "synthetic_loans.parquet")
