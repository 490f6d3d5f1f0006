"""Jobs that compare similar rows."""

import json

import numpy as np
from harness import FOLDER, PEER, agree, line, scored_adult, shell
from sklearn.metrics import pairwise_distances_chunked
from timing import call

import fairctl
from fairctl.base.runner import running
from fairctl.similarity.kernel import Kernel
from fairctl.similarity.tiles import Tiles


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


def consistency():
    scored_adult()
    peer = shell(f"{PEER} consistency adult.parquet income sex race married")
    for flag in ("", " --exact"):
        ours = shell(f"fairctl audit adult.parquet --model adult.json{flag} -o audit.json")
        # AIF360 counts a row among its own five neighbours, so it runs a little higher.
        agree(fairctl.Audit.load(FOLDER / "audit.json").value("consistency"), json.loads(peer.answer), 0.02)
        line(f"`audit --model{flag}`, Adult", ours, "AIF360's consistency alone", peer)


USUAL = [kernel, consistency]
