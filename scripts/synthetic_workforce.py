"""Writes sample_data/synthetic_staff.csv and synthetic_applicants.csv. Every person in them is invented."""

from pathlib import Path

import numpy as np
import polars as pl

SAMPLES = Path(__file__).parent.parent / "sample_data"
STAFF, APPLICANTS = 900, 4000

rng = np.random.default_rng(2027)

woman = rng.random(STAFF) < 0.45
years = rng.gamma(2.5, 3, STAFF).round()
# Women are in lower grades more often, and are paid about 5% less within a grade.
grade = np.digitize(rng.normal(0.12 * years - 0.4 * woman), [0.6, 1.7])
salary = np.array([42_000, 58_000, 80_000])[grade] * rng.lognormal(0.008 * years - 0.05 * woman, 0.06)
pl.DataFrame(
    {
        "employee": [f"SYN{number:04}" for number in range(1, STAFF + 1)],
        "gender": np.where(woman, "woman", "man"),
        "grade": np.array(["junior", "senior", "lead"])[grade],
        "years": years.astype(int),
        "salary": salary.round(-2).astype(int),
    }
).write_csv(SAMPLES / "synthetic_staff.csv")

woman = rng.random(APPLICANTS) < 0.45
test = np.clip(rng.normal(62, 13, APPLICANTS), 0, 100).round()
experience = rng.gamma(3, 2, APPLICANTS).round()
# The screen marks down time out of work, which more women have.
months_out = (rng.random(APPLICANTS) < 0.12 + 0.45 * woman) * rng.integers(6, 40, APPLICANTS)
pl.DataFrame(
    {
        "applicant": [f"SYN{number:04}" for number in range(1, APPLICANTS + 1)],
        "sex": np.where(woman, "female", "male"),
        "race": rng.choice(
            ["Asian", "Black", "Hispanic", "White", "Unknown"], APPLICANTS, p=[0.2, 0.2, 0.2, 0.35, 0.05]
        ),
        "test": test.astype(int),
        "experience": experience.astype(int),
        "months_out": months_out,
        "screen": (0.7 * test + 1.5 * experience - 0.4 * months_out + rng.normal(15, 3, APPLICANTS)).round(1),
    }
).write_csv(SAMPLES / "synthetic_applicants.csv")
