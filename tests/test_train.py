import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from helpers import ADULT_ROLES, ADULT_TEST, ADULT_TRAIN, GERMAN, GERMAN_ROLES, dense_gap, scores_of
from knotted import along_knots
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import minmax_scale

import fairctl
from fairctl.base.notes import Notes
from fairctl.models.engine.shapes import Shapes
from fairctl.models.shift import covariate_shift, pooled
from fairctl.tables.columns.feature_rows import FeatureRows


@pytest.fixture(scope="module")
def german():
    return pl.read_csv(GERMAN)


def encoded_by_hand(german):
    columns = []
    for column in german.drop("credit", "sex", "age_group"):
        dummies = (
            column.to_dummies(drop_first=column.n_unique() == 2) if column.dtype == pl.String else column.to_frame()
        )
        columns.append(minmax_scale(dummies.to_numpy().astype(float)))
    return np.hstack(columns)


@pytest.mark.parametrize("weighted", [False, True])
def test_no_penalty_is_scikit_learn(german, weighted):
    weights = np.random.default_rng(0).integers(1, 5, 1000) if weighted else np.ones(1000)
    model = fairctl.train(german.with_columns(w=weights), strength=0, shape="linear", weight="w", **GERMAN_ROLES)
    matrix = encoded_by_hand(german)
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(matrix, german["credit"] == "good", weights)
    np.testing.assert_allclose(scores_of(german, model), reference.predict_proba(matrix)[:, 1], atol=1e-6)


def test_the_fit_minimises_the_stated_objective():
    rng = np.random.default_rng(1)
    matrix = minmax_scale(rng.random((120, 3)))
    labels = rng.random(120) < expit(6 * matrix[:, 0] - 3)
    model = fairctl.train(pl.DataFrame(matrix).with_columns(y=labels), label="y", shape="linear", strength=3, delta=6)

    def loss(theta):
        scores = expit(theta[0] + matrix @ theta[1:])
        return log_loss(labels, scores) + 3 * dense_gap(along_knots(matrix), 6, scores) + theta[1:] @ theta[1:] / 240

    np.testing.assert_allclose(model.trained.optimum, minimize(loss, np.zeros(4), tol=1e-9).x, atol=1e-3)


@pytest.mark.parametrize("strength", [0.3, 3, 10, 30])
def test_no_strength_collapses_german_credit(german, strength):
    model = fairctl.train(german, strength=strength, **GERMAN_ROLES)
    assert model.training.converged
    assert 0.6 < (scores_of(german, model) >= 0.5).mean() < 0.9


def test_the_greatest_strength_converges_where_curvature_is_sampled():
    assert fairctl.train(ADULT_TEST, strength=1e6, **ADULT_ROLES).training.converged


def test_sampled_graph_is_close_to_exact():
    rows = pl.read_parquet(ADULT_TRAIN).head(10_000)
    sampled, exact = (fairctl.train(rows, exact=exact, **ADULT_ROLES) for exact in (False, True))
    assert sampled.training.sampled and not exact.training.sampled
    assert np.abs(scores_of(rows, sampled) - scores_of(rows, exact)).mean() <= 0.005


def test_threads_do_not_change_the_bytes(sh):
    line = f"fairctl train {ADULT_TEST} --label income --positive high --threads"
    assert sh(f"{line} 1").stdout == sh(f"{line} 3").stdout


def test_units_change_nothing(german, german_model):
    thousands = german.with_columns(pl.col("credit_amount") / 1000)
    model = fairctl.train(thousands, **GERMAN_ROLES)
    np.testing.assert_allclose(scores_of(thousands, model), scores_of(german, german_model), atol=1e-6)
    expected = fairctl.audit(german, model=german_model).value("roughness")
    assert fairctl.audit(thousands, model=model).value("roughness") == pytest.approx(expected, rel=1e-5)


def test_one_reordered_unlabelled_row_scores_as_in_the_file(german, german_model):
    row = german[17].drop("credit", "sex").select(pl.lit("x").alias("extra"), pl.all())
    assert scores_of(row.select(reversed(row.columns)), german_model)[0] == scores_of(german, german_model)[17]


