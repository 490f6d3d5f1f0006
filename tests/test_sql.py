"""Queries against the commands, on real engines."""

from decimal import Decimal
from functools import cache

import numpy as np
import polars as pl
import pytest
import sqlglot
from helpers import ADULT_TEST, ADULT_TRAIN, ROOT
from sql_engines import ENGINES, always_quoted, duck, results
from sqlglot import exp

import fairctl
from fairctl.base.document import load_one_of
from fairctl.repairs.saved import saved_kinds
from fairctl.sql.dialects import DIALECTS
from fairctl.tables.columns.categories import level_key

KEPT = ROOT / "tests" / "kept" / "0.1.0"
HOSTILE = [
    "O'Brien",
    "x'); DROP TABLE t; --",
    "back\\slash\\",
    "\\'; --",
    "${env:HOME}",
    "{{ x }}",
    "$(x)",
    "%_",
    "女",
    "1",
]


@pytest.fixture(scope="module", params=list(ENGINES))
def engine(request):
    with ENGINES[request.param]() as started:
        yield started


@pytest.fixture(scope="module")
def book():
    """Synthetic policies."""
    rng, rows = np.random.default_rng(3), 4000
    sex, region = (
        rng.choice(["F", "M"], rows),
        rng.choice(["East", "North", "West", "Isles"], rows, p=[0.5, 0.3, 0.195, 0.005]),
    )
    age, power = rng.integers(18, 80, rows), rng.gamma(6, 12, rows)
    linear = 0.5 * (sex == "M") + 0.4 * (region == "West") + np.sin(age / 9) * (power > 70) + power / 90 - 1.5
    chance = 1 / (1 + np.exp(-linear))
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "Sex": sex,
            "region": region,
            "Age": pl.Series(age).set(pl.Series(rng.random(rows) < 0.03), None),
            "power": power + 9 * (sex == "M"),
            "order": rng.choice(["van", "car", ""], rows),
            "chance": chance,
            "premium": np.round(400 * np.exp(linear), 2),
            "margin": linear,
            "claims": rng.poisson(np.exp(linear)),
            "label": (rng.random(rows) < chance) * 1,
        }
    )


def by_command(fitted, frame):
    return fitted.apply(frame, "result")["result"].to_numpy()


def row_by_row(fitted, frame):
    """NaN for each row at which the command stops."""

    def one(row):
        try:
            return by_command(fitted, frame[row])[0]
        except fairctl.InputError:
            return np.nan

    return np.array([one(row) for row in range(len(frame))], dtype=float)


def by_query(engine, fitted, frame):
    engine.load("Scores", frame)
    return results(engine, fitted.to_sql("Scores", "result", dialect=engine.dialect))


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)


def numbered(**columns):
    return pl.DataFrame(columns).with_row_index("id").cast({"id": pl.Int64})


def map_of(groups, **options):
    """A map in which each of these groups has scores of its own."""
    rng = np.random.default_rng(0)
    scores = np.concatenate([rng.beta(1 + place, 3, 40) for place in range(len(groups))])
    frame = numbered(g=pl.Series(groups).gather(np.repeat(range(len(groups)), 40)), score=scores)
    return fairctl.mitigate(frame, **{"sensitive": "g", "summary": False} | options).fitted


ADJUST = {"method": "adjust", "sensitive": "Sex", "features": "region,Age,power", "epsilon": 0.7}
REPAIRS = {
    "nested": {"score": "chance", "sensitive": "Sex,region,Age:25:60", "epsilon": {"Age": 0.5, "region": 0.2}},
    "marginal": {"score": "premium", "sensitive": "Sex,region,Age:25:60", "scheme": "marginal", "epsilon": 0.25},
    "signed and capped": {"score": "margin", "sensitive": "Sex", "max_change": 0.2},
    "capped chances": {"score": "chance", "sensitive": "Sex", "max_change": 0.3},
    "within": {"score": "premium", "sensitive": "Sex", "within": "order,Age:40", "max_change": 0.1},
    "levelled up": {"score": "premium", "sensitive": "Sex,order", "level_up": True, "favourable": "low"},
    "thresholds": {
        "score": "chance",
        "sensitive": "Sex,order",
        "method": "thresholds",
        "constraint": "parity",
        "label": "label",
    },
    "adjusted chances": {"score": "chance", **ADJUST},
    "adjusted and smoothed chances": {"score": "chance", "strength": 1, "max_change": 0.5, **ADJUST},
    "adjusted and capped premiums": {"score": "premium", "max_change": 0.05, **ADJUST},
    "adjusted and smoothed margins": {"score": "margin", "strength": 1, **ADJUST},
}
MODELS = {
    "logistic": {"label": "label", "interactions": 6, "strength": 0},
    "linear": {"label": "label", "shape": "linear"},
    "poisson": {"label": "claims", "family": "poisson", "sensitive": "Sex", "discrimination_free": True},
    "gaussian": {"label": "margin", "family": "gaussian", "interactions": 6, "strength": 0},
}


