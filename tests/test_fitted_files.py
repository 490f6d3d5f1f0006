"""Saved models, transports and thresholds. The files in kept/ were written by a release, and never change."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairctl

KEPT = Path(__file__).parent / "kept" / "0.1.0"
KINDS = {
    "fairctl.model": fairctl.Model,
    "fairctl.transport": fairctl.Transport,
    "fairctl.thresholds": fairctl.Thresholds,
}
NAMES = sorted(path.stem for path in KEPT.glob("*.json") if path.stem not in ("audit", "compare"))


def kept(name):
    document = json.loads((KEPT / f"{name}.json").read_text())
    return KINDS[document["format"]], document


@pytest.mark.parametrize("name", NAMES)
def test_version_1_files_open_whole_and_give_the_same_results(tmp_path, name):
    kind, document = kept(name)
    fitted, rows = kind.load(KEPT / f"{name}.json"), pl.read_csv(KEPT / "synthetic_rows.csv")
    again = json.loads(fitted.to_json())
    assert again == document or again["version"] > 1
    (tmp_path / "again.json").write_text(fitted.to_json())
    assert kind.load(tmp_path / "again.json").apply(rows, "again").equals(fitted.apply(rows, "again"))
    np.testing.assert_allclose(fitted.apply(rows, "again")["again"], rows[name], rtol=1e-12)
    assert len(fitted.table())


def test_a_kept_model_can_still_be_fine_tuned():
    rows = pl.read_csv(KEPT / "synthetic_rows.csv")
    tuned = fairctl.finetune(rows, model=KEPT / "model.json", strength=2)
    np.testing.assert_allclose(tuned.apply(rows, "again")["again"], rows["tuned"], atol=1e-4)


@given(st.integers(0, 10**6), st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip))
def test_a_round_trip_loses_nothing(tmp_path, seed, word):
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {"x": rng.normal(size=30) * 10.0 ** rng.integers(-30, 30), "c": [f"a{word}", "b", None] * 10, "y": [0, 1] * 15}
    )
    model = fairctl.train(frame, label="y")
    model.save(tmp_path / "m.json")
    loaded = fairctl.Model.load(tmp_path / "m.json")
    assert loaded.to_json() == model.to_json() and loaded.apply(frame).equals(model.apply(frame))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:200], "cut off or damaged"),
        (lambda text: text.replace('"version":1', '"version":99'), "version 99, newer"),
        (lambda text: text.replace("fairctl.model", "fairctl.transport"), "is a fairctl.transport file"),
        (lambda text: "[1, 2]", "not a fairctl file"),
        (lambda text: text.replace('"coefficients":[', '"coefficients":[1,', 1), "do not match"),
        (lambda text: text.replace('"coefficients":[', '"coefficients":[NaN,', 1), "damaged"),
    ],
)
def test_a_wrong_file_is_refused_by_name(sh, change, words):
    Path("m.json").write_text(change((KEPT / "model.json").read_text()))
    error = sh(f"fairctl predict {KEPT}/synthetic_rows.csv --model m.json --as p", 2).err
    assert "m.json" in error and words in error


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.sampled_from(NAMES), st.randoms(use_true_random=False))
def test_damaged_files_give_a_result_or_an_input_error(tmp_path, name, random):
    rows = pl.read_csv(KEPT / "synthetic_rows.csv")
    for _ in range(10):
        kind, document = kept(name)
        node, key = document, random.choice(list(document))
        while isinstance(node[key], dict | list) and node[key] and random.random() < 0.9:
            node = node[key]
            key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if random.random() < 0.25:
            del node[key]
        else:
            node[key] = random.choice([None, -1, 0, 7, 0.5, 1e308, 10**30, "", "x", [], {}, True])
        (tmp_path / "d.json").write_text(json.dumps(document))
        try:
            assert kind.load(tmp_path / "d.json").apply(rows, "again")["again"].is_finite().all()
        except fairctl.InputError as error:
            assert str(error)
