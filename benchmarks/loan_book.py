"""A synthetic book of loans and policies, as untidy as a real one: skewed amounts, ties, blanks and uneven groups."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl
import tables


def write(folder: Path, rows: int) -> None:
    """The book in each form that can be read, a later book, a survey to join on, and a table of many numbers."""
    (folder / "parts").mkdir(parents=True)
    book = _book(rows, seed=1)
    book.write_parquet(folder / "book.parquet")
    book.write_csv(folder / "book.csv")
    (folder / "book.csv.gz").write_bytes(gzip.compress((folder / "book.csv").read_bytes(), compresslevel=1))
    (folder / "european.csv").write_text(book.write_csv(separator=";", decimal_comma=True), encoding="cp1252")
    for position, part in enumerate(book.iter_slices(rows // 8)):
        part.write_parquet(folder / "parts" / f"{position}.parquet")
    _book(rows, seed=2, older_by=4).write_parquet(folder / "later.parquet")
    religion = np.random.default_rng(3).choice(["none", "first", "second"], rows, p=[0.5, 0.42, 0.08])
    book.select("id", religion=religion).sample(fraction=1, shuffle=True, seed=3).write_parquet(
        folder / "survey.parquet"
    )
    Path(tables.features(folder, rows, 50)).rename(folder / "wide.parquet")


def _book(rows: int, seed: int, older_by: int = 0) -> pl.DataFrame:
    rng = np.random.default_rng(seed)

    def drawn(shares):
        return rng.choice(list(shares), rows, p=list(shares.values()))

    def long_tailed(levels):
        shares = 1 / np.arange(2, levels + 2)
        return rng.choice(levels, rows, p=shares / shares.sum())

    sex = drawn({"male": 0.55, "female": 0.41, "non-binary": 0.01, "unknown": 0.03})
    ethnicity = drawn({"white": 0.62, "black": 0.13, "hispanic": 0.15, "asian": 0.06, "native": 0.01, "": 0.03})
    female, minority = sex == "female", np.isin(ethnicity, ["black", "hispanic", "native"])
    age = (18 + older_by + rng.gamma(4, 6, rows)).astype(int)
    occupation = (long_tailed(40) + 5 * (female & (rng.random(rows) < 0.5))) % 40
    log_income = rng.normal(10.2 + 0.008 * age - 0.2 * female - 0.25 * minority - 0.01 * occupation, 0.6)
    debt = rng.pareto(2.5, rows) * 9000 * (rng.random(rows) < 0.7)
    risk = -1.9 - 0.9 * (log_income - 10.3) + 0.08 * np.log1p(debt) + 6 / age - 0.5 + 0.02 * occupation
    score = 1 / (1 + np.exp(-risk - rng.normal(0, 0.3, rows)))
    exposure = np.minimum(rng.uniform(0.02, 2, rows), 1).round(3)
    claims = rng.poisson(0.15 * np.exp(0.6 * (risk + 1.6)) * exposure)
    # A guess at the ethnicity, as from a surname: its odds are the true ones, times a noisy sign of the truth.
    signs = np.column_stack([ethnicity == name for name in ("white", "black", "hispanic")])
    signs = np.column_stack([signs, ~signs.any(axis=1)])
    odds = np.array([0.62, 0.13, 0.15, 0.1]) * np.exp(2 * rng.normal(2 * signs))
    chances = np.floor(odds / odds.sum(axis=1, keepdims=True) * 1e4) / 1e4
    book = pl.DataFrame(
        {
            "id": np.char.add(f"L{seed}-", rng.permutation(rows).astype(str)),
            "opened": np.datetime64("2022-01-01") + rng.integers(730, size=rows),
            "sex": sex,
            "ethnicity": ethnicity,
            **{f"p_{name}": chances[:, k] for k, name in enumerate(("white", "black", "hispanic"))},
            "age": age,
            "income": np.where(rng.random(rows) < 0.05, np.nan, np.exp(log_income).round(-2)),
            "debt": debt.round(2),
            "tenure": rng.geometric(0.2, rows),
            "occupation": np.char.add("métier ", occupation.astype(str)),
            "product": drawn({"card": 0.5, "car loan": 0.3, "mortgage": 0.17, "bridge, short": 0.03}),
            "channel": drawn({"branch": 0.3, "broker": 0.25, "online": 0.45}),
            "postcode": 10_000 + long_tailed(800),
            "branch": np.char.add("B", long_tailed(300).astype(str)),
            "half": rng.integers(2, size=rows),
            "weight": rng.lognormal(0, 0.7, rows),
            "people": rng.geometric(0.5, rows),
            "exposure": exposure,
            "default": rng.binomial(1, 1 / (1 + np.exp(-risk))),
            "claims": claims,
            "loss": rng.gamma(0.8 * claims, 2500).round(2),
            "score": score.round(3).clip(0.001, 0.999),
            "old_score": 1 / (1 + np.exp(-risk - rng.normal(0, 0.8, rows))),
            "decile": np.ceil(10 * score) / 10,
            "grade": np.array(list("ABCDE"))[np.digitize(score, [0.08, 0.15, 0.25, 0.4])],
            "premium": (300 * np.exp(0.6 * (risk + 1.6) + rng.normal(0, 0.15, rows))).round(2),
        }
    )
    return book.with_columns(pl.col("income").fill_nan(None), pl.col("ethnicity").replace("", None))
