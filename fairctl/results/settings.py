"""The options of the commands that write rows."""

from typing import Annotated, Literal

from fairctl.base.files import PathLike
from fairctl.base.options import OUTPUT, Option
from fairctl.base.settings import Settings

NewName = Annotated[str | None, Option(OUTPUT, "The name of the new column.", "NAME", flags=("--as",))]


class RowSettings(Settings):
    threshold: Annotated[float | None, Option(OUTPUT, "Also write a 0/1 decision: 1 at or above this.", "X")] = None
    name: NewName = None
    output: Annotated[
        PathLike | None,
        Option(
            OUTPUT,
            "Where to write the rows: .csv, .tsv, .gz or .parquet. Default: stdout, or in Python, memory.",
            "FILE",
            flags=("-o", "--output"),
            path="output",
        ),
    ] = None
    format: Annotated[
        Literal["csv", "tsv", "csv.gz", "tsv.gz", "parquet"] | None,
        Option(OUTPUT, "csv, tsv or parquet. Default: by extension, else csv.", "NAME"),
    ] = None

    def new_name(self, usual: str) -> str:
        return usual if self.name is None else self.name


def decision_name(score_name: str) -> str:
    """`decision` for `score`, `fair_decision` for `fair_score`, and `risk_decision` for `risk`."""
    return score_name.removesuffix("score") + "decision" if score_name.endswith("score") else f"{score_name}_decision"
