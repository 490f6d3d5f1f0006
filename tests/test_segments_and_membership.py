"""Reading `--by` and `--membership`."""

from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest

from fairctl import InputError
from fairctl.tables.columns.membership import Proxy, parse_memberships
from fairctl.tables.columns.segments import read_segments
from fairctl.tables.table import Origin, Table


def table(**columns):
    return Table(pa.table(columns), Origin("t.csv"))


def segment_of_each(rows, *specs):
    segments = read_segments(rows, specs)
    return [segments.labels[code] for code in segments.codes]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-11-30", "2023-02-01 10:00", None, "2024/10/1"],
        ["2024-11", "2023-02-01T10:00:00Z", "NA", "2024-10"],
        [20241130, 20230201, None, 20241001],
        [date(2024, 11, 30), date(2023, 2, 1), None, date(2024, 10, 1)],
        [datetime(2024, 11, 30, 23), datetime(2023, 2, 1), None, datetime(2024, 10, 1)],
    ],
)
def test_dates_are_cut_into_periods_in_the_order_of_time(dates):
    rows = table(opened=dates)
    assert segment_of_each(rows, "opened:month") == ["2024-11", "2023-02", "(blank)", "2024-10"]
    assert segment_of_each(rows, "opened:year") == ["2024", "2023", "(blank)", "2024"]
    quarters = read_segments(rows, ["Opened:Quarter"])
    assert (quarters.labels, quarters.period) == (["2023-Q1", "2024-Q4", "(blank)"], "quarter")


@pytest.mark.parametrize("stray", ["03/04/2024", "2024-13-01", "soon"])
def test_a_date_that_does_not_start_with_its_year_is_refused(stray):
    with pytest.raises(InputError, match=r"row 2.*starts with its year"):
        read_segments(table(opened=["2024-01-02", stray]), ["opened:month"])


def test_several_columns_are_crossed():
    rows = table(product=["auto", "home", "Auto", "auto"], age=[20, 70, 30, None])
    assert segment_of_each(rows, "product", "age:25") == [
        "auto*under 25",
        "home*25 and over",
        "auto*25 and over",
        "auto*(blank)",
    ]


def test_each_equals_sign_starts_an_attribute():
    expected = [Proxy("race", ["white", "black"]), Proxy("sex", ["female"], "male")]
    assert parse_memberships(["race=white", "black", "sex=female", "+male"]) == expected
    assert parse_memberships({"race": ["white", "black"], "sex": "female,+male"}) == expected


@pytest.mark.parametrize(
    "words", [["white", "black"], ["race=white"], ["race=a", "A"], ["race=+a", "b"], ["race=", "b"], ["=a", "b"]]
)
def test_a_malformed_membership_is_refused(words):
    with pytest.raises(InputError, match="membership"):
        parse_memberships(words)


def test_rounded_probabilities_are_scaled_and_blank_rows_are_unknown():
    rows = table(a=[0.33, None, 0.2], b=[0.33, None, 0.3], c=[0.33, None, 0.5])
    assert Proxy("g", ["a", "b", "c"]).read(rows).probabilities == pytest.approx(
        np.array([[1 / 3] * 3, [0] * 3, [0.2, 0.3, 0.5]])
    )
    rest = Proxy("g", ["a", "b"], "other").read(rows)
    assert rest.groups == ["a", "b", "other"] and rest.known.tolist() == [True, False, True]
    assert rest.probabilities[:, 2] == pytest.approx([0.34, 0, 0.5])


@pytest.mark.parametrize(
    ("b", "said"),
    [(0.3, r"sum to 0.8.*g=a,b,\+other"), (0.9, "sum to 1.4"), (None, "missing"), (50, "per cents"), (-1, "from 0")],
)
def test_probabilities_that_cannot_be_right_are_refused(b, said):
    with pytest.raises(InputError, match=f"row 2.*{said}"):
        Proxy("g", ["a", "b"]).read(table(a=[0.5, 0.5], b=[0.5, b]))
