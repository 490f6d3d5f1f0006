"""fairctl beside its peers, in one run. `python benchmarks/run.py [JOB...]` prints a Markdown table.

Each file in jobs/ lists its `USUAL` jobs, which run if none is named. Those `ON_REQUEST` take long, or gigabytes of
scratch space.
"""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from harness import FOLDER

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    files = [import_module(f"jobs.{path.stem}") for path in sorted(Path(__file__).parent.glob("jobs/*.py"))]
    usual = [job for file in files for job in file.USUAL]
    by_name = {job.__name__: job for file in files for job in (*file.USUAL, *getattr(file, "ON_REQUEST", ()))}
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}\n")
    print("| Job | fairctl | Peer | Peer's time over ours |\n|---|---|---|--:|")
    for chosen in [by_name[name] for name in sys.argv[1:]] or usual:
        chosen()
