"""The layout, and the promise that an option stands once. `make lint` checks the order of the layers."""

import graphlib
import inspect
import re

import grimp
import pandas as pd
import pytest
from helpers import GERMAN, GERMAN_ROLES, ROOT

import fairctl
from fairctl.cli.app import command_named

FUNCTIONS = [name for name in fairctl.__all__ if name.islower()]


def test_no_module_imports_itself_by_any_path():
    graph = grimp.build_graph("fairctl", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_every_keyword_with_its_type_and_default(name):
    function = getattr(fairctl, name)
    _, *keywords = inspect.signature(function).parameters.values()
    for keyword in keywords:
        assert keyword.kind is inspect.Parameter.KEYWORD_ONLY and keyword.annotation is not keyword.empty
        assert f"\n{keyword.name}\n    " in function.__doc__
    typed = {option.name for option in command_named(name).params}
    assert {keyword.name for keyword in keywords} - typed <= {"progress", "summary"}


def test_an_editor_knows_the_keywords(sh):
    calls = 'fairctl.train("a.csv", label="y", strength="high")\nreveal_type(fairctl.train)'
    said = sh(f"MYPYPATH={ROOT} mypy --follow-imports silent --no-site-packages -c 'import fairctl\n{calls}'", 1).out
    assert re.search(r'"strength".*incompatible type "str"', said) and re.search(r"max_auc_loss: .*float", said)


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_shell(sh):
    assert "--min-share must be" in sh(f"fairctl audit {GERMAN} --min-share 0.9", 2).err
    with pytest.raises(fairctl.InputError, match=r"^`min_share` must be"):
        fairctl.audit(GERMAN, min_share=0.9)
    with pytest.raises(fairctl.InputError, match=r"`strength` must be a number, not 'high'"):
        fairctl.train(GERMAN, label="credit", strength="high")
    with pytest.raises(fairctl.InputError, match="no column 'my --score'"):
        fairctl.audit(GERMAN, score="my --score")


def test_a_single_value_given_twice_is_refused(sh):
    assert "--threshold takes one value" in sh(f"fairctl audit {GERMAN} --threshold 0.3 --threshold 0.7", 2).err
    assert "--label takes one value" in sh(f"fairctl train {GERMAN} --label credit --label sex", 2).err


def test_auto_is_a_delta_in_python_too(german_model):
    assert fairctl.train(GERMAN, delta="auto", **GERMAN_ROLES).to_json() == german_model.to_json()


def test_every_result_shows_itself_and_has_a_pandas_frame(german_model, scored):
    frame = scored.head(400).rename({"sex": "<b>sex"})
    mapped = fairctl.mitigate(frame, sensitive="<b>sex")
    cut = fairctl.mitigate(frame, sensitive="<b>sex", method="thresholds", constraint="parity", label="label")
    audit = fairctl.audit(frame, sensitive="<b>sex")
    compared = fairctl.compare(frame, label="label", features="score,region", folds=2)
    for result in (german_model, mapped, mapped.fitted, cut.fitted, audit, compared, fairctl.report(audit)):
        assert isinstance(result.to_pandas(), pd.DataFrame) and len(result.to_pandas())
        assert "table" in result._repr_html_() and "<b>sex" not in result._repr_html_()
        assert 2 < len(repr(result).splitlines()) < 200
