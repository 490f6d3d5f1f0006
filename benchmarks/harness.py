"""What every job uses: a scratch folder, and a line of the table."""

import os
import tempfile
from pathlib import Path

import numpy as np
import peers
import tables
from timing import Timing, process

import fairctl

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


def fit_small_files():
    path = tables.scored(FOLDER, 110_000, name="calibration")
    fairctl.mitigate(path, sensitive="sex,region", save=FOLDER / "transport.json")
    fairctl.train(path, label="label", id="id").save(FOLDER / "model.json")


def scored_adult():
    shell(
        f"fairctl train {ADULT} {ADULT_ROLES} -o adult.json && fairctl predict {ADULT} --model adult.json -o "
        "adult.parquet"
    )
