"""Sensitive attributes, as saved in fitted files."""

from fairctl.base.schema import Schema


class AttributeV1(Schema):
    column: str
    cuts: list[float]


class KnownAttributeV1(AttributeV1):
    levels: list[str]
