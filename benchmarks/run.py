"""fairctl beside its peers, in one run. `python benchmarks/run.py [JOB...]` prints Markdown tables.

With no JOB, all run but `huge`, which writes 100 million rows (5 GB of scratch space).
"""

import json
import os
import platform
import sys
import tempfile
from pathlib import Path

import numpy as np
import peers
import polars as pl
import tables
from sklearn.metrics import pairwise_distances_chunked
from timing import Timing, call, process

import fairctl
from fairctl.base.runner import running
from fairctl.models import paper as algorithms
from fairctl.similarity.kernel import Kernel
from fairctl.similarity.tiles import Tiles

FOLDER = Path(os.environ.get("FAIRCTL_SCRATCH") or Path(tempfile.gettempdir(), "fairctl-benchmarks"))
PEER = f"python {Path(peers.__file__).resolve()}"
ADULT = tables.SAMPLES / "adult_train.parquet"
ADULT_ROLES = "--label income --positive high --sensitive sex,race --ignore married"
GROUPS = "--sensitive sex,region"


def shell(command):
    return process(command, FOLDER)


def line(job, ours: Timing, peer_name="", peer: Timing | None = None):
    def cell(timing):
        return f"{timing.seconds:.3g} s" + (f", {timing.megabytes:,.0f} MB" if timing.megabytes else "")

    beside = f"{peer_name}: {cell(peer)} | {peer.seconds / ours.seconds:.3g}" if peer else " | "
    print(f"| {job} | {cell(ours)} | {beside} |", flush=True)


def agree(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance, err_msg="fairctl and its peer disagree")


def kernel():
    rng = np.random.default_rng(0)
    matrix, values = rng.random((16_384, 100)), rng.random(16_384)

    def tiled():
        with running() as runner:
            return Tiles(len(matrix), Kernel(matrix, 5.0).similarities, runner, kept_bytes=0)(values)

    def chunked():
        def sums(distances, start):
            np.fill_diagonal(distances[:, start:], np.inf)
            return np.exp(-5 * distances) @ values

        return np.concatenate(list(pairwise_distances_chunked(matrix, reduce_func=sums)))

    ours, peer = call(tiled), call(chunked)
    agree(ours.answer / peer.answer, 1, 1e-4)
    line("Pair kernel, 16,384 × 100, in process", ours, "scikit-learn", peer)


def train():
    jobs = [("Adult", ADULT, ADULT_ROLES, "income high sex race married")]
    for rows, columns in ((100_000, 50), (1_000_000, 50), (20_000, 500)):
        jobs.append((f"{rows:,} × {columns}", tables.features(FOLDER, rows, columns), "--label label", "label 1"))
    for name, path, roles, peer_roles in jobs:
        ours, peer = shell(f"fairctl train {path} {roles}"), shell(f"{PEER} logistic {path} {peer_roles}")
        agree(json.loads(ours.answer)["training"]["before"]["auc"], json.loads(peer.answer), 2e-3)
        line(f"`train`, {name}", ours, "plain scikit-learn", peer)
    ours = call(lambda: fairctl.train(ADULT, label="income", positive="high", sensitive="sex,race", ignore="married"))
    peer = call(lambda: peers.logistic(str(ADULT), "income", "high", "sex", "race", "married"))
    line("`train`, Adult, in process", ours, "plain scikit-learn", peer)


def paper():
    path = str(tables.SAMPLES / "german_credit_encoded.csv")
    ours = call(lambda: fairctl.train(path, label="bad", ignore="fold", paper=True), 15)
    peer = call(lambda: peers.dense_paper(*peers.paper_arrays(path)), 15)
    agree(ours.answer.coefficients, peer.answer, 1e-4)
    line("`train --paper`, German Credit, in process", ours, "dense numpy", peer)
    features, labels = peers.paper_arrays(path)

    def descend():
        with running() as runner:
            graph = algorithms.neighbourhood(features, None, runner)
            return algorithms.train(features, labels, np.ones(len(labels)), graph, algorithms.ALPHA, runner)

    peer = call(lambda: peers.dense_paper(features, labels), 15)
    line("The same, Algorithm 1 alone, from arrays", call(descend, 15), "dense numpy", peer)


def mitigate():
    for rows in (2_000, 110_000):
        calibration, path = tables.scored(FOLDER, rows, name="calibration"), tables.scored(FOLDER, rows)
        ours = shell(f"fairctl mitigate {path} --calibration {calibration} {GROUPS} -o ours.parquet")
        peer = shell(f"{PEER} equipy {calibration} {path} peer.parquet")
        agree(pl.read_parquet(FOLDER / "ours.parquet")["fair_score"][:20], json.loads(peer.answer), 5 / rows**0.5)
        line(f"`mitigate`, fit on {rows:,} and apply to {rows:,}", ours, "EquiPy", peer)
    inside = call(lambda: fairctl.mitigate(path, calibration=calibration, sensitive="sex,region"))
    line("The same, in process (the peer as above)", inside, "EquiPy", peer)


def _fit_small_files():
    path = tables.scored(FOLDER, 110_000, name="calibration")
    fairctl.mitigate(path, sensitive="sex,region", save=FOLDER / "transport.json")
    fairctl.train(path, label="label", id="id").save(FOLDER / "model.json")


def stream(rows=10_000_000):
    _fit_small_files()
    path = tables.scored(FOLDER, rows)
    peer = shell(f"{PEER} polars_copy {path} out.parquet")
    for name, options in (("mitigate --transport", "transport.json"), ("predict", "--model model.json --as p")):
        line(f"`{name}`, {rows:,} rows", shell(f"fairctl {name} {options} {path} -o out.parquet"), "polars copy", peer)


