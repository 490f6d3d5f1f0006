"""Version 2 maps and thresholds. The files in kept/ never change."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import ROOT

import fairctl
from fairctl.repairs.saved import load_repair

KEPT = ROOT / "tests" / "kept" / "0.2.0"


@pytest.mark.parametrize("name", ["capped", "levelled", "approve"])
def test_version_2_files_open_whole_and_give_the_same_results(name):
    repair, rows = load_repair(KEPT / f"{name}.json"), pl.read_csv(KEPT / "synthetic_repair_rows.csv")
    again = json.loads(repair.to_json())
    assert again == json.loads((KEPT / f"{name}.json").read_text()) or again["version"] > 2
    np.testing.assert_allclose(repair.apply(rows, "again")["again"], rows[name], rtol=1e-12)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file["cap"]["factors"].pop(),
        lambda file: file["cap"].update(share=-1),
        lambda file: file["strata"].append([7]),
        lambda file: file["within"].clear(),
        lambda file: file["chain"]["stages"][0]["cells"][0].update(stratum=2),
        lambda file: file["chain"]["stages"][0]["barycenters"].clear(),
    ],
)
def test_damaged_strata_and_caps_are_refused(tmp_path, damage):
    file = json.loads((KEPT / "capped.json").read_text())
    damage(file)
    (tmp_path / "d.json").write_text(json.dumps(file))
    with pytest.raises(fairctl.InputError, match="is damaged"):
        load_repair(tmp_path / "d.json")
