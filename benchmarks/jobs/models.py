"""Training."""

from pathlib import Path

import model_peers
import peers
import tables
from harness import ADULT, ADULT_ROLES, FOLDER, agree, line, shell
from timing import call

import fairctl

PEER = f"python {Path(model_peers.__file__).resolve()}"
ADULT_COLUMNS = "income high sex race married"


def _beside_lightgbm(name, path, roles="--label label", peer_roles="label 1"):
    ours, peer = shell(f"fairctl train {path} {roles} -o trained.json"), shell(f"{PEER} lightgbm {path} {peer_roles}")
    line(f"`train`, {name}", ours, "pandas and LightGBM", peer)


def train():
    _beside_lightgbm("Adult", ADULT, ADULT_ROLES, ADULT_COLUMNS)
    for rows, columns in ((100_000, 50), (1_000_000, 50)):
        _beside_lightgbm(f"{rows:,} × {columns}", tables.features(FOLDER, rows, columns))


def train_options():
    command = f"fairctl train {ADULT} {ADULT_ROLES} -o trained.json"
    default = shell(command)
    for options in ("--strength 0", "--shape linear", "--interactions 10", "--epsilon sex=0.3", "--max-auc-loss 0.01"):
        line(f"`train {options}`, Adult", shell(f"{command} {options}"), "the default", default)


def paper():
    path = str(tables.SAMPLES / "german_credit_encoded.csv")
    ours = call(lambda: fairctl.train(path, label="bad", ignore="fold", paper=True), 15)
    peer = call(lambda: peers.dense_paper(*peers.paper_arrays(path)), 15)
    agree(ours.answer.coefficients, peer.answer, 1e-4)
    line("`train --paper`, German Credit, in process", ours, "dense numpy", peer)


def train_wide():
    _beside_lightgbm("20,000 × 500", tables.features(FOLDER, 20_000, 500))


def train_beside_ebm():
    ours, peer = shell(f"fairctl train {ADULT} {ADULT_ROLES}"), shell(f"{PEER} ebm {ADULT} {ADULT_COLUMNS}")
    line("`train`, Adult", ours, "interpret's additive EBM", peer)


def train_ten_million():
    path = tables.features(FOLDER, 10_000_000, 60)
    line("`train`, 10,000,000 × 60", shell(f"fairctl train {path} --label label -o trained.json"))


USUAL = [train, train_options, paper]
ON_REQUEST = [train_wide, train_beside_ebm, train_ten_million]
