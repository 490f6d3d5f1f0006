"""Adjusting scores without the attribute, and the search for an alternative.

FAIRCTL_DATA may name a folder with acs_income_train.parquet, acs_income_test.parquet and belgian_motor.parquet.
"""

import os
from pathlib import Path

import numpy as np
import tables
from harness import FOLDER, line, shell

import fairctl

DATA = Path(os.environ.get("FAIRCTL_DATA", "."))
PEER = f"python {Path(__file__).resolve().parent.parent / 'adjust_peers.py'}"
SETS = {"Adult": (tables.SAMPLES, "adult", "income"), "ACS income": (DATA, "acs_income", "high_income")}
CUTS = {"a half": 0.5, "a quarter": 0.25}


class Boosted:
    """A data set's two parts, with the scores of default boosted trees that were fitted on the first."""

    def __init__(self, name):
        import adjust_peers
        import pandas as pd

        folder, stem, label = SETS[name]
        self.frames = [pd.read_parquet(folder / f"{stem}_{part}.parquet") for part in ("train", "test")]
        self.frames = [frame.drop(columns="married", errors="ignore") for frame in self.frames]
        self.features = [column for column in self.frames[0] if column not in (label, "sex", "race")]
        self.matrices, self.categorical = adjust_peers.coded(self.frames, self.features)
        self.labels = [frame[label].isin(["high", 1]).to_numpy() for frame in self.frames]
        self.model = adjust_peers.trees(self.categorical).fit(self.matrices[0], self.labels[0])
        for frame, matrix in zip(self.frames, self.matrices, strict=True):
            frame["score"] = self.model.predict_proba(matrix)[:, 1]

    def point(self, selected, attribute):
        """The parity gap and the accuracy on the test rows, given each one's chance of being selected."""
        groups = self.frames[1][attribute].to_numpy()
        rates = [selected[groups == group].mean() for group in set(groups)]
        return np.ptp(rates), np.where(self.labels[1], selected, 1 - selected).mean()


def adjust_search():
    Boosted("Adult").frames[0].to_parquet(FOLDER / "boosted.parquet")
    options = "--sensitive sex --ignore race --features all --label income --positive high --favourable high"
    ours = shell(f"fairctl search boosted.parquet {options} --approve 0.2 --min impact_ratio=0.8 -o search.json")
    line("`search` on Adult", ours, "One fit of Fairlearn's ExponentiatedGradient", shell(f"{PEER} boosted.parquet"))


def adjust_scale():
    import polars as pl

    for rows in (100_000, 1_000_000):
        frame, rng = pl.read_parquet(tables.features(FOLDER, rows, 20)), np.random.default_rng(0)
        signal = (frame["x0"] + frame["x1"] + frame["x2"]).to_numpy() / 5
        sex = np.where(frame["x0"].to_numpy() + 3 * rng.normal(size=rows) > 0, "female", "male")
        frame.with_columns(score=1 / (1 + np.exp(-signal)), sex=sex).write_parquet(FOLDER / "wide.parquet")
        options = "--method adjust --sensitive sex --features all --label label"
        line(
            f"`mitigate --method adjust`, {rows:,} × 20", shell(f"fairctl mitigate wide.parquet {options} -o o.parquet")
        )


def _accuracy(name, attribute):
    """Each method's held-out accuracy at a held-out gap, read off the line through its fits."""
    import adjust_peers

    data = Boosted(name)
    (train, test), groups = data.frames, data.frames[0][attribute]
    start = data.point((test["score"] >= 0.5).to_numpy() * 1.0, attribute)

    def adjusted(epsilon):
        options = {"sensitive": attribute, "features": data.features, "epsilon": epsilon, "summary": False}
        rows = fairctl.mitigate(test, calibration=train, method="adjust", **options)
        return (rows.to_pandas()["fair_score"] >= 0.5).to_numpy() * 1.0

    fitting = (data.matrices[0], data.labels[0], groups, data.categorical)
    rates = (train["score"] >= 0.5).groupby(groups).mean()
    furthest = (rates - (train["score"] >= 0.5).mean()).abs().max()
    methods = {
        "fairctl": map(adjusted, (0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)),
        "OxonFair": adjust_peers.oxonfair(*fitting, data.model, start[0] * np.arange(0.05, 0.7, 0.1), data.matrices[1]),
        "ExponentiatedGradient": (
            adjust_peers.exponentiated_gradient(*fitting, furthest * cut, data.matrices[1]) for cut in (0.5, 0.2, 0.03)
        ),
    }
    if attribute == "race":
        # With four inferred groups, its search runs for many minutes.
        del methods["OxonFair"]
    curves = {
        method: np.array(sorted([start, *(data.point(own, attribute) for own in fits)]))
        for method, fits in methods.items()
    }
    for words, cut in CUTS.items():
        found = {method: np.interp(cut * start[0], *curve.T, left=np.nan) for method, curve in curves.items()}
        shown = {method: "not reached" if np.isnan(value) else f"{value:.4f}" for method, value in found.items()}
        ours = shown.pop("fairctl")
        peers = ", ".join(f"{method}: {value}" for method, value in shown.items())
        print(
            f"| {name} by {attribute}: accuracy with the parity gap cut to {words} | {ours} | {peers} | |", flush=True
        )


