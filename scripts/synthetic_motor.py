"""Writes sample_data/synthetic_motor.csv. Every policy in it is invented."""

from pathlib import Path

import numpy as np
import polars as pl

POLICIES = 4000

rng = np.random.default_rng(2027)
male = rng.random(POLICIES) < 0.52
age = np.clip(rng.gamma(6, 5, POLICIES) + 15, 18, 85).round()
power = np.clip(rng.normal(85 + 18 * male, 24), 40, 220).round()
distance = (rng.gamma(5, 2.1 + 0.5 * male) * 1000).round(-2)
area = rng.choice(["city", "town", "rural"], POLICIES, p=[0.4, 0.35, 0.25])
exposure = np.minimum(1, rng.uniform(0.1, 1.6, POLICIES)).round(2)
# The tariff never reads gender, but engine power and distance stand in for it.
frequency = 0.11 * (power / 90) ** 0.9 * (distance / 12000) ** 0.5 * (1 + 1.2 * np.exp((18 - age) / 8))
frequency *= np.where(area == "city", 1.25, 0.9)
claims = rng.poisson(frequency * exposure)
pl.DataFrame(
    {
        "policy_id": [f"SYN{number:05}" for number in range(1, POLICIES + 1)],
        "gender": np.where(male, "M", "F"),
        "age": age.astype(int),
        "area": area,
        "power_kw": power.astype(int),
        "annual_km": distance.astype(int),
        "exposure": exposure,
        "premium": (frequency * 3200).round(2),
        "claim_cost": rng.gamma(1.5 * claims, 3200 / 1.5).round(2),
    }
).write_csv(Path(__file__).parent.parent / "sample_data" / "synthetic_motor.csv")
