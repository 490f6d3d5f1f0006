"""A metric, as saved in an audit or a comparison."""

from fairctl.base.schema import Schema

Number = int | float | None


class MetricV1(Schema):
    score: str
    metric: str
    attribute: str | None
    group: str | None
    value: Number
    low: Number
    high: Number
    rows: int | None
    chance: Number
    p_value: Number
    deviation: Number
    worst: str | None
    versus: str | None
    sampled: bool
    note: str | None
