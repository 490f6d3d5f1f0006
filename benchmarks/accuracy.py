"""Held-out accuracy of `train` beside scikit-learn's boosted trees, at their default settings.

Adult and German Credit are in sample_data. For the rest, name a folder in FAIRCTL_DATA that holds
acs_income_train.parquet, acs_income_test.parquet, bank_marketing.csv.gz and belgian_motor.parquet.
"""

import os
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import mean_poisson_deviance, roc_auc_score
from tables import SAMPLES

import fairctl

OURS = ({"strength": 0}, {}, {"strength": 0, "shape": "linear"})
TREE_LEVELS = 250


def for_trees(frame):
    """They take 255 levels at most, so the rarest are pooled."""

    def pooled(name):
        common = frame[name].value_counts().sort("count", name, descending=True)[name].head(TREE_LEVELS)
        return pl.when(pl.col(name).is_in(common.implode())).then(name).otherwise(pl.lit("(other)")).alias(name)

    text = frame.select(pl.col(pl.String)).columns
    return frame.with_columns(map(pooled, text)).to_pandas().astype(dict.fromkeys(text, "category"))


def folds(frame, count):
    assigned = np.random.default_rng(0).permutation(len(frame)) % count
    return [assigned == fold for fold in range(count)]


def as_published(folder, name):
    train, test = (pl.read_parquet(folder / f"{name}_{part}.parquet") for part in ("train", "test"))
    return pl.concat([train, test]), [np.arange(len(train) + len(test)) >= len(train)]


def show(name, by_split, digits):
    print(f"| {name} | {' | '.join(f'{value:.{digits}f}' for value in np.mean(by_split, axis=0))} |", flush=True)


def classes(name, features, labels, splits):
    frame, inputs, areas = features.with_columns(y=labels), for_trees(features), []
    for held in splits:
        scores = [
            fairctl.train(frame.filter(~held), label="y", **own).apply(frame.filter(held))["score"] for own in OURS
        ]
        trees = HistGradientBoostingClassifier(random_state=0).fit(inputs[~held], labels.filter(~held))
        areas.append(
            [roc_auc_score(labels.filter(held), own) for own in (*scores, trees.predict_proba(inputs[held])[:, 1])]
        )
    show(f"{name}, AUC", areas, 4)


def claims(frame):
    inputs, years, deviances = for_trees(frame.drop("nclaims", "expo")), frame["expo"].to_numpy(), []
    rates, roles = frame["nclaims"].to_numpy() / years, {"label": "nclaims", "family": "poisson", "exposure": "expo"}
    for held in folds(frame, 4):
        scores = [fairctl.train(frame.filter(~held), **roles, **own).apply(frame.filter(held))["score"] for own in OURS]
        trees = HistGradientBoostingRegressor(loss="poisson", random_state=0).fit(
            inputs[~held], rates[~held], years[~held]
        )
        scores.append(trees.predict(inputs[held]))
        deviances.append([mean_poisson_deviance(rates[held], own, sample_weight=years[held]) for own in scores])
    show("Belgian motor, Poisson deviance", deviances, 5)


if __name__ == "__main__":
    print(
        "| Held out | `--strength 0` | Default | `--shape linear --strength 0` | Boosted trees |\n|---|--:|--:|--:|--:|"
    )
    adult, splits = as_published(SAMPLES, "adult")
    classes("Adult", adult.drop("income", "sex", "race", "married"), adult["income"] == "high", splits)
    german = pl.read_csv(SAMPLES / "german_credit.csv")
    classes("German Credit", german.drop("credit", "sex", "age_group"), german["credit"] == "good", folds(german, 5))
    if folder := os.environ.get("FAIRCTL_DATA"):
        acs, splits = as_published(Path(folder), "acs_income")
        classes("ACS income", acs.drop("high_income", "sex", "race"), acs["high_income"].cast(pl.Boolean), splits)
        bank = pl.read_csv(Path(folder, "bank_marketing.csv.gz"), separator=";", infer_schema_length=None)
        classes("Bank Marketing", bank.drop("y", "duration"), bank["y"] == "yes", folds(bank, 4))
        claims(pl.read_parquet(Path(folder, "belgian_motor.parquet")).drop("id", "amount", "sex"))
