import json
import pickle
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster
from helpers import GERMAN, GERMAN_ROLES

import fairctl

ROLES = "--label credit --positive good --sensitive sex,age_group"


def test_the_api_and_the_command_line_give_identical_results(sh, capfd):
    data, sensitive = str(GERMAN), ["sex", "age_group"]
    model = fairctl.train(data, **GERMAN_ROLES)
    assert sh(f"fairctl train {data} {ROLES} | tee m.json").out == model.to_json()
    tuned = fairctl.finetune(data, model=model)
    assert sh(f"fairctl finetune {data} --model m.json | tee t.json").out == tuned.to_json()
    rows = fairctl.mitigate(fairctl.predict(data, model=tuned), sensitive=sensitive)
    rows.save("api.csv")
    assert (
        sh(f"fairctl predict {data} --model t.json | fairctl mitigate --sensitive sex,age_group").stdout
        == Path("api.csv").read_bytes()
    )
    assert (
        sh("fairctl audit api.csv --model t.json --format json").out == fairctl.audit("api.csv", model=tuned).to_json()
    )
    assert (
        sh(f"fairctl compare {data} {ROLES} --folds 2 --format json").out
        == fairctl.compare(data, folds=2, **GERMAN_ROLES).to_json()
    )
    assert sh("fairctl report api.csv --sensitive sex").out == fairctl.report("api.csv", sensitive="sex").html
    assert capfd.readouterr() == ("", "")


def test_frames_of_each_library_give_the_files_result(german_model):
    for frame in (
        pl.read_csv(GERMAN),
        pd.read_csv(GERMAN),
        pd.read_csv(GERMAN, dtype="category"),
        pl.read_csv(GERMAN).to_arrow(),
    ):
        # A frame has no delimiter to remember, and is otherwise the same.
        from_file = german_model.to_json().replace('"delimiter":","', '"delimiter":null')
        assert fairctl.train(frame, **GERMAN_ROLES).to_json() == from_file
        assert type(german_model.apply(frame)) is type(frame)
    shuffled = pd.read_csv(GERMAN).sample(frac=1, random_state=0)
    assert (
        german_model.apply(shuffled).sort_index()["score"].tolist()
        == fairctl.predict(GERMAN, model=german_model).to_pandas()["score"].tolist()
    )


def test_results_save_load_and_have_a_table(tmp_path, scored):
    audit = fairctl.audit(scored, sensitive="sex", label="label", max={"w1": 0.01})
    audit.save(tmp_path / "a.json")
    loaded = fairctl.Audit.load(tmp_path / "a.json")
    assert json.loads(loaded.to_json()) == json.loads(audit.to_json()) and loaded.table().equals(audit.table())
    assert not loaded.passed
    rows = fairctl.mitigate(scored, sensitive="sex", output=tmp_path / "r.parquet")
    assert fairctl.Rows.load(tmp_path / "r.parquet").table().equals(rows.table())
    assert pa.table(rows).num_rows == len(scored)


def test_mistakes_raise(scored):
    with pytest.raises(fairctl.InputError, match="no column 'gender'"):
        fairctl.audit(scored, sensitive="gender")
    with pytest.raises(TypeError, match="Did you mean 'sensitive'"):
        fairctl.audit(scored, sensitve="sex")
    with pytest.raises(fairctl.InputError, match="`tolerance` does not apply"):
        fairctl.mitigate(scored, sensitive="sex", tolerance=0.1)


def test_import_and_help_load_no_heavy_library(sh):
    check = (
        "import sys, fairctl, fairctl.cli.app; print(sorted({'numpy', 'polars', 'pyarrow', "
        "'scipy'} & set(sys.modules)))"
    )
    assert sh(f'python -c "{check}"').out == "[]\n"


def test_version(sh):
    assert sh("fairctl --version").out == f"fairctl {fairctl.__version__}\n"


def test_installed_completion_offers_commands_options_and_choices(sh, tmp_path):
    home = f"export HOME={tmp_path} SHELL=/bin/bash"
    (tmp_path / ".bashrc").write_bytes(b"# caf\xe9")
    sh(f"{home}; fairctl --install-completion && fairctl --install-completion")
    assert (tmp_path / ".bashrc").read_bytes() == b"# caf\xe9\nsource ~/.bash_completions/fairctl.sh\n"
    for words, offered in (("mit", "mitigate"), ("mitigate --eps", "--epsilon"), ("mitigate --method adj", "adjust")):
        typed = f"COMP_WORDS=(fairctl {words}); COMP_CWORD={len(words.split())}; _fairctl_completion fairctl"
        assert sh(f'{home}; source ~/.bashrc; {typed}; echo "${{COMPREPLY[@]}}"').out == f"{offered}\n"
    assert "bash, zsh or fish" in sh("SHELL=/bin/csh fairctl --install-completion", 2).err


def test_a_mistyped_command_or_option_gets_a_suggestion(sh):
    assert "Did you mean 'audit'?" in sh("fairctl adit", 2).err
    assert "--sensitive" in sh("fairctl audit --sensitve sex", 2).err


def test_an_interrupt_is_not_taken_for_a_failed_limit(tmp_path):
    command = [sys.executable, "-m", "fairctl", "audit", "--sensitive", "sex", "-o", tmp_path / "audit.json"]
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=restore) as process:
        # This is more than a pipe holds, so it returns only once the program is reading.
        process.stdin.write(b"sex,score\n" + b"F,0.5\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and not list(tmp_path.iterdir())


def test_dask_workers_give_the_single_process_result(german_model):
    frame = pd.read_csv(GERMAN)
    transport = fairctl.mitigate(german_model.apply(frame), sensitive="sex,age_group").fitted
    assert len(pickle.dumps((german_model, transport))) < 300_000

    def repair(batch):
        return transport.apply(german_model.apply(batch))

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        result = dd.from_pandas(frame, npartitions=7).map_partitions(repair, meta=repair(frame.head(0))).compute()
    assert result[["score", "fair_score"]].equals(repair(frame)[["score", "fair_score"]])