@pytest.mark.parametrize("shifted", [False, True])
def test_count_three_is_three_copies_and_count_zero_is_none(german, shifted):
    weights = np.random.default_rng(2).choice([0, 1, 3], 1000)
    options = GERMAN_ROLES | {"target": german.filter(age_group="over 25") if shifted else None}
    weighted = fairctl.train(german.with_columns(w=weights), count="w", **options)
    copied = fairctl.train(german[np.repeat(np.arange(1000), weights)], **options)
    np.testing.assert_allclose(scores_of(german, weighted), scores_of(german, copied), atol=1e-5)


@pytest.mark.parametrize("weight", [0.001, 500.0])
def test_only_the_ratios_of_weights_matter(german, german_model, weight):
    model = fairctl.train(german.with_columns(w=weight), weight="w", **GERMAN_ROLES)
    np.testing.assert_allclose(model.coefficients, german_model.coefficients, atol=1e-5)


def test_a_code_is_the_same_level_in_csv_and_parquet(tmp_path):
    frame = pl.DataFrame({"code": ["01", "02", "10"] * 10, "y": [1, 0, 0] * 9 + [0, 1, 1]})
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet")
    model = fairctl.train(tmp_path / "a.csv", label="y")
    assert model.shapes.features[0].levels == ["01", "02", "10"]
    np.testing.assert_array_equal(scores_of(tmp_path / "a.csv", model), scores_of(tmp_path / "a.parquet", model))


def test_one_class_constant_column_and_separable_data():
    frame = pl.DataFrame({"x": np.linspace(0, 1, 40), "same": [7] * 40, "y": [0] * 20 + [1] * 20})
    with pytest.raises(fairctl.InputError, match=r"'y'.*one class"):
        fairctl.train(frame.head(20), label="y")
    model = fairctl.train(frame, label="y")
    assert model.columns == ["x"]
    assert np.abs(model.coefficients).max() < 100


def test_identifiers_dates_and_indexes_are_not_features(german, german_model):
    more = german.with_columns(
        customer_id=np.random.default_rng(0).permutation(50_000)[:1000],
        applicant=np.random.default_rng(1).permutation(3000)[:1000],
        email=pl.format("p{}@example.org", pl.int_range(1000)),
        opened=pl.Series(["2024-01-05", "2024-02-11"] * 500),
        seen=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(1000) % 5),
        nested=pl.Series([[1, 2]] * 1000),
    ).with_columns(pl.int_range(1000).alias("Unnamed: 0"))
    model = fairctl.train(more, **GERMAN_ROLES)
    np.testing.assert_array_equal(model.coefficients, german_model.coefficients)
    assert sum("not used as a feature" in note.text for note in model.notes) == 6


def test_missing_values_and_rare_and_unseen_levels():
    rng = np.random.default_rng(3)
    frame = pl.DataFrame(
        {"x": np.where(rng.random(3000) < 0.2, np.nan, rng.random(3000)), "town": rng.integers(400, size=3000)}
    )
    frame = frame.with_columns(town=pl.format("t{}", "town"), y=pl.col("x").is_nan())
    model = fairctl.train(frame, label="y", features="x,town")
    assert model.shapes.size == 1 + 49 + 301
    rows = fairctl.predict(pl.DataFrame({"x": [None, 0.5], "town": ["new", "new"]}), model=model)
    assert rows.table()["score"].round().to_list() == [1, 0]
    assert "2 rows with a rare or new level" in rows.notes[0].text and rows.notes[0].level == "note"


@pytest.mark.parametrize("command", ["train", "audit --score credit_amount", "explain --score credit_amount"])
def test_a_sensitive_column_as_the_only_feature_is_an_error(sh, command):
    roles = "--label credit --positive good" * (command == "train")
    assert "No feature is left" in sh(f"fairctl {command} {GERMAN} {roles} --sensitive sex --features sex", 2).err


