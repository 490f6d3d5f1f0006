import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import GERMAN, ROOT, scores_of

import fairctl

KEPT = ROOT / "tests" / "kept"


@pytest.mark.parametrize(("favourable", "decision"), [("high", 1), ("low", 0)])
def test_approve_favours_the_share_that_was_asked_for(sh, german_model, favourable, decision):
    german_model.save("m.json")
    done = sh(f"cat {GERMAN} | fairctl predict --model m.json --approve 0.7 --favourable {favourable}")
    rows = pl.read_csv(io.StringIO(done.out))
    cut = float(done.err.split("cut-off is ")[1].split(". ")[0])
    assert (rows["decision"] == decision).sum() == 700 and (rows["decision"] == (rows["score"] >= cut)).all()


def test_approve_counts_people_among_the_chosen_rows_and_all_are_written(german_model):
    frame = pl.read_csv(GERMAN).with_columns(n=np.random.default_rng(0).integers(1, 9, 1000))
    options = {"model": german_model, "approve": 0.3, "favourable": "high"}
    rows = fairctl.predict(frame, where="sex=female", count="n", **options).table()
    women = rows.filter(sex="female")
    assert len(rows) == 1000 and np.average(women["decision"], weights=women["n"]) == pytest.approx(0.3, abs=0.004)


@pytest.mark.parametrize(
    "options",
    [
        {"approve": 0.5},
        {"favourable": "low"},
        {"where": "sex=male"},
        {"approve": 0.5, "favourable": "low", "threshold": 0.5},
    ],
)
def test_options_that_cannot_act_are_refused(german_model, options):
    with pytest.raises(fairctl.InputError, match="`approve`"):
        fairctl.predict(GERMAN, model=german_model, **options)


def test_features_may_come_from_a_joined_table(german_model):
    frame = pl.read_csv(GERMAN).with_row_index("key")
    other = frame.select("key", "credit_amount").reverse()
    rows = fairctl.predict(frame.drop("credit_amount"), model=german_model, join=other, id="key").table()
    np.testing.assert_array_equal(rows["score"], scores_of(frame, german_model))


def test_one_row_is_read_as_the_training_file_was(tmp_path):
    lines = [f"{k}.{100 + 7 * k}\t{k % 4},5\t{int(k > 50)}" for k in range(10, 90)]
    for name, kept in (("all", lines), ("one", ["59.513\t1\t1"]), ("plain", ["59513\t1\t1"])):
        Path(tmp_path, f"{name}.tsv").write_text("\n".join(["income\trate\ty", *kept]) + "\n")
    fairctl.train(tmp_path / "all.tsv", label="y").save(tmp_path / "m.json")
    alone, plain = (scores_of(tmp_path / f"{name}.tsv", tmp_path / "m.json")[0] for name in ("one", "plain"))
    assert alone == plain > 0.5


@pytest.mark.parametrize("name", ["model", "tariff"])
def test_version_2_models_give_the_scores_that_they_gave(name):
    rows, path = pl.read_csv(KEPT / "0.2.0" / "synthetic_model_rows.csv"), KEPT / "0.2.0" / f"{name}.json"
    np.testing.assert_allclose(scores_of(rows, path), rows[name], rtol=1e-12)
    tuned = fairctl.finetune(rows, model=path, strength=2)
    np.testing.assert_allclose(scores_of(rows, tuned), rows[f"{name}_tuned"], rtol=1e-4)


def test_a_version_1_model_is_audited_with_its_own_distance():
    rows = pl.read_csv(KEPT / "0.1.0" / "synthetic_rows.csv")
    model = fairctl.Model.load(KEPT / "0.1.0" / "model.json")
    audit = fairctl.audit(rows, score="model", model=model)
    assert audit.value("roughness") == pytest.approx(model.training.after["roughness"], rel=1e-4)
