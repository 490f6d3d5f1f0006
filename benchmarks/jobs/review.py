"""Controls, segments, inferred groups and subgroups."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import review_peers
from harness import ADULT, FOLDER, agree, line, shell
from timing import call

import fairctl

PEER = f"python {Path(review_peers.__file__).resolve()}"


def loans(rows=1_000_000):
    """Synthetic."""
    path = FOLDER / f"applicants-{rows}.parquet"
    if not path.exists():
        rng = np.random.default_rng(0)
        women, numbers = rng.random(rows) < 0.4, rng.normal(size=(4, rows))
        frame = pd.DataFrame(dict(zip(review_peers.CONTROLS, numbers - 0.2 * women, strict=False)))
        for name, levels in (("grade", 7), ("region", 10), ("insured", 2), ("self_employed", 2), ("branch", 100)):
            frame[name] = np.array([f"{name} {k}" for k in range(levels)])[rng.integers(levels, size=rows)]
        frame["race"] = np.random.default_rng(1).choice(list("abcde"), rows, p=[0.6, 0.15, 0.12, 0.08, 0.05])
        merit = 1 + frame.income - frame.debt_ratio / 2 - 0.3 * women
        frame.assign(
            sex=np.where(women, "female", "male"),
            score=1 / (1 + np.exp(-merit)),
            approved=(merit + rng.logistic(size=rows) > 0) * 1,
            price=np.exp(6 - 0.1 * merit + rng.normal(0, 0.2, rows)),
        ).to_parquet(path)
    return path


def controls():
    path, options = loans(), f"--sensitive sex --reference male --control {','.join(review_peers.CONTROLS)}"
    for score, metric, peer_job in (
        ("approved", "adjusted_odds_ratio", "logit"),
        ("price", "adjusted_percent_gap", "least_squares"),
    ):
        ours = shell(f"fairctl audit {path} --score {score} {options} -o audit.json")
        peer = shell(f"{PEER} {peer_job} {path}")
        agree(fairctl.Audit.load(FOLDER / "audit.json").value(metric, "sex", "female"), json.loads(peer.answer), 1e-6)
        line(f"`audit --control`, 1,000,000 rows, 8 controls: `{metric}`", ours, "statsmodels", peer)


def segments():
    for sensitive, groups in (("sex", 2), ("sex,race", 17)):
        command = f"fairctl audit {loans()} --sensitive {sensitive} --label approved -o audit.json"
        job = f"`audit --by`, 1,000,000 rows, 100 segments of {groups} groups"
        line(job, shell(f"{command} --by branch"), "no `--by`", shell(command))


def subgroups():
    model = fairctl.train(ADULT, label="income", positive="high", sensitive="sex,race", ignore="married")
    frame = fairctl.predict(ADULT, model=model).to_pandas()
    ours = call(lambda: fairctl.explain(frame, model=model))
    peer = call(lambda: review_peers.bias_scan(frame, [*model.columns, "sex", "race"], (frame.income == "high") * 1), 1)
    line("`explain` on Adult, in process: drivers, and both kinds of subgroup", ours, "AIF360's bias scan", peer)


def planted_subgroups(runs=200, rows=50_000):
    """How often a subgroup of 3% is found, and how often one is reported where there is none. Synthetic."""
    for drop in (0.2, 0.0):
        found = 0
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            frame = pd.DataFrame(rng.normal(size=(rows, 10)), columns=[f"x{k}" for k in range(10)])
            women, planted = rng.random(rows) < 0.5, (frame.x0 > 0.942) & (frame.x1 < -0.942)
            chances = 0.55 + 0.1 * np.tanh(frame.x2) - women * (0.05 + drop * planted)
            frame = frame.assign(sex=women, score=(rng.random(rows) < chances) * 1)
            rules = [one.rule for one in fairctl.explain(frame, sensitive="sex", features="all", seed=seed).subgroups]
            found += any(not drop or ("x0" in rule and "x1" in rule) for rule in rules)
        print(
            f"| A subgroup {100 * drop:.0f} points lower | reported in {found / runs:.1%} of {runs} runs | | |",
            flush=True,
        )


def hidden_race(runs=200):
    """ACS income with race behind simulated surnames.

    FAIRCTL_DATA names a folder with acs_income_test.parquet (race, high_income), and surname_shares.parquet, from the
    Census Bureau's 2010 table (white, black, api).
    """
    folder, groups = Path(os.environ["FAIRCTL_DATA"]), ["White", "Black", "Asian", "Other"]
    people = pd.read_parquet(folder / "acs_income_test.parquet", columns=["race", "high_income"])
    shares = pd.read_parquet(folder / "surname_shares.parquet")[["white", "black", "api"]].to_numpy()
    names_given_race = np.column_stack([shares, (1 - shares.sum(axis=1)).clip(0)])
    names_given_race /= names_given_race.sum(axis=0)
    chances = names_given_race * people.race.value_counts(normalize=True)[groups].to_numpy()
    chances /= chances.sum(axis=1, keepdims=True)
    rates = people.groupby("race").high_income.mean()
    truth, found = rates["Black"] / rates["White"], []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        sample = people.iloc[rng.integers(len(people), size=len(people))]
        names = np.empty(len(sample), dtype=int)
        for place, group in enumerate(groups):
            own = (sample.race == group).to_numpy()
            names[own] = rng.choice(len(chances), own.sum(), p=names_given_race[:, place])
        frame = pd.DataFrame(chances[names], columns=groups).assign(score=sample.high_income.to_numpy())
        audit = fairctl.audit(
            frame, membership={"race": groups}, reference="White", favourable="high", min={"impact_ratio": 0.75}
        )
        ratio, usual = (audit.get(metric, "race", "Black") for metric in ("impact_ratio", "impact_ratio_weighted"))
        found.append((ratio.value, usual.value, ratio.low <= truth <= ratio.high, audit.passed or ratio.value >= 0.75))
    regression, weighted, covered, passed = np.mean(found, axis=0)
    print(
        f"| Race behind surnames, true ratio {truth:.3f} | regression {regression:.3f}, weighted {weighted:.3f} | "
        f"covered in {covered:.1%}, 0.75 met in {passed:.1%} of {runs} runs | |"
    )


USUAL = [controls, segments, subgroups]
ON_REQUEST = [planted_subgroups, hidden_race]