def test_features_all_names_only_what_the_model_reads(german):
    model = fairctl.train(german.with_columns(title=pl.col("sex") + "!"), features="all", **GERMAN_ROLES)
    (listing,) = (note.text for note in model.notes if "all means" in note.text)
    assert "title" not in listing and "title" not in model.columns


def test_scoring_imports_nothing_that_fits_and_training_no_scipy(tmp_path):
    def imported(call):
        script = f"import sys, fairctl; {call}; print(*sys.modules)"
        return subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
        ).stdout.split()

    training = imported(f"fairctl.train({str(ADULT_TEST)!r}, label='income', positive='high').save('m.json')")
    assert "fairctl.models.train" in training and "scipy" not in training
    scoring = imported(f"fairctl.predict({str(ADULT_TEST)!r}, model='m.json')")
    engine = {name.rpartition(".")[2] for name in scoring if name.startswith("fairctl.models.engine.")}
    assert engine == {"schema", "shapes", "terms"} and "scipy" not in scoring


def test_sensitive_columns_are_inputs_only_on_request_and_never_distance(german, german_model):
    assert "sex" not in german_model.columns
    aware = fairctl.train(german, use_sensitive=True, **GERMAN_ROLES)
    assert aware.columns[-2:] == ["sex", "age_group"]
    assert (aware.coordinates, aware.delta) == (german_model.coordinates, german_model.delta)


def test_an_accuracy_budget_picks_the_greatest_strength_within_it(sh):
    done = sh(f"fairctl train {GERMAN} --label credit --positive good --max-auc-loss 0.003 -o m.json")
    model = fairctl.Model.load("m.json")
    within = [line["strength"] for line in model.trade_off if model.trade_off[0]["auc"] - line["auc"] <= 0.003]
    assert 0 < model.training.strength == max(within) < 30
    assert all(word in done.err for word in ("(chosen)", "log_loss", "recall"))


@pytest.mark.parametrize("linear", [True, False])
def test_shift_weights_recover_a_known_density_ratio(runner, linear):
    rng = np.random.default_rng(4)
    source, target = (FeatureRows({"x": rng.normal(mean, 1, n)}, np.ones(n)) for mean, n in ((0, 20_000), (0.7, 5000)))
    shapes = Shapes.learn(source.columns, None, Notes(), linear=linear)
    shift = covariate_shift(shapes, pooled(source, target), runner, linear=linear)
    errors = np.abs(shift.weights / np.exp(0.7 * source.columns["x"] - 0.245) - 1)
    assert np.quantile(errors, 1 if linear else 0.8) < 0.12


def test_shift_weights_help_a_misspecified_model():
    rng = np.random.default_rng(5)

    def draw(centre):
        x = rng.normal(centre, 1, 6000)
        return pl.DataFrame({"x": x, "y": rng.random(6000) < expit((x + 0.2) ** 2 - 2)})

    source, target = draw(-0.5), draw(0.8)
    plain, weighted = (
        fairctl.train(source, label="y", shape="linear", target=rows) for rows in (None, target.drop("y"))
    )
    assert log_loss(target["y"], scores_of(target, weighted)) < 0.8 * log_loss(target["y"], scores_of(target, plain))
    assert roc_auc_score(target["y"], scores_of(target, weighted)) > 0.75
    assert 500 < weighted.effective_rows < 2500 and not weighted.notes
    assert any("barely overlap" in note.text for note in fairctl.train(source, label="y", target=draw(6)).notes)


def test_ifda_is_smoother_on_the_target_than_ifrt(german):
    source, target = german.filter(age_group="25 or under"), german.filter(age_group="over 25")
    ifrt, ifda = (
        fairctl.train(source, target=target, method=m, strength=5, delta=5, **GERMAN_ROLES) for m in ("ifrt", "ifda")
    )
    assert fairctl.audit(target, model=ifda).value("roughness") < fairctl.audit(target, model=ifrt).value("roughness")
    with pytest.raises(fairctl.InputError, match="`target`"):
        fairctl.train(source, method="ifda", **GERMAN_ROLES)
