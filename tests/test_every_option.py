"""An option is used or refused, never dropped.

Each command runs in each of its modes, and then again with each option added in turn. The option must change what
comes out, or be refused with exit code 2. The data are synthetic.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import fairctl
from fairctl.cli.app import COMMANDS, command_named, program

FEATURES = "--features x,code,town"
MODES = {
    "train": f"train rows.csv --label y {FEATURES} -o out.json",
    "train, by group": "train rows.csv --label y --sensitive sex --ignore score,premium,claims,p,q,n -o out.json",
    "train, counts": f"train rows.csv --label claims --family poisson {FEATURES} -o out.json",
    "train, the paper": f"train rows.csv --label y --paper --strength 0.001 {FEATURES} -o out.json",
    "finetune": "finetune rows.csv --model model.json -o out.json",
    "predict": "predict rows.csv --model model.json --as new -o out.csv",
    "transport": "mitigate rows.csv --sensitive sex,code -o out.csv",
    "thresholds": "mitigate rows.csv --method thresholds --constraint parity --label y --sensitive sex --save t.json"
    " -o out.csv",
    "smooth": f"mitigate rows.csv --method smooth {FEATURES} -o out.csv",
    "adjust": f"mitigate rows.csv --method adjust --sensitive sex {FEATURES} -o out.csv",
    "a saved map": "mitigate rows.csv --transport map.json -o out.csv",
    "a saved adjustment": "mitigate rows.csv --transport adjustment.json -o out.csv",
    "audit": "audit rows.csv --sensitive sex --detail -o out.txt",
    "audit, amounts": "audit rows.csv --score premium --label claims --sensitive sex -o out.json",
    "audit, a model": "audit rows.csv --model model.json --score score --detail -o out.md",
    "explain": f"explain rows.csv --sensitive sex {FEATURES} -o out.txt",
    "search": f"search rows.csv --sensitive sex --label y --favourable high {FEATURES} -o out.json",
    "report": "report rows.csv --sensitive sex -o out.html",
    "report, a saved audit": "report audit.json -o out.html",
    "compare": f"compare rows.csv --label y --folds 2 {FEATURES} -o out.json",
    "sql, a map": "sql map.json -o out.sql",
    "sql, a model": "sql model.json -o out.sql",
}
VALUES = {
    "--against": "audit.json",
    "--approve": "0.3",
    "--as": "renamed",
    "--baseline": "p",
    "--bounds": "none",
    "--by": "town",
    "--calibration": "other.csv",
    "--categorical": "code",
    "--constraint": "equal-opportunity",
    "--control": "x",
    "--count": "n",
    "--delimiter": ";",
    "--delta": "2",
    "--dialect": "mysql",
    "--encoding": "utf-16",
    "--epsilon": "0.3",
    "--expect-rows": "5000",
    "--exposure": "w",
    "--family": "gaussian",
    "--favourable": "low",
    "--features": "x,town",
    "--figure-format": "png",
    "--figures": "figures",
    "--fold-column": "code",
    "--folds": "3",
    "--format": "tsv",
    "--holdout": "other.csv",
    "--id": "absent",
    "--ignore": "x",
    "--interactions": "1",
    "--join": "other.csv",
    "--knots": "knots.csv",
    "--label": "y",
    "--max": "w1=0.001",
    "--max-auc-loss": "0.2",
    "--max-change": "0.01",
    "--max-gini-loss": "0.3",
    "--membership": "race=p,q",
    "--method": "ifda",
    "--min": "auc=0.99",
    "--min-cell": "400",
    "--min-rows": "10",
    "--min-share": "0.1",
    "--min-similarity": "0.2",
    "--model": "model.json",
    "--policy": "policy.toml",
    "--positive": "0",
    "--power": "1.2",
    "--reference": "sex=F",
    "--save": "saved.json",
    "--scheme": "marginal",
    "--score": "p",
    "--selected": "1",
    "--sensitive": "town",
    "--shape": "linear",
    "--strength": "4",
    "--table": "table.csv",
    "--target": "other.csv",
    "--target-unfairness": "0.03",
    "--task": "regression",
    "--tau": "0.01",
    "--text": "text.txt",
    "--threshold": "0.3",
    "--ties": "split",
    "--title": "Another",
    "--tolerance": "0.2",
    "--transport": "map.json",
    "--unknown": "X",
    "--weight": "w",
    "--where": "town=a,b",
    "--within": "town",
    "--worst-pairs": "pairs.csv",
}
NEVER_VISIBLE = {"--threads", "--debug", "--quiet", "--decimal", "--seed", "--exact"}
"""On a small, tidy table, in which nothing is sampled, these rightly change nothing."""
ALREADY_SO = {
    "explain": {"--detail"},
    "train, the paper": {"--shape"},
    "audit, amounts": {"--task"},
    "audit, a model": {"--label"},
}
"""Per mode, the options whose value here asks for what the mode does anyway."""


def synthetic(seed, rows=600):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["F", "M", "X"], rows, p=[0.46, 0.47, 0.07])
    sex[:3] = "Y"
    x, code, p = rng.normal(0.9 * (sex == "M")), rng.integers(1, 5, rows), rng.uniform(0.02, 0.98, rows).round(2)
    score = 1 / (1 + np.exp(0.5 - 1.2 * x - 0.6 * x * (code > 2)))
    columns = {"sex": sex, "x": x, "code": code, "town": rng.choice(list("abc"), rows), "score": score}
    columns |= {"y": rng.binomial(1, score), "premium": 1 + 2 * score, "claims": rng.poisson(1 + 2 * score)}
    return pl.DataFrame(columns | {"w": rng.uniform(0.3, 2, rows), "n": rng.integers(1, 4, rows), "p": p, "q": 1 - p})


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("inputs"), synthetic(0)
    rows.write_csv(folder / "rows.csv")
    synthetic(1).write_csv(folder / "other.csv")
    (folder / "policy.toml").write_text("[max]\nw1 = 0.001\n")
    (folder / "text.txt").write_text("Our purpose.")
    fairctl.train(rows, label="y", sensitive="sex", features="x,code,town").save(folder / "model.json")
    fairctl.mitigate(rows, sensitive="sex", save=folder / "map.json")
    fairctl.mitigate(rows, method="adjust", sensitive="sex", features="x,code", save=folder / "adjustment.json")
    fairctl.audit(rows, sensitive="sex").save(folder / "audit.json")
    return folder


@pytest.mark.parametrize("mode", MODES)
def test_each_option_is_used_or_refused(mode, inputs, tmp_path, monkeypatch):
    words = shlex.split(MODES[mode])
    monkeypatch.setattr("fairctl.reporting.html.draw", lambda chart, _: f"<svg>{chart.drawing}</svg>".encode())

    def outcome(*added):
        folder = shutil.copytree(inputs, tmp_path / f"run{''.join(added[:1])}")
        monkeypatch.chdir(folder)
        done = CliRunner().invoke(program, [*words, *added])
        assert done.exit_code in (0, 1, 2) if added else done.exit_code in (0, 1), (added, done.output)
        written = {path.name: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        # A report quotes its own command, which is no sign that an option was used.
        written = {name: re.sub(rb"fairctl report [^<]*", b"", content) for name, content in written.items()}
        return done.exit_code, done.output, written

    plain, dropped = outcome(), set()
    for option in command_named(words[0]).params:
        flag = option.opts[-1]
        if flag.startswith("--") and not {*option.opts} & {*words} and flag not in NEVER_VISIBLE:
            added = [flag] if option.is_flag else [flag, VALUES[flag]]
            dropped |= {flag} if outcome(*added) == plain else set()
    assert dropped == ALREADY_SO.get(mode, set())


def test_every_command_has_a_mode():
    assert {line.split()[0] for line in MODES.values()} == set(COMMANDS)
