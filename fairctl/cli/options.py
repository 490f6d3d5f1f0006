"""Options that mean the same in every command, and how their text becomes values."""

import csv
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from fairctl.errors import InputError, quoted, require

COLUMNS = "Columns"
SIMILARITY = "Who is similar"
OUTPUT = "Output"
READING = "Reading CSV"
RUNNING = "Running"


def option(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        show_default=False,
        help="CSV, TSV, either gzipped, Parquet, or a folder of Parquet files. Without it, stdin.",
    ),
]
Label = Annotated[str | None, option(COLUMNS, "The true outcome.", metavar="COL")]
NeededLabel = Annotated[str, option(COLUMNS, "The true outcome, with two classes.", metavar="COL")]
Positive = Annotated[
    str | None,
    option(COLUMNS, "The label value that counts as 1. Not needed for 0/1, true/false or yes/no.", metavar="VALUE"),
]
Sensitive = Annotated[
    list[str] | None,
    option(COLUMNS, "Sensitive attributes, such as sex,race. age:25:60 cuts a number into bands.", metavar="COLS"),
]
UseSensitive = Annotated[bool, option(COLUMNS, "Make the sensitive columns inputs of the model.", "--use-sensitive")]
Weight = Annotated[str | None, option(COLUMNS, "Row weights.", metavar="COL")]
Id = Annotated[str | None, option(COLUMNS, "The row identifier. It is never a feature.", "--id", metavar="COL")]

Features = Annotated[
    list[str] | None,
    option(SIMILARITY, "The feature columns, or `all` for every column with no other role.", metavar="COLS"),
]
Ignore = Annotated[list[str] | None, option(SIMILARITY, "Columns that are not features.", metavar="COLS")]
Categorical = Annotated[
    list[str] | None, option(SIMILARITY, "Features whose numbers are codes, such as a postcode.", metavar="COLS")
]
Delta = Annotated[
    str | None, option(SIMILARITY, "How fast similarity falls with distance. Default: auto.", metavar="X")
]
Exact = Annotated[bool, option(SIMILARITY, "Use every pair of rows, even in a large table.", "--exact")]

ModelFile = Annotated[str, option("Model", "A model saved by train or finetune.", metavar="FILE")]
Strength = Annotated[float | None, option("Penalty", "The penalty's weight; 0 is none. Default: 1.", metavar="X")]
Paper = Annotated[
    bool, option("Penalty", "Run the IFRT paper's algorithm as printed. Training strength defaults to 10.", "--paper")
]

RowsOutput = Annotated[
    str,
    option(
        OUTPUT,
        "Where to write the rows: .csv, .tsv, .gz or .parquet. Default: stdout.",
        "-o",
        "--output",
        metavar="FILE",
    ),
]
RowsFormat = Annotated[
    str | None, option(OUTPUT, "csv, tsv or parquet. Default: by extension, else csv.", "--format", metavar="NAME")
]
NewName = Annotated[str | None, option(OUTPUT, "The name of the new column.", "--as", metavar="NAME")]
AddDecision = Annotated[float | None, option(OUTPUT, "Also write a 0/1 decision: 1 at or above this.", metavar="X")]
ModelOutput = Annotated[
    str, option(OUTPUT, "Where to write the model. Default: stdout.", "-o", "--output", metavar="FILE")
]
MetricsOutput = Annotated[
    str,
    option(
        OUTPUT, "Where to write, in the format of the extension. Default: stdout.", "-o", "--output", metavar="FILE"
    ),
]
Seed = Annotated[int | None, option(RUNNING, "Seed for all that is sampled. Default: 0.", metavar="N")]


@dataclass
class TrainingFlags:
    """The options that `train` and `compare` share."""

    positive: Positive = None
    sensitive: Sensitive = None
    use_sensitive: UseSensitive = False
    weight: Weight = None
    id: Id = None
    strength: Strength = None
    paper: Paper = False
    features: Features = None
    ignore: Ignore = None
    categorical: Categorical = None
    delta: Delta = None
    exact: Exact = False
    seed: Seed = None


_LISTS = ("sensitive", "features", "ignore", "categorical", "reference")


def for_workflow(given: dict[str, Any]) -> dict[str, Any]:
    """A command's arguments as its workflow takes them."""
    values: dict[str, Any] = {
        name: split(value) if name in _LISTS and value else value for name, value in given.items()
    }
    if values.get("delta") is not None:
        values["delta"] = None if values["delta"] == "auto" else number("--delta", values["delta"])
    return values


def split(texts: list[str]) -> list[str]:
    """Lists are comma-separated or repeated. Double quotes protect a name that holds a comma."""
    rows = csv.reader((" ".join(text.splitlines()) for text in texts), skipinitialspace=True)
    names = [name.strip() for row in rows for name in row if name.strip()]
    require(names, "An option that takes a list was given an empty one. Is a shell variable unset?")
    return names


def number(option_name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option_name} needs a number, not {quoted(text)}.") from None


def assignments(option_name: str, texts: list[str] | None, example: str) -> dict[str, float] | None:
    """NAME=X pairs."""
    if not texts:
        return None
    values: dict[str, float] = {}
    for text in split(texts):
        name, equals, value = text.rpartition("=")
        require(
            equals and name and name[-1] not in "<>",
            f"{option_name} takes NAME=NUMBER, as in {example}, not {quoted(text)}.",
        )
        require(name not in values, f"{option_name} sets {quoted(name)} twice.")
        values[name] = number(option_name, value)
    return values


def epsilon_from(texts: list[str] | None) -> float | dict[str, float] | None:
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return number("--epsilon", texts[0])
    return assignments("--epsilon", texts, "sex=0.5")
