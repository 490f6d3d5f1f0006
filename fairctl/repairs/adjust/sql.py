"""An adjustment in SQL."""

from fairctl.base.arrays import Floats
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.sql import factor_sql, linear_sql
from fairctl.repairs.cap import Cap
from fairctl.repairs.choices import Bounds
from fairctl.repairs.sql import capped_sql, given_score
from fairctl.sql.expressions import case, without_dust
from fairctl.sql.query import Query


def adjustment_sql(
    query: Query, column: str, bounds: Bounds, shapes: Shapes, coefficients: Floats, slope: float, cap: Cap | None
) -> str:
    score, points = given_score(query, column, bounds), linear_sql(query, shapes, coefficients)
    exponent = query.dialect.float(slope)

    def power(base: str) -> str:
        """0 for a base that is out of range, or so small that the power would underflow: either can be an error."""
        least = query.dialect.float(10 ** (-150 / max(slope, 1)))
        return case([(f"{base} < {least}", "0")], base if slope == 1 else f"POWER({base}, {exponent})")

    if bounds == "none":
        fair = f"{exponent} * {without_dust(score)} + {points}"
    else:
        fair = query.let("raised", f"{power(score)} * {factor_sql(points)}")
    if bounds == "probability":
        fair = f"{fair} / ({fair} + {power(f'(1 - {score})')})"
    return capped_sql(query, cap, score, fair)
