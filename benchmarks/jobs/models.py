"""Training."""

import json

import numpy as np
import peers
import tables
from harness import ADULT, ADULT_ROLES, FOLDER, PEER, agree, line, shell
from timing import call

import fairctl
from fairctl.base.runner import running
from fairctl.models import paper as algorithms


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


USUAL = [train, paper]
