"""Shapes, as saved in a model or an adjustment."""

from fairctl.base.schema import Schema


class NumberV1(Schema, tag_field="kind", tag="number"):
    column: str
    low: float
    high: float
    median: float
    indicator: bool


class CategoryV1(Schema, tag_field="kind", tag="category"):
    column: str
    levels: list[str]
    pooled: bool


class KnottedV1(Schema, tag_field="kind", tag="knotted"):
    column: str
    knots: list[float]
    low: float
    high: float
    median: float
    indicator: bool


class ProductV1(Schema, tag_field="kind", tag="product"):
    first: KnottedV1 | CategoryV1
    second: KnottedV1 | CategoryV1


class ShapesV1(Schema):
    terms: list[NumberV1 | KnottedV1 | CategoryV1 | ProductV1]