@pytest.fixture(scope="module")
def fits(book):
    @cache
    def fit(kind):
        if kind in REPAIRS:
            return fairctl.mitigate(book[:1200], summary=False, **REPAIRS[kind]).fitted
        return fairctl.train(book[:1200], features="region,Age,power,order", **MODELS[kind])

    return fit


@pytest.fixture(scope="module")
def new_rows(book):
    """Rows of the fit, which lie on the knots, and others, some of them beyond the fit's range."""
    far = book[:100].with_columns(pl.col("premium", "margin", "power") * 5, pl.col("chance") ** 9, pl.col("id") + 4000)
    return pl.concat([book[1000:1400], far])


@pytest.mark.parametrize("kind", [*REPAIRS, *MODELS])
def test_the_query_gives_what_the_command_gives(engine, fits, new_rows, kind):
    fitted, scores = fits(kind), ["chance", "premium", "margin"]
    odd = new_rows[:4].with_columns(
        id=np.arange(9000, 9004), **dict.fromkeys(scores, pl.Series([None, -1.0, 0.0, 1e90]))
    )
    expected = [*by_command(fitted, new_rows), *row_by_row(fitted, odd)]
    assert_same(by_query(engine, fitted, pl.concat([new_rows, odd])), expected)


def test_the_models_have_interactions(fits):
    assert any("×" in term.name for term in fits("gaussian").shapes.terms)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("kind", ["within", "thresholds", "adjusted and smoothed chances", "gaussian"])
def test_every_dialect_parses_within_the_engines_limits(fits, kind, dialect):
    query = fits(kind).to_sql(name="result", dialect=dialect)
    (tree,) = sqlglot.parse(query, DIALECTS[dialect].sqlglot)
    assert len(query.encode()) < 1_000_000 and 1 <= max(map(case_depth, tree.find_all(exp.Case))) <= 10


def case_depth(node):
    return 0 if node is None else 1 + case_depth(node.find_ancestor(exp.Case))


@pytest.mark.parametrize("name", ["nested", "marginal", "model", "paper"])
def test_files_of_version_1(engine, name):
    fitted = load_one_of(KEPT / f"{name}.json", [fairctl.Model, *saved_kinds()])
    rows = pl.read_csv(KEPT / "synthetic_rows.csv").with_row_index("line_number").cast({"line_number": pl.Int64})
    assert_same(by_query(engine, fitted, rows), by_command(fitted, rows))


def test_groups_with_odd_spaces(engine):
    rows = numbered(**pl.read_csv(ROOT / "tests" / "cases" / "sql_space.csv").to_dict())
    fitted = fairctl.mitigate(rows, sensitive="race").fitted
    assert_same(by_query(engine, fitted, rows), by_command(fitted, rows))


