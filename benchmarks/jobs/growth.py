"""How time grows with rows, for every command and option, from the shell and from Python. The table is synthetic.

GROWTH_ROWS gives the two sizes, GROWTH_CASES a pattern that the cases' names must match, and GROWTH_CLOCK=cpu counts
processor time, for a busy machine.
"""

import math
import os
import pkgutil
import re
import shlex
import tempfile
from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import loan_book
import polars as pl
from growth_cases import MODES, SAME_WORK, SAVED
from harness import FOLDER
from timing import call, process

import fairctl
from fairctl.auditing.settings import AuditSettings
from fairctl.base.document import load_one_of
from fairctl.cli.app import COMMANDS, command_named
from fairctl.comparing.settings import CompareSettings
from fairctl.explaining.settings import ExplainSettings
from fairctl.models.settings import FinetuneSettings, PredictSettings, TrainSettings
from fairctl.repairs.settings import MitigateSettings
from fairctl.reporting.settings import ReportSettings
from fairctl.results.findings import format_of
from fairctl.searching.settings import SearchSettings
from fairctl.sql.settings import QuerySettings

SMALL, LARGE = map(int, os.environ.get("GROWTH_ROWS", "20000,200000").split(","))
CLOCK = "cpu_seconds" if os.environ.get("GROWTH_CLOCK") == "cpu" else "seconds"
MOST_GROWTH = 1.2 * LARGE / SMALL
SETTINGS = {
    "train": TrainSettings,
    "finetune": FinetuneSettings,
    "predict": PredictSettings,
    "mitigate": MitigateSettings,
    "audit": AuditSettings,
    "explain": ExplainSettings,
    "search": SearchSettings,
    "report": ReportSettings,
    "compare": CompareSettings,
    "sql": QuerySettings,
}


@dataclass(frozen=True)
class Case:
    command: str
    table: str
    options: dict[str, list[str]]
    """Each flag with its values. A switch has none."""

    @classmethod
    def of(cls, line, variation=""):
        command, *words = line.split()
        (table, options), (other_table, more) = _parsed(words), _parsed(variation.split())
        return cls(command, other_table or table, options | more)

    def words(self):
        words = [self.command, self.table]
        for flag, values in self.options.items():
            words += [word for value in values for word in (flag, value)] or [flag]
        return words


def _parsed(words):
    table, options, values = None, {}, None
    for word in words:
        if word.startswith("-") and word != "-":
            values = options.setdefault("--output" if word == "-o" else word, [])
        elif values is None:
            table = word
        else:
            values.append(word)
    return table, options


def from_shell(case, folder):
    # Exit code 1 is a limit that was not met.
    return process(f"fairctl {shlex.join(case.words())} > stdout || [ $? = 1 ]", folder, repeats=1)


def from_python(case, folder):
    """The same options as keywords. A Parquet table is passed as a polars frame, and its reading is not timed."""
    declared = {option.flag: option for option in SETTINGS[case.command].options().values()}
    keywords, rest = {}, {}
    for flag, values in case.options.items():
        if flag in declared:
            keywords[declared[flag].name] = declared[flag].from_words(values) if values else True
        else:
            rest[flag[2:].replace("-", "_")] = values[0] if values else True
    if keywords.get("output") == "-":
        del keywords["output"]
    with chdir(folder):
        if case.command == "sql":
            kinds = fairctl.Model, fairctl.Transport, fairctl.Thresholds, fairctl.Adjustment
            return call(lambda: load_one_of(case.table, kinds).to_sql(**keywords), repeats=1)
        reading = {name: rest.pop(name) for name in ("delimiter", "encoding", "decimal") if name in rest}
        data = pl.read_parquet(case.table) if case.table.endswith(".parquet") else fairctl.Source(case.table, **reading)
        return call(lambda: _deliver(getattr(fairctl, case.command)(data, **keywords), **rest), repeats=1)


def _deliver(result, output=None, format=None, **layout):
    """What the program does with the options that the function does not take."""
    if hasattr(result, "render"):
        result.render(format or format_of(output or "-"), **layout)
    elif output is not None:
        result.save(output, **layout)


def _folder_for(case, rows, scratch):
    """The tables of this size, and the saved files that the case reads."""
    folder = scratch / str(rows)
    if not folder.exists():
        loan_book.write(folder, rows)
    for name in SAVED.keys() & case.words():
        if not (folder / name).exists():
            from_shell(Case.of(SAVED[name]), folder)
    return folder


def _at_both_sizes(interface, case, folders, most_growth):
    """The seconds at each size, and the peak memory at the larger. A steep growth is measured twice."""
    runs = [[interface(case, folder) for folder in folders]]
    if getattr(runs[0][1], CLOCK) > most_growth * getattr(runs[0][0], CLOCK):
        runs.append([interface(case, folder) for folder in folders])
    small, large = (min(getattr(timing, CLOCK) for timing in size) for size in zip(*runs, strict=True))
    return small, large, runs[0][1].megabytes


def _require_every_option():
    cases = [Case.of(mode.command, variation) for mode in MODES for variation in ("", *mode.variations)]
    flags = {option.opts[-1] for name in COMMANDS for option in command_named(name).params}
    missing = {flag for flag in flags if flag.startswith("--")} - set(SAME_WORK.split())
    missing = missing.union(COMMANDS).difference(*(case.words() for case in cases))
    assert not missing, f"growth_cases.py has no case for {sorted(missing)}"


def _figures(case, folders, most_growth):
    """A row's cells. A case that is refused says so, and does not end a long run."""
    try:
        shell, python = (_at_both_sizes(way, case, folders, most_growth) for way in (from_shell, from_python))
    except (RuntimeError, fairctl.InputError) as error:
        return [f"**failed**: {str(error).splitlines()[-1]}"]
    cells = []
    for small, large, _ in (shell, python):
        mark = "**" if large > most_growth * small else ""
        cells += [f"{small:.3f}", f"{large:.3f}", f"{mark}{large / small:.1f}{mark}"]
    return [*cells, f"{shell[-1]:,.0f}"]


def _import_everything():
    """So that no call from Python pays for an import, which would hide its growth."""
    own = [module.name for module in pkgutil.walk_packages(fairctl.__path__, "fairctl.") if "__" not in module.name]
    for name in [*own, "scipy.stats", "matplotlib.backends.backend_svg", "matplotlib.backends.backend_agg"]:
        import_module(name)


def growth():
    _require_every_option()
    _import_everything()
    wanted = re.compile(os.environ.get("GROWTH_CASES", ""))
    print(f"\nSeconds at {SMALL:,} and at {LARGE:,} rows. Growth over {MOST_GROWTH:g} is in bold.\n")
    print("| Case | Shell | | Growth | Python | | Growth | Peak MB |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        for mode in MODES:
            sizes = (SMALL // 10, LARGE // 10) if mode.every_pair else (SMALL, LARGE)
            for variation in ("", *mode.variations):
                name, case = f"{mode.name} {variation}".strip(), Case.of(mode.command, variation)
                if wanted.search(name):
                    folders = [_folder_for(case, rows, Path(scratch)) for rows in sizes]
                    cells = _figures(case, folders, math.inf if mode.every_pair else MOST_GROWTH)
                    remark = ", a tenth of the rows" if mode.every_pair else ""
                    print(f"| `{name}`{remark} | {' | '.join(cells)} |", flush=True)


USUAL = []
ON_REQUEST = [growth]
