"""Additive terms and links in SQL."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Curve, Line, Product, Steps
from fairctl.sql.expressions import case, held
from fairctl.sql.levels import Levels
from fairctl.sql.numbers import number
from fairctl.sql.query import Query
from fairctl.stats.families import Family

Side = Line | Curve | Steps


def linear_sql(query: Query, shapes: Shapes, theta: Floats) -> str:
    """The intercept and the terms, summed."""
    sides = [(term.first, term.second) if isinstance(term, Product) else (term,) for term in shapes.terms]
    inputs = _Inputs(query, [side for own in sides for side in own])
    terms = [
        query.let(f"{term.name}_effect", inputs.effect(own, term.effects(theta[span])))
        for term, own, span in zip(shapes.terms, sides, shapes.spans, strict=True)
    ]
    return query.total("linear", [query.dialect.float(theta[0]), *terms])


def score_sql(query: Query, family: Family, shapes: Shapes, theta: Floats) -> str:
    """The limits keep EXP from overflowing or underflowing, which are errors in some engines."""
    linear = linear_sql(query, shapes, theta)
    if family.link_name == "logit":
        return f"1 / (1 + EXP(-({held(linear, '-700', '700')})))"
    return factor_sql(linear) if family.link_name == "log" else linear


def factor_sql(points: str) -> str:
    return f"EXP({held(points, '-300', '300')})"


class _Inputs:
    def __init__(self, query: Query, sides: Sequence[Side]) -> None:
        self._float = query.dialect.float
        names: dict[str, list[str]] = {}
        for side in sides:
            names.setdefault(side.column, []).extend(side.levels if isinstance(side, Steps) else [])
        self._levels = {column: Levels(query, column, own) for column, own in names.items() if own}
        self._numbers = {column: number(query, column, allow_missing=True) for column, own in names.items() if not own}

    def effect(self, sides: Sequence[Side], effects: Floats) -> str:
        """`effects` has an axis for each side, with a place for each of that side's cells."""
        if not sides:
            return self._float(float(effects))
        side, rest = sides[0], sides[1:]
        if isinstance(side, Steps):
            *known, other = (self.effect(rest, part) for part in effects)
            return self._levels[side.column].choose(dict(zip(side.levels, known, strict=True)), other)
        x = self._numbers[side.column]
        knots = side.knots if isinstance(side, Curve) else [side.low, side.high]

        def segment(k: int) -> str:
            slope = (effects[k + 1] - effects[k]) / (knots[k + 1] - knots[k] or np.inf)
            return f"{self.effect(rest, effects[k])} + {self.effect(rest, slope)} * ({x} - {self._float(knots[k])})"

        branches = [(f"{x} IS NULL", self.effect(rest, effects[-1]))]
        if isinstance(side, Line):
            return case(branches, segment(0))
        branches += [(f"{x} < {self._float(knots[0])}", self.effect(rest, effects[0]))]
        branches += [(f"{x} < {self._float(knot)}", segment(k)) for k, knot in enumerate(knots[1:])]
        return case(branches, self.effect(rest, effects[-2]))
