"""A model's inputs: one term for each feature, and any interactions."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Floats
from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.base.runner import THREADED_ROWS, Runner
from fairctl.models.engine.terms import Curve, Line, Product, Shape, Steps, spans_of
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.encoding import Surprises, require_values, require_width, varying
from fairctl.tables.columns.feature_kinds import MOST_LEVELS
from fairctl.tables.columns.features import Columns, Values, row_count
from fairctl.tables.table import Table

if TYPE_CHECKING:
    from fairctl.models.engine.design import Design

MOST_KNOTS = 48
ALL_KNOTS = 600
"""The numbers share this many knots, since a fit's cost grows with the square of their count."""
ALL_LEVELS = 1200
LEVELS = (20, 300)
"""The least and the most that one category may keep."""
MOST_COEFFICIENTS = 2 * limits.ENCODED_COLUMNS
_KINDS: dict[str, Any] = {"number": Line, "knotted": Curve, "category": Steps}


@dataclass(frozen=True)
class Shapes:
    terms: list[Shape]

    def __post_init__(self) -> None:
        kinds = {feature.column: isinstance(feature, Steps) for feature in self.features}
        require(len(kinds) == len(self.features) > 0, "a feature is listed twice, or there is none")
        margins = [side for term in self.terms if isinstance(term, Product) for side in (term.first, term.second)]
        require(
            all(kinds.get(side.column) == isinstance(side, Steps) for side in margins),
            "an interaction does not match the features",
        )

    @classmethod
    def learn(
        cls,
        columns: Columns,
        weights: Floats | None,
        notes: Notes,
        *,
        linear: bool = False,
        most_knots: int = MOST_KNOTS,
        runner: Runner | None = None,
    ) -> "Shapes":
        """`linear` gives each number a straight line."""
        sizes = [len(values.names) for values in columns.values() if isinstance(values, Categories)]
        knots = min(most_knots, max(2, math.ceil(ALL_KNOTS / max(1, len(columns) - len(sizes)))))
        levels = MOST_LEVELS if linear else _most_levels(sizes)

        def learned(name: str, values: Values) -> Shape | None:
            if isinstance(values, Categories):
                return Steps.learn(name, values, weights, levels)
            return Line.learn(name, values) if linear else Curve.learn(name, values, weights, knots)

        shapes = cls(varying(columns, learned, notes, runner))
        require_width(shapes.size - 1, MOST_COEFFICIENTS)
        return shapes

    @classmethod
    def from_content(cls, content: Mapping[str, Any]) -> "Shapes":
        def term(saved: Mapping[str, Any]) -> Any:
            if saved["kind"] == "product":
                return Product(first=term(saved["first"]), second=term(saved["second"]))
            return _KINDS[saved["kind"]](**saved)

        return cls([term(saved) for saved in content["terms"]])

    @property
    def features(self) -> list[Line | Curve | Steps]:
        return [term for term in self.terms if not isinstance(term, Product)]

    @property
    def columns(self) -> list[str]:
        return [feature.column for feature in self.features]

    @property
    def is_linear(self) -> bool:
        return any(isinstance(term, Line) for term in self.terms)

    @cached_property
    def spans(self) -> list[slice]:
        """Each term's part of θ."""
        return spans_of([term.width for term in self.terms])

    @property
    def size(self) -> int:
        """The length of θ, whose first value is the intercept."""
        return self.spans[-1].stop

    def read(self, table: Table) -> Columns:
        table.load(self.columns)
        return {feature.column: feature.read(table) for feature in self.features}

    def surprises(self, columns: Mapping[str, Any]) -> Surprises:
        found = ((feature.column, feature.surprises(columns[feature.column])) for feature in self.features)
        return +Counter({(column, kind): rows for column, kinds in found for kind, rows in kinds.items()})

    def design(self, columns: Columns, runner: Runner) -> "Design":
        from fairctl.models.engine.design import Design
        from fairctl.models.engine.parts import part_of

        rows, lines = row_count(columns), sum(term.width for term in self.terms if isinstance(term, Line))
        require_values(rows, lines)
        threaded = rows >= THREADED_ROWS
        return Design(list(runner.map(lambda term: part_of(term, columns), self.terms, threaded=threaded)), runner)

    def contributions(self, columns: Columns, theta: Floats) -> Iterator[tuple[str, Floats]]:
        """Each term's name, and its value in each row."""
        for term, span in zip(self.terms, self.spans, strict=True):
            yield term.name, term.contribution(columns, theta[span])

    def linear(self, columns: Columns, theta: Floats, runner: Runner | None = None) -> Floats:
        """Scores on the link's scale. A row's sum never depends on its batch."""
        total = np.full(row_count(columns), theta[0])
        pairs = zip(self.terms, self.spans, strict=True)
        each = runner.map if runner and len(total) >= THREADED_ROWS else map
        for values in each(lambda pair: pair[0].contribution(columns, theta[pair[1]]), pairs):
            total += values
        return total


def _most_levels(sizes: list[int]) -> int:
    least, most = LEVELS
    return next((cap for cap in range(most, least, -10) if sum(min(size, cap) for size in sizes) <= ALL_LEVELS), least)
