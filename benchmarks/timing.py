"""Time and peak memory of whole processes, and time of calls within this one."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# A small process starts each job, because a child inherits its parent's peak memory.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(["bash", "-o", "pipefail", "-c", sys.argv[1]])
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss, file=open(sys.argv[2], "w"))
sys.exit(code)
"""
PATIENCE = 8.0
"""Seconds after which a job is not repeated."""


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float | None
    answer: object


def process(command: str, folder: Path, repeats: int = 5) -> Timing:
    """The best of several runs of a shell command. The answer is its stdout."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}

    def once() -> Timing:
        with tempfile.NamedTemporaryFile("r") as report:
            launch = [sys.executable, "-S", "-c", _LAUNCHER, command, report.name]
            done = subprocess.run(launch, cwd=folder, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"{command}\n{done.stderr}")
            seconds, cpu_seconds, peak = map(float, report.read().split())
        return Timing(seconds, cpu_seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), done.stdout)

    return _best(once, repeats)


def call(function, repeats: int = 7) -> Timing:
    def once() -> Timing:
        start, cpu_start = time.perf_counter(), time.process_time()
        answer = function()
        return Timing(time.perf_counter() - start, time.process_time() - cpu_start, None, answer)

    return _best(once, repeats)


def _best(once, repeats: int) -> Timing:
    runs = [once()]
    while len(runs) < repeats and sum(run.seconds for run in runs) < PATIENCE:
        runs.append(once())
    return min(runs, key=lambda run: run.seconds)
