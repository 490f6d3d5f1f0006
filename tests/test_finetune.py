import numpy as np
import polars as pl
import pytest
from helpers import ADULT_TEST, GERMAN

import fairctl
from fairctl.models.engine import solver


@pytest.fixture(scope="module")
def target():
    return pl.read_parquet(ADULT_TEST).drop("income")


def test_it_smooths_unlabelled_rows_cheaply(adult_models, target):
    tuned = fairctl.finetune(target, model=adult_models[0], strength=3)
    before, after = (fairctl.audit(ADULT_TEST, model=model) for model in (adult_models[0], tuned))
    assert after.value("roughness") <= 0.6 * before.value("roughness")
    assert before.value("auc") - after.value("auc") <= 0.02
    assert before.value("tpr") - after.value("tpr") <= 0.05


def test_more_iterations_change_nothing(adult_models, target, monkeypatch):
    tuned = fairctl.finetune(target, model=adult_models[0], strength=3)
    monkeypatch.setattr(solver, "TOLERANCE", 1e-22)
    longer = fairctl.finetune(target, model=adult_models[0], strength=3)
    assert len(longer.tuning.history) > len(tuned.tuning.history)
    np.testing.assert_allclose(longer.coefficients, tuned.coefficients, atol=1e-4)


def test_a_second_run_gives_the_same_file(sh, german_model):
    german_model.save("m.json")
    first = sh(f"fairctl finetune {GERMAN} --model m.json --strength 3 | tee once.json")
    assert sh(f"fairctl finetune {GERMAN} --model once.json --strength 3").stdout == first.stdout
    assert "Decisions changed" in first.err and "roughness" in first.err


def test_strength_zero_returns_the_trained_model(german_model):
    tuned = fairctl.finetune(GERMAN, model=german_model, strength=5)
    np.testing.assert_array_equal(
        fairctl.finetune(GERMAN, model=tuned, strength=0).coefficients, german_model.coefficients
    )
