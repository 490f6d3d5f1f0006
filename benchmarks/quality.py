"""What each method gains and costs on the sample data: the tables in docs/results.md."""

import warnings

import polars as pl
from equipy.fairness import MultiWasserstein
from sklearn.ensemble import HistGradientBoostingClassifier
from tables import SAMPLES

import fairctl

TRAIN, TEST = (pl.read_parquet(SAMPLES / f"adult_{part}.parquet") for part in ("train", "test"))
LABEL = {"label": "income", "positive": "high"}
ROLES = {**LABEL, "sensitive": "sex,race", "ignore": "married"}
FEATURES = TRAIN.drop("income", "sex", "race", "married").columns
COLUMNS = ("auc", "log_loss", "tpr", "roughness", "flip_rate")


def table(title, header, rows):
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n|---|{'--:|' * len(header)}")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in values)} |")


def figures(data, **options):
    audit = fairctl.audit(data, exact=True, **options)
    return [audit.value(name) for name in COLUMNS]


def individual(models):
    rows = {f"`train --strength {strength}`": figures(TEST, model=model) for strength, model in models.items()}
    tuned = fairctl.finetune(TEST.drop("income"), model=models[0], strength=3)
    table("Training", COLUMNS, rows | {"`finetune --strength 3`, from strength 0": figures(TEST, model=tuned)})
    sampled, exact = (model.apply(TEST)["score"] for model in (models[1], fairctl.train(TRAIN, exact=True, **ROLES)))
    print(f"\nMean score difference, sampled graph against --exact: {(sampled - exact).abs().mean():.4f}")


def parity(unevened):
    models = {"`train`": unevened}
    for share in (0.5, 0.28, 0.1):
        models[f"`train --epsilon sex={share}`"] = fairctl.train(TRAIN, epsilon={"sex": share}, **ROLES)
    places = (("auc", None), ("impact_ratio", "sex"), ("w1", "sex"), ("roughness", None))
    audits = {name: fairctl.audit(TEST, model=model, favourable="high") for name, model in models.items()}
    rows = {name: [audit.value(*place) for place in places] for name, audit in audits.items()}
    table("Parity in training", [name for name, _ in places], rows)


def smoothing():
    inputs = pl.concat([TRAIN, TEST]).select(FEATURES).with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
    boosted = HistGradientBoostingClassifier(random_state=0).fit(inputs[: len(TRAIN)], TRAIN["income"] == "high")
    scored = TEST.with_columns(score=boosted.predict_proba(inputs[len(TRAIN) :])[:, 1])
    smoothed = {
        k: fairctl.mitigate(scored, method="smooth", features=FEATURES, strength=k) for k in (0, 0.2, 0.5, 1, 2)
    }
    table(
        "Smoothing",
        COLUMNS,
        {f"strength {k}": figures(rows, features=FEATURES, **LABEL) for k, rows in smoothed.items()},
    )


def transport(scored):
    first, second = scored.gather_every(2), scored.gather_every(2, offset=1)

    def ours(scheme, kept):
        options = {"sensitive": "sex,married", "scheme": scheme, "epsilon": {"married": kept}}
        return fairctl.mitigate(second, calibration=first, **options).table()["fair_score"]

    def theirs(kept):
        peer = MultiWasserstein()
        peer.fit(first["score"].to_numpy(), first.select("sex", "married").to_pandas())
        return peer.transform(
            second["score"].to_numpy(), second.select("sex", "married").to_pandas(), epsilon=[0, kept]
        )

    def line(full, half):
        a, b = (fairctl.audit(second.with_columns(score=s), sensitive="sex,married", **LABEL) for s in (full, half))
        return [a.value("w1", "sex"), a.value("w1", "married"), a.value("auc"), b.value("w1", "sex")]

    rows = {scheme: line(ours(scheme, 0), ours(scheme, 0.5)) for scheme in ("nested", "marginal")}
    rows = {"before": line(second["score"], second["score"]), **rows, "EquiPy": line(theirs(0), theirs(0.5))}
    table("Transport", ("w1 sex", "w1 married", "auc", "w1 sex, with `--epsilon married=0.5`"), rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    trained = {strength: fairctl.train(TRAIN, strength=strength, **ROLES) for strength in (0, 1, 3, 10)}
    individual(trained)
    parity(trained[1])
    smoothing()
    transport(trained[0].apply(pl.concat([TRAIN, TEST])))
