"""Prints each dependency pinned to the oldest series that pyproject.toml allows, for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    name, floor = requirement.split(">=")
    print(f"{name}=={floor}.*")