SPELLINGS = {
    "words": (
        ["Native American", "Jr.", "Sr", "A.B.", "Māori", "ΈΛΛΗΝΑΣ", "İzmir", "Straße", "ＡＢ", "U.S", "5."],
        [
            *(
                " native\tAMERICAN\n",
                "Native\u2003 \u00a0American",
                "NativeAmerican",
                "jr",
                "JR.",
                "Jr..",
                "sr.",
                "a.b",
            ),
            *(
                "MĀORI",
                "Ma\u0304ori",
                "Maori",
                "έλληνας",
                "ΈΛΛΗΝΑΣ.",
                "İZMIR",
                "izmir",
                "STRAßE",
                "Strasse",
                "ab",
                "ＡＢ",
            ),
            *("u.s.", "5", "5..", "", None, "unknown"),
        ],
    ),
    "codes as text": (
        ["1", "10", "1.5", "01.50", "01.5", "-2", "0"],
        [
            "1.0",
            "1,00",
            "1,000",
            "10.00",
            "100",
            "1.50",
            "1,5",
            "01.50",
            "01.5",
            "01",
            "-2.0",
            "0.0",
            "1.",
            "1.5.0",
            ".0",
        ],
    ),
    "codes as doubles": (["1", "10", "1.5", None], [1.0, 10.0, 1.5, 2.0, float("nan"), None]),
    "codes as decimals": ([1.0, 10.0, 2.5], pl.Series([Decimal(x) for x in ("1.00", "10.00", "2.50", "2.55")])),
    "codes as whole numbers": ([1.0, 10.0], [1, 10, 100, None]),
    "booleans": ([True, False], [True, False, None]),
    "unknown words": (
        ["F", "M", None],
        ["f", "Unknown", "N/A", "n.a.", "prefer_not_to_say", "I don’t wish to answer", "X", "", "."],
    ),
    "hostile": (HOSTILE, [*HOSTILE, "back", "%", "x"]),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_null_stands_exactly_where_a_group_is_refused(engine, kind):
    known, met = SPELLINGS[kind]
    fitted, rows = map_of(known), numbered(g=met, score=[0.4] * len(met))
    expected = row_by_row(fitted, rows)
    assert 0 < np.isnan(expected).sum() < len(met)
    assert_same(by_query(engine, fitted, rows), expected)


def test_random_spellings_match_as_in_the_command(engine):
    rng = np.random.default_rng(5)
    alphabets = [list("0015.,- "), list("aAéÉжЖ. \t\u00a0_%")]
    words = ["".join(rng.choice(letters, rng.integers(1, 5))) for letters in alphabets for _ in range(1500)]
    fitted, rows = map_of(words[::30], unknown=[]), numbered(g=words, score=[0.4] * len(words))
    known = {level_key(level) for level in fitted.attributes[0].levels}
    matches = np.array([level_key(word) in known for word in words])
    found = np.array(by_query(engine, fitted, rows))
    assert (
        500 < matches.sum() < 2500
        and [w for w, m, f in zip(words, matches, found, strict=True) if m == np.isnan(f)] == []
    )
    assert_same(found[matches], by_command(fitted, rows.filter(matches)))


def test_yes_and_no_match_the_booleans_that_a_loader_makes_of_them(engine):
    fitted, rows = map_of(["no", "yes"]), numbered(g=["yes", "no"], score=[0.4, 0.4])
    assert_same(by_query(engine, fitted, rows.with_columns(pl.col("g") == "yes")), by_command(fitted, rows))


SCORES = {
    "doubles": [0.0, 1.0, 5e-324, 1e-300, 0.7, -1e-9, 1.0001, 1e200, float("inf"), float("nan"), None],
    "singles": pl.Series([0.7, 0.1, None], dtype=pl.Float32),
    "decimals": pl.Series([Decimal("0.70"), Decimal("1.00"), Decimal("1.01")]),
    "text": ["0.7", " .5 ", "1e-3", "", "NA", "high", "0.5x", "-", "inf"],
    "booleans": [True, False, None],
}


@pytest.mark.parametrize("kind", SCORES)
def test_null_stands_exactly_where_a_score_is_refused(engine, kind):
    fitted = map_of(["a", "b"], epsilon=0.3, max_change=0.5)
    rows = numbered(g=["a"] * len(SCORES[kind]), score=SCORES[kind])
    assert_same(by_query(engine, fitted, rows), row_by_row(fitted, rows))


@pytest.mark.parametrize("blanks", [[], [None]])
def test_bands_at_their_edges_and_with_unknown_values(engine, blanks):
    fitted = map_of([20, 70, *blanks], sensitive="g:25:60", unknown=["999", "refused"])
    met = ["24.999", "25", "60", "999", "Refused", "", "NA", "old", "1e200", None]
    rows = numbered(g=met, score=[0.4] * len(met))
    assert_same(by_query(engine, fitted, rows), row_by_row(fitted, rows))


@pytest.mark.parametrize(
    "options", [{"sensitive": "a,b"}, {"sensitive": "a", "within": "b,c"}, {"sensitive": "a,b", "method": "thresholds"}]
)
def test_combinations_unseen_at_fit(engine, options):
    rng = np.random.default_rng(1)
    a, b = rng.integers(12, size=(2, 6000))
    frame = numbered(a=a, b=b, c=b % 2, score=rng.random(6000) ** (1 + a / 9)).filter(pl.col("a") != pl.col("b"))
    frame = frame.with_columns(label=pl.Series(rng.random(len(frame))) < pl.col("score"))
    extra = {"constraint": "parity", "label": "label", "tolerance": 0.1} if "method" in options else {}
    fitted = fairctl.mitigate(frame, summary=False, **options, **extra).fitted
    rows = numbered(a=[1, 1, 2, 11], b=[1, 2, 3, 0], c=[1, 0, 0, 0], score=[0.9, 0.9, 0.1, 0.5])
    assert_same(by_query(engine, fitted, rows), row_by_row(fitted, rows))


def test_a_model_scores_missing_and_new_values_and_refuses_strays(engine, book):
    model = fairctl.train(book, label="label", features="region,Age,power", strength=0)
    rows = numbered(
        region=["east ", "Mars", None, "West", "West", "West"],
        Age=["30", "", "N/A", None, "thirty", "40"],
        power=[80.0, None, float("nan"), -1e90, 80.0, float("inf")],
    )
    expected = row_by_row(model, rows)
    assert np.isnan(expected).tolist() == [False] * 4 + [True] * 2
    assert_same(by_query(engine, model, rows), expected)


def test_names_stay_names(engine):
    group, score, table = "g\"r`o]u'p; --", "{score} \\ %s", "Größe"
    rows = numbered(g=["a", "b"] * 40, score=np.random.default_rng(0).random(80)).rename({"g": group, "score": score})
    fitted = fairctl.mitigate(rows, sensitive=[group], score=score).fitted
    engine.load(table, rows)
    query = fitted.to_sql(table, 'fair"; --', dialect=engine.dialect)
    assert engine.run(query)[0][-1] == 'fair"; --'
    assert_same(results(engine, query), by_command(fitted, rows))


def test_names_that_were_created_in_quotes(engine, book):
    fitted = fairctl.mitigate(book[:200], sensitive="Sex", score="premium").fitted
    engine.load("Book", book[:200], always_quoted)
    query = fitted.to_sql("Book", dialect=engine.dialect, keep_case=engine.dialect == "postgres")
    assert_same(results(engine, query), by_command(fitted, book[:200]))


def test_one_query_can_read_another(engine, book):
    model = fairctl.train(book, label="label", features="Age,power", strength=0)
    scored = model.apply(book[:400])
    fitted = fairctl.mitigate(scored, sensitive="Age:50").fitted
    engine.load("applicants", book[400:800])
    first, second = model.to_sql("applicants", dialect=engine.dialect), fitted.to_sql("scored", dialect=engine.dialect)
    found = results(engine, f"WITH scored AS ({first}) SELECT * FROM ({second}) both_queries")
    np.testing.assert_allclose(found, by_command(fitted, model.apply(book[400:800])), atol=1e-9)


def test_knots_in_a_table_must_be_whole_and_the_maps_own(engine, tmp_path):
    fitted, rows = map_of(["a", "b"]), numbered(g=["a", "b"], score=[0.3, 0.3])
    query = fitted.to_sql("people", dialect=engine.dialect, knots=tmp_path / "Knots.csv")
    map_of(["b", "a"]).to_sql(knots=tmp_path / "other.csv")
    own, other = (pl.read_csv(tmp_path / name) for name in ("Knots.csv", "other.csv"))
    engine.load("people", rows)
    for knots, whole in ((pl.concat([own, other, own]), True), (other, False), (own[1:], False)):
        engine.load("Knots", knots)
        assert_same(results(engine, query), by_command(fitted, rows) if whole else [np.nan] * 2)


def test_duckdb_keeps_the_order_and_adds_one_column(book):
    fitted = fairctl.mitigate(book, **REPAIRS["nested"]).fitted
    with duck() as engine:
        engine.load("scores", book.reverse())
        names, rows = engine.run(fitted.to_sql())
    assert names == [*book.columns, "fair_score"] and [row[0] for row in rows] == book["id"].reverse().to_list()


@pytest.fixture(scope="module")
def adult_map(adult_models):
    return fairctl.mitigate(adult_models[0].apply(pl.read_parquet(ADULT_TRAIN)), sensitive="sex,race").fitted


def test_adult(engine, adult_models, adult_map):
    rows = adult_models[0].apply(numbered(**pl.read_parquet(ADULT_TEST).to_dict()))
    assert_same(by_query(engine, adult_map, rows), by_command(adult_map, rows))
    assert_same(by_query(engine, adult_models[0], rows[:500]), rows["score"][:500])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_adults_map_is_under_a_megabyte(adult_map, dialect):
    assert len(adult_map.to_sql(dialect=dialect).encode()) < 1_000_000


def test_a_map_too_large_for_its_engine_names_the_cure(tmp_path):
    rng = np.random.default_rng(0)
    large = fairctl.mitigate(numbered(g=rng.integers(20, size=30_000), score=rng.random(30_000)), sensitive="g").fitted
    with pytest.raises(fairctl.InputError, match=r"takes 1 MB\. Give `knots`"):
        large.to_sql(dialect="bigquery")
    assert len(large.to_sql(dialect="bigquery", knots=tmp_path / "knots.csv")) < 10_000


@pytest.mark.parametrize("dialect", DIALECTS)
def test_text_stays_text_in_every_dialect(dialect):
    query = map_of(HOSTILE).to_sql(dialect=dialect)
    (tree,) = sqlglot.parse(query, DIALECTS[dialect].sqlglot)
    assert "x'); drop table t; --" in {literal.name for literal in tree.find_all(exp.Literal)}
    assert not any(active in query for active in ("${", "{{", "$(", "slash\\"))


@pytest.mark.parametrize(
    ("dialect", "spelled"),
    [
        ("postgres", '"risk"."My Book"'),
        ("snowflake", '"RISK"."My Book"'),
        ("sqlserver", "[Risk].[My Book]"),
        ("bigquery", "`Risk`.`My Book`"),
    ],
)
def test_a_plain_name_takes_the_engines_case(dialect, spelled):
    assert f"FROM {spelled} t" in map_of(["a", "b"]).to_sql('Risk."My Book"', dialect=dialect)


def test_the_command(sh, book):
    book.write_parquet("book.parquet")
    book.rename({"premium": "quote"}).write_parquet("new.parquet")
    sh("fairctl mitigate book.parquet --score premium --sensitive Sex --save map.json -o out.parquet")
    options = "--score quote --epsilon 0.5 --as fair"
    sh(f"fairctl mitigate new.parquet --transport map.json {options} -o out.parquet")
    query = sh(f"fairctl sql map.json {options} --table main.t --knots knots.csv").out
    with duck() as engine:
        engine.run("CREATE TABLE t AS FROM 'new.parquet'; CREATE TABLE knots AS FROM 'knots.csv'")
        assert_same(results(engine, query), pl.read_parquet("out.parquet")["fair"])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("split.json", "--ties split"),
        ("lottery.json", "lottery"),
        ("model.json --epsilon 0.5", "--epsilon is only for a map"),
        ("model.json --knots k.csv", "--knots is only for a map"),
        ("model.json --score p", "--score is only for a repair"),
        ("nested.json --keep-case", "--keep-case does not apply to duckdb"),
        ("nested.json --knots k.parquet", "as in knots.csv"),
        ("nested.json --table a..b", "--table needs the name of a table"),
        ("nested.json --as score", "needs another name"),
        ("nested.json --knots k.csv -o missing/q.sql", "Cannot write"),
    ],
)
def test_refusals_write_nothing(sh, tmp_path, line, said):
    done = sh(f"fairctl sql {KEPT}/{line}", 2)
    assert said in done.err and not done.out and not list(tmp_path.iterdir())
