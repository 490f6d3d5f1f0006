import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import ADULT_ROLES, ADULT_TEST, ADULT_TRAIN, GERMAN, GERMAN_ROLES
from hypothesis import HealthCheck, settings

import fairctl
from fairctl.base.runner import running

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def installed_program():
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYTHONDONTWRITEBYTECODE"] = ""


@pytest.fixture
def sh(tmp_path, monkeypatch):
    """Run a shell line in a scratch folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, stdin=b""):
        piped = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", line], input=piped, capture_output=True, timeout=300)
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
        assert code is None or done.returncode == code, done.err
        assert "Traceback" not in done.err or "--debug" in line
        return done

    return run


@pytest.fixture
def runner():
    with running(2) as runner:
        yield runner


@pytest.fixture(scope="session")
def adult_models():
    return {strength: fairctl.train(ADULT_TRAIN, strength=strength, **ADULT_ROLES) for strength in (0, 1, 3)}


@pytest.fixture(scope="session")
def adult_scored(adult_models):
    return fairctl.predict(ADULT_TEST, model=adult_models[0]).table()


@pytest.fixture(scope="session")
def german_model():
    return fairctl.train(GERMAN, **GERMAN_ROLES)


@pytest.fixture(scope="session")
def scored():
    """Synthetic scores that favour some groups."""
    rng = np.random.default_rng(7)
    sex, region = rng.choice(["F", "M"], 3000), rng.choice(["east", "north", "west"], 3000, p=[0.5, 0.3, 0.2])
    score = 1 / (1 + np.exp(-rng.normal(0.8 * (sex == "M") + 0.5 * (region == "west") - 0.5)))
    return pl.DataFrame(
        {
            "id": np.arange(3000),
            "sex": sex,
            "region": region,
            "score": score,
            "label": (rng.random(3000) < score).astype(int),
            "weight": rng.uniform(0.2, 3, 3000),
        }
    )
