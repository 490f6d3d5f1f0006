"""A model as a table, from which a person can work out any score."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa

from fairctl.base.arrays import Floats
from fairctl.base.files import PathLike, whole_output
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Curve, Line, Product, Steps
from fairctl.render.text import spreadsheet_safe
from fairctl.stats.families import Family
from fairctl.tables.io.writer import row_format, write_rows

BASE = "(base)"
_FACTORS = {"log": "relativity", "logit": "odds_factor"}


@dataclass(frozen=True)
class _Cell:
    feature: str | None = None
    value: str | None = None
    rule: str | None = None


def scorecard(shapes: Shapes, theta: Floats, family: Family) -> pa.Table:
    """A row's `points` add up to its score on the link's scale, and their factors multiply to its price or its odds.

    `rule` says how a value finds its points. `match`: take the line that names it. `interpolate`: go straight between
    the two values on either side, and stay flat beyond the ends. `extend`: likewise, but go on beyond the ends.
    """
    cells, points = [(_Cell(BASE), _Cell())], [theta[:1]]
    for term, span in zip(shapes.terms, shapes.spans, strict=True):
        sides = (_cells(term.first), _cells(term.second)) if isinstance(term, Product) else (_cells(term), [_Cell()])
        cells += product(*sides)
        points.append(term.effects(theta[span]).ravel())
    columns = {}
    for prefix, side in (("", 0), ("with_", 1)):
        if any(pair[side].feature for pair in cells):
            for name in ("feature", "value", "rule"):
                columns[prefix + name] = pa.array([getattr(pair[side], name) for pair in cells], pa.string())
    columns["points"] = np.concatenate(points) + 0.0  # Adding 0 turns -0.0 into 0.0.
    if family.link_name in _FACTORS:
        columns[_FACTORS[family.link_name]] = np.exp(np.minimum(columns["points"], 700))
    return pa.table(columns)


def write_scorecard(table: pa.Table, path: PathLike) -> None:
    chosen = row_format(path, None)
    if chosen != "parquet":
        safe = [_safe(column) if pa.types.is_string(column.type) else column for column in table.columns]
        table = pa.table(safe, table.column_names)
    with whole_output(path) as file:
        write_rows([table], file, chosen)


def _cells(term: Line | Curve | Steps) -> list[_Cell]:
    between = "extend" if isinstance(term, Line) else "interpolate"
    return [
        _Cell(term.column, cell, "match")
        if isinstance(cell, str)
        else _Cell(term.column, repr(cell).removesuffix(".0"), between)
        for cell in term.cells
    ]


def _safe(column: pa.ChunkedArray) -> pa.Array:
    return pa.array([text and spreadsheet_safe(text) for text in column.to_pylist()], pa.string())