def adjust_adult_sex():
    _accuracy("Adult", "sex")


def adjust_adult_race():
    _accuracy("Adult", "race")


def adjust_acs_sex():
    _accuracy("ACS income", "sex")


def adjust_acs_race():
    _accuracy("ACS income", "race")


def adjust_motor():
    import adjust_peers
    import pandas as pd
    from sklearn.metrics import d2_tweedie_score

    frame = pd.read_parquet(DATA / "belgian_motor.parquet")
    features = [name for name in frame if name not in ("id", "expo", "nclaims", "amount", "sex")]
    (matrix,), categorical = adjust_peers.coded([frame], features)
    fitting, rates = np.random.default_rng(0).random(len(frame)) < 0.7, frame["nclaims"] / frame["expo"]
    model = adjust_peers.poisson_trees(categorical).fit(matrix[fitting], rates[fitting], frame["expo"][fitting])
    frame["score"] = model.predict(matrix)
    options = {"sensitive": "sex", "exposure": "expo"}
    fitted = fairctl.mitigate(frame[fitting], method="adjust", features=features, epsilon=0.4, **options).fitted
    train, test = fitted.apply(frame[fitting]), fitted.apply(frame[~fitting])
    audit = fairctl.audit(test, **options)
    w1 = audit.value("w1", "sex") / audit.value("w1", "sex", score="score")
    before, after = (
        d2_tweedie_score(rates[~fitting], test[name], sample_weight=test["expo"], power=1)
        for name in ("score", "fair_score")
    )
    total = (train["expo"] @ train["fair_score"]) / (train["expo"] @ train["score"])
    figures = f"w1 kept {w1:.1%}, deviance explained kept {after / before:.1%}, fitted total × {total:.9f}"
    print(f"| Belgian motor by sex, `--epsilon 0.4`, held out | {figures} | | |", flush=True)


def _applicants(rows, seed, link):
    """Synthetic. Two of three features go with sex as strongly as `link` says."""
    import polars as pl

    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    values = rng.normal(np.outer(male, [link, link / 2, 0]))
    score = 1 / (1 + np.exp(0.5 - values @ [0.6, 0.3, 1.3] - 0.3 * rng.normal(size=rows)))
    known = {"sex": np.where(male, "male", "female"), "score": score, "label": (rng.random(rows) < score) * 1}
    return pl.DataFrame(values, ["x", "y", "z"], orient="row").with_columns(**known)


def adjust_false_claims(runs=150):
    for name, decisions in (("decisions", {"favourable": "high", "approve": 0.4}), ("scores", {})):
        options = {"sensitive": "sex", "features": "all", "label": "label", "threads": 1, **decisions}
        claims = sum(fairctl.search(_applicants(4000, run, 0), **options).chosen is not None for run in range(runs))
        print(f"| `search` on {name}, with a group that is independent of all: claims | {claims} of {runs} | | |")


def adjust_coverage(runs=150):
    """The truth is the chosen candidate's figure on 200,000 more rows."""
    roles = {"sensitive": "sex", "label": "label", "favourable": "high", "approve": 0.4, "threads": 1}
    everyone, covered = _applicants(200_000, runs, 1), {}
    given = fairctl.audit(everyone, **roles)
    for run in range(runs):
        found = fairctl.search(_applicants(6000, run, 1), features="all", max_auc_loss=0.02, **roles)
        if found.chosen:
            truth = fairctl.audit(found.adjustment.apply(everyone), score="fair_score", **roles)
            for own in found.chosen.figures:
                if own.metric not in ("disparity", "movement"):
                    before, after = (audit.value(own.metric, own.attribute) for audit in (given, truth))
                    hits = own.low <= after <= own.high, own.difference_low <= after - before <= own.difference_high
                    covered.setdefault(own.metric, []).append(hits)
    for metric, hits in covered.items():
        value, change = np.mean(hits, axis=0)
        print(
            f"| `search`: coverage of {metric} in {len(hits)} choices | {value:.0%}, and its change {change:.0%} | | |"
        )


USUAL = [adjust_search, adjust_scale]
ON_REQUEST = [
    adjust_adult_sex,
    adjust_adult_race,
    adjust_acs_sex,
    adjust_acs_race,
    adjust_motor,
    adjust_false_claims,
    adjust_coverage,
]
