"""What the files of all repairs share."""

from fairctl.base.schema import Schema


class CapV1(Schema):
    share: float
    factors: list[float]
    ceiling: float | None