def audit():
    for rows, resamples in ((100_000, 100), (1_000_000, 0)):
        path = tables.scored(FOLDER, rows)
        ours = shell(f"fairctl audit {path} {GROUPS} --label label -o audit.json")
        peer = shell(f"{PEER} metric_frame {path} {resamples}")
        agree(
            fairctl.Audit.load(FOLDER / "audit.json").value("parity_gap", "sex*region"), json.loads(peer.answer), 1e-9
        )
        line(f"`audit`, {rows:,} rows", ours, f"Fairlearn, {resamples} resamples", peer)
    inside = call(lambda: fairctl.audit(path, sensitive="sex,region", label="label"))
    line("The same, in process (the peer as above)", inside, "Fairlearn", peer)


def thresholds():
    path = tables.scored(FOLDER, 1_000_000)
    options = "--method thresholds --constraint equalized-odds --tolerance 0.001 --sensitive sex --label label --id id"
    ours = shell(f"fairctl mitigate {path} {options} -o ours.parquet")
    peer = shell(f"{PEER} threshold_optimizer {path} peer.parquet")
    result = pl.read_parquet(FOLDER / "ours.parquet")
    agree((result["fair_decision"] == result["label"]).mean(), json.loads(peer.answer), 0.002)
    line("`mitigate --method thresholds`, 1,000,000 rows", ours, "Fairlearn", peer)


def _scored_adult():
    shell(
        f"fairctl train {ADULT} {ADULT_ROLES} -o adult.json && fairctl predict {ADULT} --model adult.json -o "
        "adult.parquet"
    )


def consistency():
    _scored_adult()
    peer = shell(f"{PEER} consistency adult.parquet income sex race married")
    for flag in ("", " --exact"):
        ours = shell(f"fairctl audit adult.parquet --model adult.json{flag} -o audit.json")
        # AIF360 counts a row among its own five neighbours, so it runs a little higher.
        agree(fairctl.Audit.load(FOLDER / "audit.json").value("consistency"), json.loads(peer.answer), 0.02)
        line(f"`audit --model{flag}`, Adult", ours, "AIF360's consistency alone", peer)


def startup():
    line("`--help`", shell("fairctl --help"), "a trivial typer command", shell(f"{PEER} typer_help"))
    ours = shell(f"fairctl audit {tables.scored(FOLDER, 1000, suffix='csv')} {GROUPS} --label label")
    line("`audit`, 1,000 rows", ours, "importing typer, numpy and polars", shell(f"{PEER} imports"))


def others():
    """Jobs with no peer, at two sizes where growth matters."""
    _scored_adult()
    line("`finetune`, Adult", shell(f"fairctl finetune {ADULT} --model adult.json"))
    line("`compare`, Adult, 5 folds", shell(f"fairctl compare {ADULT} {ADULT_ROLES}"))
    line("`report --model`, Adult", shell("fairctl report adult.parquet --model adult.json -o out.html"))
    for rows in (100_000, 1_000_000):
        path, text = tables.scored(FOLDER, rows), tables.scored(FOLDER, rows, suffix="csv")
        wide = tables.features(FOLDER, rows, 50)
        features = f"{wide} --score x0 --features all --label label"
        for name, command in {
            "`mitigate` piped to `audit`, CSV": f"mitigate {text} {GROUPS} | fairctl audit {GROUPS} --label label",
            "`report`": f"report {path} {GROUPS} --label label -o out.html",
            "`mitigate --method smooth`, 49 features": f"mitigate {features} --method smooth -o out.parquet",
            "`audit --features`, 49 features": f"audit {features} --threshold 0",
        }.items():
            line(f"{name}, {rows:,} rows", shell(f"fairctl {command}"))


def cells():
    for rows in (1_000_000, 10_000_000):
        for name, shape in (("10 cells", {}), ("1,000 cells", {"regions": 500}), ("decile scores", {"decimals": 1})):
            path = tables.scored(FOLDER, rows, **shape)
            line(
                f"`mitigate` with fit, {rows:,} rows, {name}", shell(f"fairctl mitigate {path} {GROUPS} -o out.parquet")
            )
            line(f"`audit`, {rows:,} rows, {name}", shell(f"fairctl audit {path} {GROUPS} --label label"))
    saved = shell(f"fairctl mitigate {tables.scored(FOLDER, rows)} {GROUPS} --save big.json -o out.parquet")
    line(
        f"`mitigate --save`, {rows:,} rows, 10 cells: a {(FOLDER / 'big.json').stat().st_size / 1e6:.2f} MB file", saved
    )


def huge(rows=100_000_000):
    stream(rows)
    path = tables.scored(FOLDER, rows)
    line(f"`mitigate` with fit, {rows:,} rows", shell(f"fairctl mitigate {path} {GROUPS} -o out.parquet"))
    line(f"`audit`, {rows:,} rows", shell(f"fairctl audit {path} {GROUPS} --label label"))


USUAL = (kernel, train, paper, mitigate, stream, audit, thresholds, consistency, startup, others, cells)

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    by_name = {job.__name__: job for job in (*USUAL, huge)}
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}\n")
    print("| Job | fairctl | Peer | Peer's time over ours |\n|---|---|---|--:|")
    for chosen in [by_name[name] for name in sys.argv[1:]] or USUAL:
        chosen()
